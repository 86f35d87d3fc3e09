//! Turns WTF-8 bytes into tokens, one at a time.
//!
//! The lexer holds a single token and never looks past it, so the parser can have a `/` read again as a regular
//! expression, or a `}` as the rest of a template. Advancing cannot fail: bad input becomes an `Invalid` token, which
//! no rule accepts. The values of literals are computed only when the parser asks for them.

mod lead;
mod number;
mod string;
mod token;
mod word;

pub use string::TemplatePart;
pub use token::{Legacy, Tok, Token};

use self::lead::{CLOSER, LEADS, continuation};
use crate::ast::{BinaryOp, LogicalOp};
use crate::{Name, Names, wtf8};

/// Where a malformed token goes wrong, and how.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub position: usize,
    pub message: &'static str,
}

const INVALID_TOKEN: &str = "Invalid or unexpected token";

fn problem<T>(position: usize, message: &'static str) -> Result<T, Problem> {
    Err(Problem { position, message })
}

/// A place to come back to.
#[derive(Clone, Copy)]
pub struct Cursor {
    token: Token,
    previous_end: u32,
    problem: Problem,
}

pub struct Lexer<'s> {
    text: &'s [u8],
    pub names: &'s mut Names,
    pub token: Token,
    /// Where the token before this one ended.
    pub previous_end: u32,
    /// Meaningful while the token is `Invalid`.
    pub problem: Problem,
    html_comments: bool,
    /// The tree will be thrown away, so property names that are not well known need not be told apart.
    pub discarding: bool,
}

impl<'s> Lexer<'s> {
    /// Starts at `offset`, with the first token read.
    pub fn new(text: &'s [u8], names: &'s mut Names, offset: u32, html_comments: bool) -> Self {
        let token = Token {
            kind: Tok::End,
            start: 0,
            end: 0,
            name: Name::EMPTY,
            is_word: false,
            after_newline: false,
            escaped: false,
            legacy: None,
        };
        let problem = Problem { position: 0, message: INVALID_TOKEN };
        let mut lexer = Self { text, names, token, previous_end: 0, problem, html_comments, discarding: false };
        lexer.seek(if offset == 0 && text.starts_with(b"#!") { wtf8::line_end(text) as u32 } else { offset });
        lexer
    }

