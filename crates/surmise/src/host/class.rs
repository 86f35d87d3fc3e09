//! Rust types as JavaScript classes. A runtime builds a class when it first needs it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use surmise_vm::{self as vm, Attributes, BuiltinId, Descriptor, Marker, NativeData, Root, Trace};

use super::Collectable;
use super::callable::{self, Body, Call};
use super::function::erase;
use crate::convert::into_js;
use crate::error::Fallible;
use crate::value::handle;
use crate::{Context, Error, ErrorKind, Function, HostFunction, IntoJs, Object, Result};

/// A Rust type whose values scripts can hold as objects. The `class` attribute implements it from an `impl` block.
///
/// A value is dropped when its object is collected, or with its runtime. A handle inside it is a root, so a cycle that
/// passes through one lasts as long as the runtime.
pub trait Class: Send + Sized + 'static {
    /// The name of the constructor.
    const NAME: &'static str;

    /// Lists the members. It is called once for each runtime.
    fn define(class: &mut ClassBuilder);
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Method,
    Getter,
    Setter,
    Static,
}

/// The members of a [`Class`]. A member reaches its object through a [`This`](crate::This) of an [`Instance`].
///
/// A name such as `"Symbol.iterator"` or `"[Symbol.iterator]"` stands for that well-known symbol.
pub struct ClassBuilder {
    constructor: Option<(u32, Body)>,
    members: Vec<(Role, String, (u32, Body))>,
}

impl ClassBuilder {
    /// What `new` runs. It returns the class's type, or a `Result` of it. Without one, only the host makes instances.
    pub fn constructor<S, R: IntoJs>(&mut self, function: impl HostFunction<S, R>) -> &mut Self {
        self.constructor = Some(erase(function));
        self
    }

    /// Adds a method to the prototype.
    pub fn method<S, R: IntoJs>(&mut self, name: &str, function: impl HostFunction<S, R>) -> &mut Self {
        self.add(Role::Method, name, erase(function))
    }

    /// Adds a getter to the prototype.
    pub fn getter<S, R: IntoJs>(&mut self, name: &str, function: impl HostFunction<S, R>) -> &mut Self {
        self.add(Role::Getter, name, erase(function))
    }

    /// Adds a setter to the prototype.
    pub fn setter<S, R: IntoJs>(&mut self, name: &str, function: impl HostFunction<S, R>) -> &mut Self {
        self.add(Role::Setter, name, erase(function))
    }

    /// Adds a method to the constructor.
    pub fn static_method<S, R: IntoJs>(&mut self, name: &str, function: impl HostFunction<S, R>) -> &mut Self {
        self.add(Role::Static, name, erase(function))
    }

    fn add(&mut self, role: Role, name: &str, function: (u32, Body)) -> &mut Self {
        self.members.push((role, name.to_owned(), function));
        self
    }

    fn build(self, vm: &vm::Context, name: &'static str) -> Fallible<Built> {
        let (length, body) = self.constructor.unzip();
        let construct = move |cx: &mut Context, call: &mut Call| construct(cx, call, body.as_ref());
        let constructor = callable::create(vm, name, length.unwrap_or(0), true, Box::new(construct));
        let prototype = vm::Object::new(vm);
        constructor.add_property(vm, vm.names.prototype, prototype, Attributes::empty());
        prototype.add_property(vm, vm.names.constructor, constructor, Attributes::HIDDEN);
        prototype.add_property(vm, vm.symbols.to_string_tag, vm.intern(name), Attributes::CONFIGURABLE);
        for (role, name, (length, body)) in self.members {
            let (key, name) = member_key(vm, name)?;
            let function = |prefix: &str| callable::create(vm, &[prefix, &name].concat(), length, false, body).value();
            let accessor = Descriptor { configurable: Some(true), ..Descriptor::default() };
            let descriptor = match role {
                Role::Getter => Descriptor { get: Some(function("get ")), ..accessor },
                Role::Setter => Descriptor { set: Some(function("set ")), ..accessor },
                Role::Method | Role::Static => Descriptor::data(function(""), Attributes::HIDDEN),
            };
            let holder = if role == Role::Static { constructor } else { prototype };
            holder.define_or_throw(vm, key, descriptor)?;
        }
        Ok(Built { constructor, prototype })
    }
}

/// The key of a member, and the name of its function.
fn member_key(vm: &vm::Context, name: String) -> Result<(vm::Key, String)> {
    let bare = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&name);
    let Some(symbol) = bare.strip_prefix("Symbol.") else { return Ok((vm.key(&name), name)) };
    let unknown = || Error::of(ErrorKind::Usage, format!("the member {name} is named after no well-known symbol"));
    Ok((vm.symbols.named(symbol).ok_or_else(unknown)?, format!("[{bare}]")))
}

impl fmt::Debug for ClassBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members.iter().map(|(_, name, _)| name)).finish()
    }
}

