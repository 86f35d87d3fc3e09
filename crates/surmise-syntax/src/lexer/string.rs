//! String literals, templates and their escapes.

use super::{INVALID_TOKEN, Legacy, Lexer, Problem, problem};
use crate::{Name, wtf8};

struct Escape {
    /// `None` for a line continuation.
    point: Option<u32>,
    end: usize,
    legacy: Option<Legacy>,
}

/// The text of a template between two delimiters.
#[derive(Clone, Copy)]
pub struct TemplatePart {
    start: usize,
    end: usize,
    /// A backtick closes it, not `${`.
    pub is_last: bool,
    /// Its first malformed escape, which only a tag tolerates.
    pub problem: Option<Problem>,
}

fn hex_value(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0u32, |value, &byte| Some(value.saturating_mul(16) | char::from(byte).to_digit(16)?))
}

/// The code point of the `\u` escape at `start`, and its end.
pub(super) fn unicode_escape(text: &[u8], start: usize) -> Result<(u32, usize), Problem> {
    let escape = match &text[start + 1..] {
        [b'u', b'{', rest @ ..] => {
            let length = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            let closed = length > 0 && rest.get(length) == Some(&b'}');
            hex_value(&rest[..length]).filter(|_| closed).map(|point| (point, start + length + 4))
        }
        [b'u', rest @ ..] => rest.get(..4).and_then(hex_value).map(|point| (point, start + 6)),
        _ => None,
    };
    match escape {
        Some((0x110000.., _)) => problem(start, "Undefined Unicode code-point"),
        Some(escape) => Ok(escape),
        None => problem(start, "Invalid Unicode escape sequence"),
    }
}

/// Reads the escape whose backslash is at `start`.
fn escape(text: &[u8], start: usize) -> Result<Escape, Problem> {
    let rest = &text[start + 1..];
    let mut legacy = None;
    let (point, length) = match rest {
        [] => return problem(start, INVALID_TOKEN),
        [b'b', ..] => (0x08, 1),
        [b't', ..] => (0x09, 1),
        [b'n', ..] => (0x0A, 1),
        [b'v', ..] => (0x0B, 1),
        [b'f', ..] => (0x0C, 1),
        [b'r', ..] => (0x0D, 1),
        [b'x', digits @ ..] => match digits.get(..2).and_then(hex_value) {
            Some(point) => (point, 3),
            None => return problem(start, "Invalid hexadecimal escape sequence"),
        },
        [b'u', ..] => unicode_escape(text, start).map(|(point, end)| (point, end - start - 1))?,
        [b'0', after @ ..] if !after.first().is_some_and(u8::is_ascii_digit) => (0, 1),
        [first @ b'0'..=b'7', ..] => {
            legacy = Some(Legacy::OctalEscape);
            let digits = rest.iter().take(if *first < b'4' { 3 } else { 2 });
            let digits = digits.map_while(|&byte| char::from(byte).to_digit(8));
            digits.fold((0, 0), |(value, length), digit| (value * 8 + digit, length + 1))
        }
        [digit @ (b'8' | b'9'), ..] => {
            legacy = Some(Legacy::EightOrNine);
            (u32::from(*digit), 1)
        }
        _ => match wtf8::line_terminator(rest) {
            0 => wtf8::decode(rest),
            length => return Ok(Escape { point: None, end: start + 1 + length, legacy }),
        },
    };
    Ok(Escape { point: Some(point), end: start + 1 + length, legacy })
}

impl Lexer<'_> {
    /// Checks the string at `start`, and gives its end.
    pub(super) fn string(&mut self, start: usize) -> Result<usize, Problem> {
        let quote = self.text[start];
        let mut at = start + 1;
        loop {
            let stop = self.text[at..].iter().position(|&byte| byte == quote || matches!(byte, b'\\' | b'\n' | b'\r'));
            at = stop.map_or(self.text.len(), |length| at + length);
            match self.byte(at) {
                b'\\' => {
                    let escape = escape(self.text, at)?;
                    self.token.escaped = true;
                    self.token.legacy = self.token.legacy.or(escape.legacy);
                    at = escape.end;
                }
                byte if byte == quote => return Ok(at + 1),
                _ => return problem(start, INVALID_TOKEN),
            }
        }
    }

    pub fn string_value(&mut self) -> Name {
        self.intern_literal(self.token.start as usize + 1, self.token.end as usize - 1, true)
    }

    /// Extends the current backtick or `}` over the template text that follows it, and over the closing delimiter.
    pub fn template_part(&mut self) -> Result<TemplatePart, Problem> {
        let start = self.token.end as usize;
        let (mut at, mut first_problem) = (start, None);
        loop {
            let Some(length) = memchr::memchr3(b'`', b'$', b'\\', &self.text[at..]) else {
                return problem(self.text.len(), "Unexpected end of input");
            };
            at += length;
            let is_last = match self.text[at] {
                b'`' => true,
                b'$' if self.byte(at + 1) == b'{' => false,
                b'$' => {
                    at += 1;
                    continue;
                }
                _ => {
                    let end = escape(self.text, at).and_then(|escape| match escape.legacy {
                        None => Ok(escape.end),
                        Some(Legacy::EightOrNine) => problem(at, "\\8 and \\9 are not allowed in template strings"),
                        Some(_) => problem(at, "Octal escape sequences are not allowed in template strings"),
                    });
                    first_problem = first_problem.or(end.err());
                    at = end.unwrap_or(at + 1);
                    continue;
                }
            };
            self.token.end = (at + if is_last { 1 } else { 2 }) as u32;
            return Ok(TemplatePart { start, end: at, is_last, problem: first_problem });
        }
    }

    /// The part's text, with its escapes either applied or left as written.
    pub fn template_value(&mut self, part: TemplatePart, cooked: bool) -> Name {
        if self.discarding { Name::EMPTY } else { self.intern_literal(part.start, part.end, cooked) }
    }

    /// Interns text that was already checked. CR and CRLF, which only a template can hold, become LF.
    fn intern_literal(&mut self, mut at: usize, end: usize, cooked: bool) -> Name {
        let text = &self.text[..end];
        let mut value = Vec::new();
        let start = at;
        while let Some(length) = memchr::memchr2(b'\\', b'\r', &text[at..]) {
            append(&mut value, &text[at..at + length]);
            at += length;
            if text[at] == b'\r' {
                value.push(b'\n');
                at += wtf8::line_terminator(&text[at..]);
            } else if cooked && let Ok(escape) = escape(text, at) {
                escape.point.into_iter().for_each(|point| wtf8::push(&mut value, point));
                at = escape.end;
            } else {
                value.push(b'\\');
                at += 1;
            }
        }
        if at == start {
            return self.names.intern(&text[start..]);
        }
        append(&mut value, &text[at..]);
        self.names.intern(&value)
    }
}

/// Appends WTF-8, whose first code point may complete a surrogate pair.
fn append(value: &mut Vec<u8>, bytes: &[u8]) {
    if !bytes.is_empty() {
        let (first, length) = wtf8::decode(bytes);
        wtf8::push(value, first);
        value.extend_from_slice(&bytes[length..]);
    }
}
