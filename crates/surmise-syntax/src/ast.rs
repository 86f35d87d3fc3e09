//! The syntax tree of one unit: a script, a module, eval code or one function.
//!
//! A tree never holds the body of an inner function, only a [`FunctionId`]. Nodes live in an arena and own nothing,
//! so dropping a tree walks nothing. Whatever the parser reads in a loop is flat here too (operator runs, member
//! chains, `else if` ladders), so a tree is only as deep as the parser's checked recursion went. A consumer with
//! larger frames must still check its own stack.
//!
//! Ids index the tables of the [`Unit`](crate::Unit) and its [`Scopes`](crate::Scopes). Where a node names a
//! [`ScopeId`], the consumer enters that scope (see [`Scope`](crate::Scope)) around the parts its comment lists.
//! Positions are byte offsets into the [`Source`](crate::Source).

use crate::{BindingId, BlockFunctionId, EvalId, FunctionId, Name, PrivateId, RefId, ScopeId};

/// An expression and the bytes it spans, parentheses excluded.
#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub start: u32,
    pub end: u32,
    pub parenthesized: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    String(Name),
    /// ASCII digits with no prefix, separator or suffix.
    BigInt {
        digits: &'a str,
        radix: u8,
    },
    RegExp {
        pattern: Name,
        flags: Name,
    },
    /// There is one more string than there are substitutions.
    Template {
        strings: &'a [Name],
        substitutions: &'a [&'a Expr<'a>],
    },
    Identifier(RefId),
    /// Reads the hidden binding, which has a dead zone in a derived constructor.
    This(RefId),
    NewTarget(RefId),
    ImportMeta,
    /// Elements may be `Spread` or `Elision`.
    Array(&'a [&'a Expr<'a>]),
    Object(&'a [Property<'a>]),
    /// A function expression or an arrow. If its record has no name, the consumer infers one from the context.
    Function(FunctionId),
    Class(&'a Class<'a>),
    /// Only directly in an array literal or an argument list.
    Spread(&'a Expr<'a>),
    /// Only directly in an array literal.
    Elision,
    /// Member accesses, calls and tagged templates applied to `base` from left to right; `links` is not empty.
    ///
    /// An optional link that meets a nullish value ends this whole chain. When the first link is a call, `base` may
    /// supply its `this`: as a `SuperProperty`, an identifier found on a `with` object, or a parenthesized chain.
    Chain {
        base: &'a Expr<'a>,
        links: &'a [Link<'a>],
    },
    New {
        callee: &'a Expr<'a>,
        arguments: &'a [&'a Expr<'a>],
    },
    SuperProperty(&'a SuperProperty<'a>),
    SuperCall(&'a SuperCall<'a>),
    ImportCall {
        specifier: &'a Expr<'a>,
        options: Option<&'a Expr<'a>>,
    },
    Unary {
        op: UnaryOp,
        operand: &'a Expr<'a>,
    },
    /// The target is never an array or object pattern.
    Update {
        increment: bool,
        prefix: bool,
        target: &'a Pattern<'a>,
    },
    /// A left fold: each operation takes the result so far as its left operand. Precedence is already applied.
    Binary {
        first: &'a Expr<'a>,
        rest: &'a [Operation<'a>],
    },
    /// Two or more operands.
    Logical {
        op: LogicalOp,
        operands: &'a [&'a Expr<'a>],
    },
    /// `#name in object`.
    PrivateIn {
        name: PrivateId,
        object: &'a Expr<'a>,
    },
    Conditional {
        test: &'a Expr<'a>,
        consequent: &'a Expr<'a>,
        alternate: &'a Expr<'a>,
    },
    /// Only `AssignOp::Plain` takes an array or object pattern. An identifier target names an anonymous function,
    /// unless it was written in parentheses.
    Assign {
        op: AssignOp,
        target: &'a Pattern<'a>,
        value: &'a Expr<'a>,
    },
    Sequence(&'a [&'a Expr<'a>]),
    Yield {
        argument: Option<&'a Expr<'a>>,
        delegate: bool,
    },
    Await(&'a Expr<'a>),
}

