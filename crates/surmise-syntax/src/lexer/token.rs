//! Tokens.

use crate::Name;
use crate::ast::{BinaryOp, LogicalOp};

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tok {
    End,
    /// The lexer's `problem` says what is wrong.
    Invalid,
    Number, BigInt, String, PrivateName,
    /// The backtick that opens a template.
    Backtick,

    OpenParen, CloseParen, OpenBracket, CloseBracket, OpenBrace, CloseBrace,
    Comma, Semicolon, Colon, Dot, Ellipsis, Question, QuestionDot, Arrow,
    Not, Tilde, Increment, Decrement, Assign,
    /// Also the `*` of generators, and a `/` that may open a regular expression.
    Binary(BinaryOp),
    Logical(LogicalOp),
    BinaryAssign(BinaryOp),
    LogicalAssign(LogicalOp),

    /// Includes the words that are reserved only in some contexts.
    Identifier,
    /// A keyword spelled with an escape, which can only name a property.
    EscapedKeyword,
    Break, Case, Catch, Class, Const, Continue, Debugger, Default, Delete, Do, Else, Enum, Export, Extends, False,
    Finally, For, Function, If, Import, In, Instanceof, New, Null, Return, Super, Switch, This, Throw, True, Try,
    Typeof, Var, Void, While, With,
}

impl Tok {
    pub const STAR: Tok = Tok::Binary(BinaryOp::Mul);
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Tok,
    pub start: u32,
    pub end: u32,
    /// For a word or a private name.
    pub name: Name,
    /// It is an identifier or a keyword.
    pub is_word: bool,
    pub after_newline: bool,
    /// It is a word or a string with an escape in it.
    pub escaped: bool,
    /// It is a number or a string in a form that strict code forbids.
    pub legacy: Option<Legacy>,
}

impl Token {
    /// Whether it is the given contextual keyword, which allows no escapes.
    pub fn is(&self, word: Name) -> bool {
        self.name == word && self.kind == Tok::Identifier && !self.escaped
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legacy {
    OctalNumber,
    LeadingZero,
    OctalEscape,
    EightOrNine,
}

impl Legacy {
    pub fn message(self) -> &'static str {
        match self {
            Legacy::OctalNumber => "Octal literals are not allowed in strict mode.",
            Legacy::LeadingZero => "Decimals with leading zeros are not allowed in strict mode.",
            Legacy::OctalEscape => "Octal escape sequences are not allowed in strict mode.",
            Legacy::EightOrNine => "\\8 and \\9 are not allowed in strict mode.",
        }
    }
}
