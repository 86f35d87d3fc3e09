//! Rust closures as JavaScript functions: arguments are converted by the types of the parameters.

use surmise_vm as vm;

use super::callable::{self, Body, Call};
use crate::convert::{Copying, from_raw, into_raw};
use crate::{Context, FromJs, Function, IntoJs, Promise, Result};

/// As a parameter, all the remaining arguments. As the arguments of a call, any number of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rest<T>(pub Vec<T>);

/// As a parameter, the call's `this`. It takes up no argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct This<T>(pub T);

/// A parameter of a host function: any [`FromJs`] type, a [`Rest`] or a [`This`]. A missing argument is `undefined`,
/// so an `Option` makes one optional.
#[diagnostic::on_unimplemented(note = "a type that implements `Deserialize` converts when wrapped in `surmise::Serde`")]
pub trait Param: Take {}

impl<T: Take> Param for T {}

pub trait Take: Sized {
    /// What the parameter adds to the function's `length`.
    const COUNT: u32;

    fn take(cx: &mut Context, call: &mut Call) -> Result<Self>;
}

impl<T: FromJs> Take for T {
    const COUNT: u32 = 1;

    #[inline]
    fn take(cx: &mut Context, call: &mut Call) -> Result<T> {
        let value = call.values.get(call.next).copied().unwrap_or(vm::Value::UNDEFINED);
        call.next += 1;
        from_raw(cx, value).map_err(|error| error.within(format_args!("argument {} of {}", call.next, call.name)))
    }
}

impl<T: FromJs> Take for Rest<T> {
    const COUNT: u32 = 0;

    fn take(cx: &mut Context, call: &mut Call) -> Result<Rest<T>> {
        cx.attempt(|cx, vm| {
            let (copying, mut items) = (Copying::start(vm), Vec::new());
            while let Some(&value) = call.values.get(call.next) {
                copying.add_text(value)?;
                items.push(T::take(cx, call)?);
            }
            Ok(Rest(items))
        })
    }
}

impl<T: FromJs> Take for This<T> {
    const COUNT: u32 = 0;

    fn take(cx: &mut Context, call: &mut Call) -> Result<This<T>> {
        from_raw(cx, call.this).map(This).map_err(|error| error.within(format_args!("the receiver of {}", call.name)))
    }
}

/// A closure that a script can call, and that returns an `R`: an `Fn` that is `Send + 'static`, with up to eight
/// [`Param`]s, which may follow a `&mut Context`. `Signature` is inferred.
#[diagnostic::on_unimplemented(
    note = "a host function is `Fn + Send + 'static`, and each parameter needs a type that implements `FromJs`"
)]
pub trait HostFunction<Signature, R>: Invoke<Signature, R> {}

impl<F: Invoke<Signature, R>, Signature, R> HostFunction<Signature, R> for F {}

pub trait Invoke<Signature, R>: Send + 'static {
    const LENGTH: u32;

    fn invoke(&self, cx: &mut Context, call: &mut Call) -> Result<R>;
}

/// Marks the signatures that start with a context.
pub struct WithContext<Params>(Params);

macro_rules! closures {
    ($(($($param:ident $name:ident)*))*) => {$(
        impl<Closure: Fn($($param),*) -> R + Send + 'static, R, $($param: Param),*> Invoke<($($param,)*), R> for Closure {
            const LENGTH: u32 = 0 $(+ $param::COUNT)*;

            #[inline]
            fn invoke(&self, _cx: &mut Context, _call: &mut Call) -> Result<R> {
                Ok(self($($param::take(_cx, _call)?),*))
            }
        }

        impl<Closure, R, $($param: Param),*> Invoke<WithContext<($($param,)*)>, R> for Closure
        where
            Closure: Fn(&mut Context, $($param),*) -> R + Send + 'static,
        {
            const LENGTH: u32 = 0 $(+ $param::COUNT)*;

            #[inline]
            fn invoke(&self, cx: &mut Context, _call: &mut Call) -> Result<R> {
                $(let $name = $param::take(cx, _call)?;)*
                Ok(self(cx, $($name),*))
            }
        }
    )*};
}

closures! {
    () (A a) (A a B b) (A a B b C c) (A a B b C c D d) (A a B b C c D d E e) (A a B b C c D d E e F f)
    (A a B b C c D d E e F f G g) (A a B b C c D d E e F f G g H h)
}

/// The `length` and the body of a function object.
pub(super) fn erase<S, R: IntoJs, F: HostFunction<S, R>>(function: F) -> (u32, Body) {
    let body = move |cx: &mut Context, call: &mut Call| {
        let result = function.invoke(cx, call)?;
        into_raw(cx, result)
    };
    (F::LENGTH, Box::new(body))
}

impl Function {
    /// A function that runs a Rust closure. If that returns an `Err`, the script gets an exception. If it panics, the
    /// script is stopped without running a `catch` or `finally`, and the panic resumes in the host's outermost call.
    pub fn new<S, R: IntoJs>(cx: &mut Context, name: &str, function: impl HostFunction<S, R>) -> Result<Function> {
        Function::from_body(cx, name, erase(function))
    }

    /// A function that runs a Rust closure, and returns a promise for its future; see [`Promise::spawn`].
    pub fn new_async<S, Fut, F>(cx: &mut Context, name: &str, function: F) -> Result<Function>
    where
        F: HostFunction<S, Fut>,
        Fut: Future<Output: IntoJs + 'static> + Send + 'static,
    {
        let body = move |cx: &mut Context, call: &mut Call| {
            let promise = match function.invoke(cx, call) {
                Ok(future) => Promise::spawn(cx, future)?,
                Err(error) => Promise::new(cx, Err::<(), _>(error))?,
            };
            promise.raw(cx)
        };
        Function::from_body(cx, name, (F::LENGTH, Box::new(body)))
    }

    fn from_body(cx: &mut Context, name: &str, (length, body): (u32, Body)) -> Result<Function> {
        cx.enter(|cx, vm| Ok(Function::wrap(cx, callable::create(vm, name, length, false, body))))
    }
}

impl Context {
    /// Defines a global function; see [`Function::new`].
    ///
    /// ```
    /// # use surmise::{Context, Rest, Result, Runtime};
    /// struct Calls(u32);
    ///
    /// let mut rt = Runtime::builder().data(Calls(0)).build()?;
    /// rt.function("sum", |cx: &mut Context, Rest(terms): Rest<f64>| -> Result<f64> {
    ///     cx.data_mut::<Calls>()?.0 += 1;
    ///     Ok(terms.iter().sum())
    /// })?;
    /// assert_eq!(rt.eval::<f64>("sum(1, 2, sum(3, 4))")?, 10.0);
    /// assert_eq!(rt.data::<Calls>()?.0, 2);
    /// # Ok::<(), surmise::Error>(())
    /// ```
    pub fn function<S, R: IntoJs>(&mut self, name: &str, function: impl HostFunction<S, R>) -> Result<()> {
        let function = Function::new(self, name, function)?;
        self.set_global(name, function)
    }

    /// Defines a global function that returns a promise; see [`Function::new_async`].
    pub fn async_function<S, Fut>(&mut self, name: &str, function: impl HostFunction<S, Fut>) -> Result<()>
    where
        Fut: Future<Output: IntoJs + 'static> + Send + 'static,
    {
        let function = Function::new_async(self, name, function)?;
        self.set_global(name, function)
    }
}