fn construct(cx: &mut Context, call: &mut Call, body: Option<&Body>) -> Result<vm::Value> {
    let name = call.name;
    let target = call.new_target.ok_or_else(|| Error::type_error(format!("Constructor {name} requires 'new'")))?;
    let body = body.ok_or_else(|| Error::type_error(format!("Illegal constructor {name}")))?;
    cx.attempt(|cx, vm| {
        // This is a subclass's prototype, when `super` is calling.
        let prototype = target.instance_prototype(vm, BuiltinId::Object)?;
        let object = body(cx, call)?.require_object(vm, "The result of a constructor")?;
        object.set_prototype(vm, Some(prototype))?;
        Ok(object.into())
    })
}

#[derive(Clone, Copy, Trace)]
struct Built {
    constructor: vm::Object,
    prototype: vm::Object,
}

#[derive(Default, Root)]
pub(crate) struct Classes(RefCell<BTreeMap<TypeId, Built>>);

fn class_of<T: Class>(cx: &Context, vm: &vm::Context) -> Fallible<Built> {
    let classes = &cx.host().classes.0;
    if let Some(built) = classes.borrow().get(&TypeId::of::<T>()) {
        return Ok(*built);
    }
    let mut builder = ClassBuilder { constructor: None, members: Vec::new() };
    T::define(&mut builder);
    let built = builder.build(vm, T::NAME)?;
    classes.borrow_mut().insert(TypeId::of::<T>(), built);
    Ok(built)
}

/// Holds a `RefCell` of the class's type. A borrower clones the `Rc`, and so need not keep the object alive.
struct HostObject(Collectable<Rc<dyn Any>>);

// SAFETY: a `Class` is `Send`, and so holds no handle. The other owners of the `Rc` are calls that are running.
unsafe impl Trace for HostObject {
    fn trace(&self, _: &mut Marker) {}
}

impl NativeData for HostObject {
    const NAME: &'static str = "HostObject";
}

into_js! {
    /// A new instance of the class.
    [T: Class] T, |data, cx, vm| {
        let prototype = class_of::<T>(cx, vm)?.prototype;
        Ok(vm::Instance::new(vm, prototype, HostObject(Collectable::new(Rc::new(RefCell::new(data))))).into())
    }
}

/// A handle to an object that holds a `T`.
pub struct Instance<T>(Object, PhantomData<fn() -> T>);

handle!([T: Class] Instance<T>: Object, &format!("an instance of {}", T::NAME), |value| {
    value.downcast::<HostObject>().is_some_and(|object| object.0.is::<RefCell<T>>())
});

impl<T: Class> Instance<T> {
    fn wrap(cx: &Context, object: vm::Value) -> Instance<T> {
        Instance(Object::wrap(cx, object), PhantomData)
    }

    /// Moves `data` into a new object.
    pub fn new(cx: &mut Context, data: T) -> Result<Instance<T>> {
        data.into_js(cx)?.to(cx)
    }

    /// Lends `run` the data. It fails while a call further up the stack has borrowed the data mutably.
    pub fn with<R>(&self, cx: &mut Context, run: impl FnOnce(&T, &mut Context) -> R) -> Result<R> {
        let cell = self.cell(cx)?;
        let data = cell.try_borrow().map_err(|_| in_use(T::NAME))?;
        Ok(run(&data, cx))
    }

    /// Lends `run` the data, to change. It fails while a call further up the stack has borrowed the data.
    pub fn with_mut<R>(&self, cx: &mut Context, run: impl FnOnce(&mut T, &mut Context) -> R) -> Result<R> {
        let cell = self.cell(cx)?;
        let mut data = cell.try_borrow_mut().map_err(|_| in_use(T::NAME))?;
        Ok(run(&mut data, cx))
    }

    fn cell(&self, cx: &Context) -> Result<Rc<RefCell<T>>> {
        let cell = self.raw(cx)?.downcast::<HostObject>().and_then(|object| Rc::clone(&object.0).downcast().ok());
        Ok(cell.expect("the handle was made from an instance"))
    }
}

fn in_use(name: &str) -> Error {
    Error::of(ErrorKind::Usage, format!("the {name} is in use by a call that has not returned"))
}

impl<T> Clone for Instance<T> {
    fn clone(&self) -> Instance<T> {
        Instance(self.0.clone(), PhantomData)
    }
}

impl<T: Class> fmt::Debug for Instance<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instance({})", T::NAME)
    }
}

impl Function {
    /// The constructor of a class.
    pub fn class<T: Class>(cx: &mut Context) -> Result<Function> {
        cx.enter(|cx, vm| Ok(Function::wrap(cx, class_of::<T>(cx, vm)?.constructor)))
    }
}

impl Context {
    /// Defines the constructor of a class as a global.
    pub fn class<T: Class>(&mut self) -> Result<()> {
        let constructor = Function::class::<T>(self)?;
        self.set_global(T::NAME, constructor)
    }
}
