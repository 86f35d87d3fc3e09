//! How a specifier becomes a module: the host's part, and each realm's table of what has been loaded.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use surmise_vm::bytecode::Text;
use surmise_vm::{BuiltinId, Context, JsResult, Object, Root};

use super::Module;

/// What the `type` attribute of an import asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModuleKind {
    JavaScript,
    Json,
}

impl ModuleKind {
    /// An attribute other than `type` is an error of the class `unsupported`.
    pub(super) fn from_attributes(cx: &Context, attributes: &[(Text, Text)], unsupported: BuiltinId) -> JsResult<Self> {
        if let Some((key, _)) = attributes.iter().find(|(key, _)| *key != Text::from("type")) {
            return Err(cx.throw_error(unsupported, &format!("Import attribute \"{key}\" is not supported")));
        }
        match attributes.first() {
            None => Ok(ModuleKind::JavaScript),
            Some((_, kind)) if *kind == Text::from("json") => Ok(ModuleKind::Json),
            Some((_, kind)) => Err(cx.type_error(format!("Import attribute type \"{kind}\" is not supported"))),
        }
    }
}

pub trait ModuleHost: Send {
    /// The name that identifies the module which the script or module named `referrer` means by `specifier`.
    fn resolve(&self, cx: &Context, specifier: &str, referrer: &str) -> JsResult<String>;

    /// Makes the module with [`Module::compile`] or a sibling. After a success, a realm never asks for it again.
    fn load(&self, cx: &Context, name: &str, kind: ModuleKind) -> JsResult<Module>;

    /// Fills in a new `import.meta`.
    fn initialize_meta(&self, _cx: &Context, _name: &str, _meta: Object) -> JsResult<()> {
        Ok(())
    }
}

#[derive(Default, Root)]
struct Host(OnceCell<Box<dyn ModuleHost>>);

/// A runtime keeps its first host. Without one, every import fails.
pub fn set_host(cx: &Context, host: Box<dyn ModuleHost>) {
    cx.state::<Host>().0.get_or_init(|| host);
}

pub(super) fn host(cx: &Context) -> Option<&dyn ModuleHost> {
    cx.state::<Host>().0.get().map(|host| &**host)
}

#[derive(Default, Root)]
struct Registry(RefCell<HashMap<(String, ModuleKind), Module>>);

impl Module {
    /// The module that `specifier` means to `referrer`, which the host loads unless the current realm has it.
    pub fn load(cx: &Context, specifier: &str, referrer: &str, kind: ModuleKind) -> JsResult<Module> {
        let Some(host) = host(cx) else {
            return Err(cx.type_error(format!("Cannot import '{specifier}': this runtime has no module loader")));
        };
        let (key, realm) = ((host.resolve(cx, specifier, referrer)?, kind), cx.realm());
        let registry = &realm.state::<Registry>().0;
        if let Some(&known) = registry.borrow().get(&key) {
            return Ok(known);
        }
        let module = host.load(cx, &key.0, kind)?;
        Ok(*registry.borrow_mut().entry(key).or_insert(module))
    }

    /// Makes this the module that its name stands for from now on, so that an entry point can be imported too.
    pub fn register(self, kind: ModuleKind) {
        self.0.realm.state::<Registry>().0.borrow_mut().insert((self.name().to_owned(), kind), self);
    }
}