    /// A lexer at the same place, for code whose tree will be thrown away.
    pub fn fork_discarding(&mut self) -> Lexer<'_> {
        Lexer { names: self.names, discarding: true, ..*self }
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { token: self.token, previous_end: self.previous_end, problem: self.problem }
    }

    pub fn restore(&mut self, cursor: Cursor) {
        Cursor { token: self.token, previous_end: self.previous_end, problem: self.problem } = cursor;
    }

    /// Reads the first token at or after `offset`.
    pub fn seek(&mut self, offset: u32) {
        self.token.kind = Tok::End;
        self.token.end = offset;
        self.advance();
    }

    /// The token `distance` places ahead. No regular expression or template may come before it.
    pub fn peek(&mut self, distance: usize) -> Token {
        let cursor = self.cursor();
        (0..distance).for_each(|_| self.advance());
        let token = self.token;
        self.restore(cursor);
        token
    }

    pub fn slice(&self, start: u32, end: u32) -> &'s [u8] {
        &self.text[start as usize..end as usize]
    }

    pub fn token_text(&self) -> &'s [u8] {
        self.slice(self.token.start, self.token.end)
    }

    /// Whether the very next byte is one that ends any expression.
    #[inline(always)]
    pub fn is_before_closer(&self) -> bool {
        continuation(self.byte(self.token.end as usize)) & CLOSER != 0
    }

    /// Zero past the end.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    pub fn advance(&mut self) {
        let mut at = self.token.end as usize;
        self.previous_end = self.token.end;
        self.token.after_newline = false;
        self.token.is_word = false;
        self.token.escaped = false;
        self.token.legacy = None;
        // Each test here is mispredicted often, so there are as few as can be, with the commonest first.
        loop {
            let byte = self.byte(at);
            if byte == b' ' {
                at += 1;
                continue;
            }
            let lead = &LEADS[usize::from(byte)];
            if matches!(lead.kind, Tok::Identifier) {
                return self.word(at);
            }
            if lead.longer & continuation(self.byte(at + 1)) == 0 {
                return self.accept(lead.kind, at, at + 1);
            }
            if byte.is_ascii_digit()
                && let Some(length) = number::plain_integer_length(&self.text[at..])
            {
                return self.accept(Tok::Number, at, at + length);
            }
            at = match byte {
                b'\n' | b'\r' => {
                    self.token.after_newline = true;
                    self.skip_indentation(at + 1)
                }
                b'\t' | 0x0B | 0x0C => at + 1,
                _ => match self.accept_or_skip(at) {
                    Some(end) => end,
                    None => return,
                },
            };
        }
    }

    /// Each path stores its own token. Joined first, they would pass it through the stack in parts, which stalls.
    #[inline(always)]
    fn accept(&mut self, kind: Tok, start: usize, end: usize) {
        self.token.kind = kind;
        self.token.start = start as u32;
        self.token.end = end as u32;
    }

    /// Reads a token that `advance` has no shortcut for, or else gives the end of a comment or a space.
    #[inline(never)]
    fn accept_or_skip(&mut self, at: usize) -> Option<usize> {
        match self.uncommon(at) {
            Ok((Some(kind), end)) => self.accept(kind, at, end),
            Ok((None, end)) => return Some(end),
            Err(problem) => self.refuse(at, problem),
        }
        None
    }

    #[inline]
    fn skip_indentation(&self, mut at: usize) -> usize {
        while let Some(chunk) = self.text[at..].first_chunk() {
            let spaces = (u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
            at += spaces;
            if spaces < 8 {
                break;
            }
        }
        at
    }

    #[cold]
    fn refuse(&mut self, start: usize, problem: Problem) {
        self.problem = problem;
        self.token.is_word = false;
        self.accept(Tok::Invalid, start, self.text.len());
    }

    /// The token at `at`, if it is no comment or space, and its end.
    #[inline(always)]
    fn uncommon(&mut self, at: usize) -> Result<(Option<Tok>, usize), Problem> {
        let rest = &self.text[at..];
        let line_comment = || Ok((None, at + wtf8::line_end(rest)));
        let (kind, end) = match rest {
            [] => (Tok::End, at),
            [b'/', b'/', ..] => return line_comment(),
            [b'/', b'*', ..] => return Ok((None, self.block_comment(at)?)),
            [b'<', b'!', b'-', b'-', ..] if self.html_comments => return line_comment(),
            [b'-', b'-', b'>', ..] if self.html_comments && (self.token.after_newline || self.previous_end == 0) => {
                return line_comment();
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(at)?,
            [b'"' | b'\'', ..] => (Tok::String, self.string(at)?),
            [b'#', ..] => self.unusual_word(at)?,
            [b'\\', ..] => self.unusual_word(at)?,
            [0x80..=0xFF, ..] => match wtf8::decode(rest) {
                (0x2028 | 0x2029, length) => {
                    self.token.after_newline = true;
                    return Ok((None, at + length));
                }
                (0xA0 | 0x1680 | 0x2000..=0x200A | 0x202F | 0x205F | 0x3000 | 0xFEFF, length) => {
                    return Ok((None, at + length));
                }
                _ => self.unusual_word(at)?,
            },
            _ => match operator(rest) {
                Some((kind, length)) => (kind, at + length),
                None => return problem(at, INVALID_TOKEN),
            },
        };
        Ok((Some(kind), end))
    }

    fn block_comment(&mut self, start: usize) -> Result<usize, Problem> {
        let body = &self.text[start + 2..];
        let Some(slash) = memchr::memchr_iter(b'/', body).find(|&at| at > 0 && body[at - 1] == b'*') else {
            return problem(start, "Unterminated comment");
        };
        if !self.token.after_newline {
            self.token.after_newline = wtf8::line_end(&body[..slash]) < slash;
        }
        Ok(start + slash + 3)
    }

    /// Reads the current `/` or `/=` again as a regular expression, and gives its pattern and flags.
    pub fn regexp(&mut self) -> Result<(&'s [u8], &'s [u8]), Problem> {
        let start = self.token.start as usize;
        let (mut at, mut in_class, mut escaped) = (start + 1, false, false);
        loop {
            if at == self.text.len() || wtf8::line_terminator(&self.text[at..]) > 0 {
                return problem(start, "Invalid regular expression: missing /");
            }
            match self.text[at] {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => break,
                _ => {}
            }
            at += 1;
        }
        let end = self.skip_word_characters(at + 1);
        let flags = &self.text[at + 1..end];
        let valid = |(index, flag)| b"dgimsuvy".contains(flag) && !flags[..index].contains(flag);
        if !flags.iter().enumerate().all(valid) || (flags.contains(&b'u') && flags.contains(&b'v')) {
            return problem(at + 1, "Invalid regular expression flags");
        }
        self.token.end = end as u32;
        Ok((&self.text[start + 1..at], flags))
    }
}

/// The operator that starts `text`, and its length.
fn operator(text: &[u8]) -> Option<(Tok, usize)> {
    use BinaryOp::*;
    let binary = |op, length| match text.get(length) {
        Some(b'=') => (Tok::BinaryAssign(op), length + 1),
        _ => (Tok::Binary(op), length),
    };
    let logical = |op| if text.get(2) == Some(&b'=') { (Tok::LogicalAssign(op), 3) } else { (Tok::Logical(op), 2) };
    Some(match text {
        [b'=', b'=', b'=', ..] => (Tok::Binary(StrictEq), 3),
        [b'=', b'=', ..] => (Tok::Binary(Eq), 2),
        [b'=', b'>', ..] => (Tok::Arrow, 2),
        [b'!', b'=', b'=', ..] => (Tok::Binary(StrictNotEq), 3),
        [b'!', b'=', ..] => (Tok::Binary(NotEq), 2),
        [b'!', ..] => (Tok::Not, 1),
        [b'+', b'+', ..] => (Tok::Increment, 2),
        [b'+', ..] => binary(Add, 1),
        [b'-', b'-', ..] => (Tok::Decrement, 2),
        [b'-', ..] => binary(Sub, 1),
        [b'*', b'*', ..] => binary(Pow, 2),
        [b'*', ..] => binary(Mul, 1),
        [b'/', ..] => binary(Div, 1),
        [b'%', ..] => binary(Rem, 1),
        [b'^', ..] => binary(BitXor, 1),
        [b'&', b'&', ..] => logical(LogicalOp::And),
        [b'&', ..] => binary(BitAnd, 1),
        [b'|', b'|', ..] => logical(LogicalOp::Or),
        [b'|', ..] => binary(BitOr, 1),
        [b'<', b'<', ..] => binary(Shl, 2),
        [b'<', b'=', ..] => (Tok::Binary(LessEq), 2),
        [b'<', ..] => (Tok::Binary(Less), 1),
        [b'>', b'>', b'>', ..] => binary(UShr, 3),
        [b'>', b'>', ..] => binary(Shr, 2),
        [b'>', b'=', ..] => (Tok::Binary(GreaterEq), 2),
        [b'>', ..] => (Tok::Binary(Greater), 1),
        [b'?', b'?', ..] => logical(LogicalOp::Coalesce),
        [b'?', b'.', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_digit) => (Tok::QuestionDot, 2),
        [b'?', ..] => (Tok::Question, 1),
        [b'.', b'.', b'.', ..] => (Tok::Ellipsis, 3),
        [b'.', ..] => (Tok::Dot, 1),
        _ => return None,
    })
}
