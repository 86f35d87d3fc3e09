//! Bare specifiers, looked up in `node_modules` and `package.json` as bundlers look them up.

use std::path::{Path, PathBuf};

use oxc_resolver::{ResolveError, ResolveOptions, Resolver};

pub const BUILT_INTO_NODE: &str = "it is built into Node.js, and Surmise has no Node.js APIs";

pub struct Packages {
    modules: Resolver,
    /// Finds what a package offers to `require` alone, so that the message can say so.
    common_js: Resolver,
}

impl Packages {
    pub fn new() -> Packages {
        let strings = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let options = |conditions| ResolveOptions {
            condition_names: strings(conditions),
            main_fields: strings(&["module", "main"]),
            extensions: strings(&[".mjs", ".js"]),
            ..ResolveOptions::default()
        };
        let modules = Resolver::new(options(&["surmise", "import", "module"]));
        let common_js =
            modules.clone_with_options(ResolveOptions { builtin_modules: true, ..options(&["require", "node"]) });
        Packages { modules, common_js }
    }

    pub fn find(&self, directory: &Path, specifier: &str) -> Result<PathBuf, String> {
        let error = match self.modules.resolve(directory, specifier) {
            Ok(found) => return Ok(found.into_path_buf()),
            Err(error) => error,
        };
        Err(match (self.common_js.resolve(directory, specifier), error) {
            (Ok(_), _) => {
                "the package offers it only as CommonJS or only to Node.js, and only ES modules are supported".into()
            }
            (Err(ResolveError::Builtin { .. }), _) => BUILT_INTO_NODE.into(),
            _ if directory.join(specifier).is_file() => format!("did you mean './{specifier}'?"),
            (_, ResolveError::NotFound(_)) => "no such package is in a node_modules directory".into(),
            (_, error) => error.to_string(),
        })
    }
}
