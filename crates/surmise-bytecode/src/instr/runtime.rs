//! The table of the operations that share the one instruction `Runtime`.
//!
//! An operation sees its inputs and `imm`, never the frame. Inputs are named in the order `a`, `b`, `c`, `d`.
//! A `name` is a string. A `key` is any value, and the operation applies ToPropertyKey to it.
//! A `callee` is the running closure, which leads to its tables and its source. Unless stated, `imm` is zero.

macro_rules! runtime_ops {
    (@present) => { false };
    (@present $result:ident) => { true };
    ($($(#[$doc:meta])* $name:ident($($input:ident),*) $(-> $result:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum RuntimeOp {
            $(
                #[doc = concat!("`(", stringify!($($input),*), ")", $(" -> ", stringify!($result),)? "`\n")]
                $(#[$doc])*
                $name,
            )*
        }

        impl RuntimeOp {
            /// Every operation, in the order of their numbers.
            pub const ALL: &[RuntimeOp] = &[$(Self::$name),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            /// How many of `a`, `b`, `c` and `d` it reads.
            pub const fn input_count(self) -> usize {
                match self {
                    $(Self::$name => <[&str]>::len(&[$(stringify!($input)),*]),)*
                }
            }

            /// Whether it writes `dst`.
            pub const fn has_result(self) -> bool {
                match self {
                    $(Self::$name => runtime_ops!(@present $($result)?),)*
                }
            }
        }
    };
}

runtime_ops! {
    /// Makes a TypeError, which the next instruction throws. If `imm` is 1, it belongs to the caller's realm.
    NewTypeError(message) -> error;
    /// Makes a ReferenceError, which the next instruction throws.
    NewReferenceError(message) -> error;
    /// Makes a SuppressedError with these two properties and no message of its own.
    NewSuppressedError(error, suppressed) -> error;

    ToString(value) -> string;
    /// ToPrimitive with the hint "string": the observable part of converting a key. A primitive comes back as it is.
    ToPropertyKey(value) -> primitive;
    ToObject(value) -> object;
    /// A TypeError if `value` is nullish.
    RequireObjectCoercible(value);
    /// Which of `imm` buckets a string or an integer falls in, by [`crate::case_hash`]. Any bucket for another value.
    CaseBucket(value) -> integer;

    /// `delete base[key]`. ToObject(`base`) comes first. If `imm` is 1 (strict code), a refusal is a TypeError.
    DeleteProperty(base, key) -> boolean;
    /// Sloppy `delete name`: false for a global lexical binding, else the global object's `[[Delete]]`.
    DeleteGlobal(name) -> boolean;
    /// The prototype (maybe null) of a home object or a class constructor. Neither is ever a proxy, so this is pure.
    GetPrototype(object) -> prototype;
    /// `base.[[Get]](key, receiver)`. A null `base` is a TypeError, before `key` is converted.
    GetSuper(base, key, receiver) -> value;
    /// `base.[[Set]](key, value, receiver)`. A null `base` is a TypeError, before `key` is converted.
    /// If `imm` is 1 (strict code), so is a refusal.
    SetSuper(base, key, value, receiver);

    /// Turns a new closure into a class. `heritage` is the value after `extends`, or the hole without one; it must be
    /// null or a constructor whose `prototype` is an object or null. Sets the closure's own prototype, makes the
    /// prototype object, and links the two by `prototype` (read-only, permanent) and `constructor`.
    CreateClass(constructor, heritage) -> prototype;
    /// Defines a configurable method, getter or setter, as the [`MethodFlags`] in `imm` say, or throws a TypeError.
    /// A method is writable, and an accessor keeps its other half. The function's name is left alone.
    DefineMethod(object, key, function);
    /// Names a new closure after `key`, which is a primitive. The [`MethodFlags`] in `imm` may ask for the prefix
    /// `get` or `set`. A class is named before `CreateClass`.
    SetFunctionName(function, key);
    /// `__proto__: value` in an object literal: sets the prototype if `value` is an object or null.
    SetLiteralPrototype(object, value);
    /// Defines on `target` the own enumerable properties of `source`, which may be any value; a nullish one has none.
    /// `excluded` is undefined or a dense array of primitives, whose property keys are skipped.
    CopyDataProperties(target, source, excluded);
    /// `{ ...source }`
    CloneObject(source) -> object;
    /// A new private symbol. The description is what errors show: `#x`, or the class's name for a brand.
    /// `imm` is 1 for a brand, which stands for all the private methods and accessors of one side of a class.
    NewPrivateSymbol(description) -> symbol;
    /// `#x in value`: whether it has this private element. A TypeError if `value` is a primitive.
    HasPrivate(value, symbol) -> boolean;

    /// The frozen array for `templates[imm]`: the same object each time, for any closure of this code in one realm.
    GetTemplateObject(callee) -> array;
    /// Iterates over `iterable`, appending each value to an array that no script has seen yet.
    AppendSpread(array, iterable);
    /// Calls `function` with the elements of a dense array that no script has seen. If `imm` is 1, `array` is any value
    /// instead, and is iterated first.
    CallSpread(function, this, array) -> value;
    /// All three steps of `new`, with the elements of a dense array that no script has seen.
    ConstructSpread(constructor, new_target, array) -> object;
    /// Whether `apply` is this realm's `Function.prototype.apply` and `function` can be called. Pure.
    IsBuiltinApply(apply, function) -> boolean;
    /// Whether `function` can be called, and spreading a new array would give its elements and run no script. Pure.
    CanForwardSpread(function) -> boolean;

    /// Whether `iterable` is an array (not a proxy), `method` is this realm's `Array.prototype.values`, and the `next`
    /// of array iterators is the original. Runs no script. False is always a correct answer.
    IsArrayIteration(iterable, method) -> boolean;
    /// Null if `next` is a closure or has a self-hosted form, which a loop had better call itself so that it can be inlined.
    /// Else undefined. Pure.
    IteratorMode(next) -> mode;
    /// Throws the TypeError for a result of `next` that is no object.
    RefuseIteratorResult(result);
    /// Calls `next` on `iterator`, requires an object, and gives the hole if its `done` is truthy, else its `value`.
    /// If `imm` is 1, gives undefined in place of reading `value`.
    IteratorStep(iterator, next) -> value;
    /// IteratorClose. If `index` is nullish, `iterator` is the iterator. Otherwise it is an array being read by
    /// index, and stands for an array iterator about to yield `index`, which need only be made if such iterators
    /// inherit a `return`. If `imm` is 1, an exception is already on its way: the result is not checked, and whatever
    /// closing throws is dropped.
    IteratorClose(iterator, index);
    /// CreateAsyncFromSyncIterator. The bytecode reads `next`, `return` and `throw` from the result as properties.
    CreateAsyncFromSyncIterator(iterator, next) -> iterator;

    /// HasBinding of a `with` object: HasProperty, and then not blocked by `Symbol.unscopables`.
    HasWithBinding(object, name) -> boolean;
    /// GetBindingValue of a `with` or variable object: HasProperty, then Get. If the property is gone, gives
    /// undefined, or throws a ReferenceError if `imm` is 1 (strict code).
    GetWithBinding(object, name) -> value;
    /// SetMutableBinding of a `with` or variable object: HasProperty, then Set. If `imm` is 1 (strict code), a missing
    /// property is a ReferenceError and a refusal a TypeError.
    SetWithBinding(object, name, value);
    /// An empty ordinary object with no prototype, to hold the variables that sloppy `eval` adds to a function.
    NewVariableObject() -> object;
    /// Whether `value` is this realm's `eval`. Pure.
    IsBuiltinEval(value) -> boolean;
    /// A `source` that is no string comes back as it is. Otherwise compiles it in `eval_contexts[imm]`, closes it
    /// over `env` (an environment or undefined), and calls it with an undefined receiver and no arguments.
    DirectEval(source, callee, env) -> value;

    /// A SyntaxError if `name` is a global lexical binding or a non-configurable property of the global object.
    /// Code makes all its checks before its first declaration.
    CheckGlobalLexical(name);
    /// A SyntaxError if `name` is a global lexical binding.
    CheckNoGlobalLexical(name);
    /// A TypeError unless CanDeclareGlobalVar holds, or CanDeclareGlobalFunction if `imm` is 1.
    CheckGlobalVar(name);
    /// Adds an uninitialized global lexical binding, a constant if `imm` is 1.
    DeclareGlobalLexical(name);
    /// CreateGlobalVarBinding, configurable if `imm` is 1.
    DeclareGlobalVar(name);
    /// CreateGlobalFunctionBinding, configurable if `imm` is 1.
    DeclareGlobalFunction(name, function);
    /// For a function in a sloppy block: whether `name` is no global lexical binding and CanDeclareGlobalVar holds.
    CanHoistGlobal(name) -> boolean;

    /// `import(specifier, options)` on behalf of the script or module that `callee` comes from. Never throws.
    DynamicImport(specifier, options, callee) -> promise;
    /// The `import.meta` of the module that `callee` comes from.
    ImportMeta(callee) -> object;

    /// A generator that has not started, inheriting from `callee.prototype`. See [`crate::coroutine`].
    StartGenerator(callee, state) -> generator;
    /// The state of a synchronous generator. Pure.
    GeneratorState(generator) -> state;
    /// Lets go of all that the state of a generator holds, if its status is `Done`.
    ReleaseGenerator(state);
    /// An async generator that has not started, inheriting from `callee.prototype`.
    StartAsyncGenerator(callee, state) -> generator;
    /// Makes the promise of an async function, and at once resumes the function for the first time.
    StartAsync(callee, state) -> promise;
    /// Has an async function resumed once `value` has settled. Gives the function's promise, which the first one makes.
    Await(callee, state, value) -> promise;
    /// Resolves `promise` with `value`, or rejects it if `imm` is 1. If it is undefined, a new one is made first.
    SettleAsync(promise, value) -> promise;

    /// Tells the debugger that the frame has reached point `imm` of its [`DebugInfo`](crate::DebugInfo). Unlike the rest
    /// it does see the frame, and so only the interpreter runs it.
    DebugPoint(env, value);
    /// The same for a point of the kind `Return`. It gives the value to return, which the debugger may have changed.
    DebugReturn(env, value) -> value;
}

bitflags::bitflags! {
    /// The `imm` of [`RuntimeOp::DefineMethod`] and [`RuntimeOp::SetFunctionName`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MethodFlags: u32 {
        const GETTER = 1;
        const SETTER = 2;
        const ENUMERABLE = 4;
    }
}
