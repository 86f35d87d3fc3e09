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
    Text,
    Bytes,
    /// TypeScript's `import a = require("b")`, which no attribute can ask for.
    Required,
}

impl ModuleKind {
    /// An attribute other than `type` is an error of the class `unsupported`.
    pub(super) fn from_attributes(cx: &Context, attributes: &[(Text, Text)], unsupported: BuiltinId) -> JsResult<Self> {
        if let Some((key, _)) = attributes.iter().find(|(key, _)| *key != Text::from("type")) {
            return Err(cx.throw_error(unsupported, &format!("Import attribute \"{key}\" is not supported")));
        }
        match attributes.first().map(|(_, kind)| kind.to_string()).as_deref() {
            None => Ok(ModuleKind::JavaScript),
            Some("json") => Ok(ModuleKind::Json),
            Some("text") => Ok(ModuleKind::Text),
            Some("bytes") => Ok(ModuleKind::Bytes),
            Some(kind) => Err(cx.type_error(format!("Import attribute type \"{kind}\" is not supported"))),
        }
    }
}

pub trait ModuleHost: Send {
    /// The module that the script or module named `referrer` means by `specifier`. Nothing may run. After a success,
    /// the same question must get the same answer, which [`Module::register`] helps with.
    fn import(&self, cx: &Context, specifier: &str, referrer: &str, kind: ModuleKind) -> JsResult<Module>;

    /// Fills in a new `import.meta`.
    fn initialize_meta(&self, cx: &Context, name: &str, meta: Object) -> JsResult<()>;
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
    /// The module that `specifier` means to `referrer`.
    pub fn load(cx: &Context, specifier: &str, referrer: &str, kind: ModuleKind) -> JsResult<Module> {
        let Some(host) = host(cx) else {
            return Err(cx.type_error(format!("Cannot import '{specifier}': this runtime has no module loader")));
        };
        host.import(cx, specifier, referrer, kind)
    }

    /// The module that has been registered under this name in the current realm.
    pub fn registered(cx: &Context, name: &str, kind: ModuleKind) -> Option<Module> {
        cx.realm().state::<Registry>().0.borrow().get(&(name.to_owned(), kind)).copied()
    }

    /// Makes this the module that its name stands for from now on.
    pub fn register(self, kind: ModuleKind) -> Module {
        self.0.realm.state::<Registry>().0.borrow_mut().insert((self.name().to_owned(), kind), self);
        self
    }
}