/// One step of a chain.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub kind: LinkKind<'a>,
    /// Whether `?.` introduces it.
    pub optional: bool,
    /// The offset of its first token, which is also where the text of its operand ends.
    pub position: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkKind<'a> {
    Named(Name),
    Computed(&'a Expr<'a>),
    Private(PrivateId),
    /// Arguments may be `Spread`. `eval` marks a call of the identifier `eval`, which is direct if the callee turns
    /// out to be the intrinsic.
    Call {
        arguments: &'a [&'a Expr<'a>],
        eval: Option<EvalId>,
    },
    Template(&'a TaggedTemplate<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct TaggedTemplate<'a> {
    /// `None` where an escape is invalid.
    pub cooked: &'a [Option<Name>],
    pub raw: &'a [Name],
    pub substitutions: &'a [&'a Expr<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct SuperProperty<'a> {
    pub this: RefId,
    pub home_object: RefId,
    /// Never private.
    pub key: PropertyKey<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct SuperCall<'a> {
    /// `None` in a default constructor, which forwards its own arguments without iterating them.
    pub arguments: Option<&'a [&'a Expr<'a>]>,
    /// To be initialized with the result; it must still hold the hole.
    pub this: RefId,
    pub new_target: RefId,
    /// The running constructor, whose prototype is the callee.
    pub function: RefId,
    /// The method to call on the new `this`, if the class has one.
    pub field_initializer: Option<RefId>,
    /// TypeScript's parameter properties. Each is then defined on the new `this`, under its own name.
    pub properties: &'a [RefId],
}

#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub op: BinaryOp,
    /// The offset of the operator.
    pub position: u32,
    pub right: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Minus,
    Plus,
    Not,
    BitNot,
    Typeof,
    Void,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Shl,
    Shr,
    UShr,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    NotEq,
    StrictEq,
    StrictNotEq,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    In,
    Instanceof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
    Coalesce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssignOp {
    Plain,
    Binary(BinaryOp),
    Logical(LogicalOp),
}

#[derive(Clone, Copy, Debug)]
pub enum PropertyKey<'a> {
    /// An identifier, a string, or a number in its canonical spelling; so it may be an array index.
    Named(Name),
    Computed(&'a Expr<'a>),
    /// Only in a class.
    Private(PrivateId),
}

/// One entry of an object literal.
#[derive(Clone, Copy, Debug)]
pub enum Property<'a> {
    /// `key: value`, or a shorthand.
    Value {
        key: PropertyKey<'a>,
        value: &'a Expr<'a>,
    },
    /// `__proto__: value`, which sets the prototype.
    Prototype(&'a Expr<'a>),
    /// A method, getter or setter, as its record's kind says.
    Method {
        key: PropertyKey<'a>,
        method: Method,
    },
    Spread(&'a Expr<'a>),
}

/// A function that has a home object.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub function: FunctionId,
    /// A scope to enter just while the closure is created. Its only possible bindings are a `HomeObject` and, for a
    /// constructor, a `FieldInitializer`; both are slots, and the consumer fills them.
    pub scope: Option<ScopeId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    pub name: Option<Name>,
    /// Surrounds the whole class. All of it is strict code.
    pub scope: ScopeId,
    /// The class's own view of its name, to initialize after the elements and before the static initializer runs.
    pub inner_binding: Option<BindingId>,
    pub heritage: Option<&'a Expr<'a>>,
    /// Inside `scope`; surrounds everything but the heritage. Holds private names, brands and computed field keys.
    pub body_scope: ScopeId,
    /// Synthesized when the class has none. Its home object is the prototype.
    pub constructor: Method,
    /// What is evaluated when the class is defined, in order.
    pub elements: &'a [ClassElement<'a>],
    /// Installs the brand and the instance fields on its `this`. Its home object is the prototype. Create it before
    /// the constructor, whose `FieldInitializer` binding holds it.
    pub instance_initializer: Option<Method>,
    /// Installs the static brand and fields and runs the static blocks. Call it last, on the constructor, which is
    /// also its home object.
    pub static_initializer: Option<Method>,
}

#[derive(Clone, Copy, Debug)]
pub enum ClassElement<'a> {
    /// A method, getter or setter. With a private key, the closure goes into the slot that
    /// [`PrivateAccess`](crate::PrivateAccess) names, and no property is defined.
    Method { key: PropertyKey<'a>, method: Method, is_static: bool },
    /// The computed key of a field: convert it to a property key and store it in `binding`.
    FieldKey { key: &'a Expr<'a>, binding: BindingId },
}

/// The target of a declaration, a parameter or an assignment.
#[derive(Clone, Copy, Debug)]
pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub start: u32,
    pub parenthesized: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum PatternKind<'a> {
    /// [`Reference::initializes`](crate::Reference::initializes) tells a declaration from an assignment.
    Identifier(RefId),
    /// A `SuperProperty`, or a `Chain` with no optional link that ends in a member access.
    Member(&'a Expr<'a>),
    /// A call, which sloppy code may assign to: evaluate it, then throw a `ReferenceError`.
    Call(&'a Expr<'a>),
    /// `None` is an elision.
    Array {
        elements: &'a [Option<Element<'a>>],
        rest: Option<&'a Pattern<'a>>,
    },
    Object {
        properties: &'a [(PropertyKey<'a>, Element<'a>)],
        rest: Option<&'a Pattern<'a>>,
    },
}

