//! What a module imports and exports, in the form that linking needs.

use crate::Text;

/// The tables of one module. Each `request` is an index into `requests`.
#[derive(Clone, Debug, Default)]
pub struct ModuleInfo {
    /// In source order, without duplicates.
    pub requests: Vec<ModuleRequest>,
    pub imports: Vec<Import>,
    pub local_exports: Vec<LocalExport>,
    /// Includes the imports that are exported again.
    pub indirect_exports: Vec<IndirectExport>,
    /// The request of each `export * from`.
    pub star_exports: Vec<u32>,
    pub has_top_level_await: bool,
}

#[derive(Clone, Debug)]
pub struct ModuleRequest {
    pub specifier: Text,
    /// Keys and values, sorted by key.
    pub attributes: Vec<(Text, Text)>,
    /// It is TypeScript's `import a = require("b")`, and wants a default export that holds what `require` gives.
    pub is_require: bool,
    pub position: u32,
}

#[derive(Clone, Debug)]
pub struct Import {
    pub request: u32,
    /// `None` for the namespace object.
    pub import_name: Option<Text>,
    pub local_name: Text,
    pub position: u32,
}

#[derive(Clone, Debug)]
pub struct LocalExport {
    pub export_name: Text,
    /// In the module's environment.
    pub slot: u32,
}

#[derive(Clone, Debug)]
pub struct IndirectExport {
    pub export_name: Text,
    pub request: u32,
    /// `None` for the namespace object.
    pub import_name: Option<Text>,
    /// It is written in TypeScript, so it is no error if the other module has no value of that name.
    pub may_be_type: bool,
    pub position: u32,
}