/// A target and the value it takes in place of `undefined`.
#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub target: &'a Pattern<'a>,
    pub default: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub start: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    /// Also stands for imports, export lists and function declarations, which their scope instantiates.
    Empty,
    Debugger,
    Expression(&'a Expr<'a>),
    /// Also a class declaration, as a `let`, and `export default value`, as a `const` named [`Name::DEFAULT`].
    Declaration(Declaration<'a>),
    /// The place of a function declaration in a sloppy block; see
    /// [`Scopes::block_function`](crate::Scopes::block_function). Its completion is empty.
    BlockFunction(BlockFunctionId),
    /// Also a static block, in a static initializer.
    Block(Block<'a>),
    /// An `if` and its `else if`s.
    If {
        branches: &'a [(&'a Expr<'a>, Stmt<'a>)],
        otherwise: Option<&'a Stmt<'a>>,
    },
    While {
        test: &'a Expr<'a>,
        body: &'a Stmt<'a>,
    },
    DoWhile {
        body: &'a Stmt<'a>,
        test: &'a Expr<'a>,
    },
    For(&'a For<'a>),
    ForEach(&'a ForEach<'a>),
    /// The scope surrounds the cases, not the discriminant.
    Switch {
        discriminant: &'a Expr<'a>,
        scope: ScopeId,
        cases: &'a [Case<'a>],
    },
    Labeled {
        label: Name,
        body: &'a Stmt<'a>,
    },
    Break(Option<Name>),
    Continue(Option<Name>),
    /// Also the body of a concise arrow.
    Return(Option<&'a Expr<'a>>),
    Throw(&'a Expr<'a>),
    Try(&'a Try<'a>),
    /// The scope surrounds the body. Its one binding, a `WithObject` slot, takes the object.
    With {
        object: &'a Expr<'a>,
        scope: ScopeId,
        body: &'a Stmt<'a>,
    },
    /// The scope surrounds the body. Its first binding, a `NamespaceObject` slot, takes the object.
    Namespace {
        object: &'a Expr<'a>,
        scope: ScopeId,
        body: &'a [Stmt<'a>],
    },
    /// As a `Namespace`, around the members.
    Enum {
        object: &'a Expr<'a>,
        scope: ScopeId,
        members: &'a [EnumMember<'a>],
    },
    /// In a class's initializer, or for a parameter property: defines a field on `this`. A computed key is an
    /// `Identifier` that reads the stored property key. The key names an anonymous function.
    DefineField {
        this: RefId,
        key: PropertyKey<'a>,
        value: Option<&'a Expr<'a>>,
    },
    /// Only in a class's initializer: adds the private symbol in `brand` to `this`, and throws if it is there.
    InstallBrand {
        this: RefId,
        brand: RefId,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct EnumMember<'a> {
    pub name: Name,
    /// With none, it is one more than the member before it, or else zero.
    pub value: Option<&'a Expr<'a>>,
    pub start: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub scope: ScopeId,
    pub body: &'a [Stmt<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub kind: DeclarationKind,
    pub declarators: &'a [Declarator<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Var,
    Let,
    Const,
    Using,
    AwaitUsing,
}

/// With no value, `let` initializes to `undefined` and `var` does nothing.
#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub target: &'a Pattern<'a>,
    pub value: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct For<'a> {
    /// Present when the head is a lexical declaration; surrounds the whole loop. For `let`, its environment is
    /// copied after `init` and before each `update`.
    pub scope: Option<ScopeId>,
    /// A declaration or an expression.
    pub init: Option<Stmt<'a>>,
    pub test: Option<&'a Expr<'a>>,
    pub update: Option<&'a Expr<'a>>,
    pub body: Stmt<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct ForEach<'a> {
    pub kind: ForEachKind,
    /// Present when the head is a lexical declaration. It is entered once around `subject`, where its bindings stay
    /// uninitialized, and afresh in each iteration around `target` and `body`.
    pub scope: Option<ScopeId>,
    pub declaration: Option<DeclarationKind>,
    pub target: &'a Pattern<'a>,
    /// The `1` of `for (var x = 1 in o)`, assigned to `target` before `subject` is evaluated.
    pub legacy_initializer: Option<&'a Expr<'a>>,
    pub subject: &'a Expr<'a>,
    pub body: Stmt<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForEachKind {
    In,
    Of,
    AwaitOf,
}

#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// `None` for `default`.
    pub test: Option<&'a Expr<'a>>,
    pub body: &'a [Stmt<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Try<'a> {
    pub block: Block<'a>,
    pub handler: Option<Catch<'a>>,
    pub finalizer: Option<Block<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    /// Surrounds the parameter and the body.
    pub scope: ScopeId,
    pub parameter: Option<&'a Pattern<'a>>,
    pub body: Block<'a>,
}

/// The code of a unit. Only a function has parameters.
#[derive(Clone, Copy, Debug)]
pub struct UnitBody<'a> {
    /// The outermost scope, which surrounds everything here.
    pub scope: ScopeId,
    pub parameters: &'a [Element<'a>],
    pub rest: Option<&'a Pattern<'a>>,
    /// Entered after the parameters are bound. Present only when they contain expressions.
    pub body_scope: Option<ScopeId>,
    pub body: &'a [Stmt<'a>],
    /// In a base constructor: the method to call on `this` before the parameters are bound, if the class has one.
    pub field_initializer: Option<RefId>,
    /// The unit's own `this`, if anything uses it. A derived constructor always has one, for its returns.
    pub this: Option<BindingId>,
}
