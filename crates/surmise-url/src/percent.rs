//! Percent-encoding.

use std::borrow::Cow;

use crate::Family;

/// The bytes that a part escapes. Every set has the controls, and all that is not ASCII.
pub(crate) struct Escaped([bool; 256]);

const fn controls_and(groups: &[&[u8]]) -> Escaped {
    let mut table = [true; 256];
    let mut byte = b' ';
    while byte <= b'~' {
        table[byte as usize] = false;
        byte += 1;
    }
    let mut groups = groups;
    while let [group, others @ ..] = groups {
        let mut bytes = *group;
        while let [byte, rest @ ..] = bytes {
            table[*byte as usize] = true;
            bytes = rest;
        }
        groups = others;
    }
    Escaped(table)
}

/// `%00` to `%FF`, one after another.
static ESCAPES: &str = {
    const BYTES: [[u8; 3]; 256] = {
        let (digits, mut escapes, mut byte) = (b"0123456789ABCDEF", [[0; 3]; 256], 0);
        while byte < 256 {
            escapes[byte] = [b'%', digits[byte >> 4], digits[byte & 15]];
            byte += 1;
        }
        escapes
    };
    match str::from_utf8(BYTES.as_flattened()) {
        Ok(text) => text,
        Err(_) => unreachable!(),
    }
};

const IN_QUERY: &[u8] = b" \"#<>";
const IN_PATH: &[u8] = b"?^`{}";
const IN_CREDENTIALS: &[u8] = b"/:;=@[\\]|";

pub(crate) static CONTROLS: Escaped = controls_and(&[]);
pub(crate) static FRAGMENT: Escaped = controls_and(&[b" \"<>`"]);
static QUERY: Escaped = controls_and(&[IN_QUERY]);
pub(crate) static SPECIAL_QUERY: Escaped = controls_and(&[IN_QUERY, b"'"]);
pub(crate) static PATH: Escaped = controls_and(&[IN_QUERY, IN_PATH]);
pub(crate) static CREDENTIALS: Escaped = controls_and(&[IN_QUERY, IN_PATH, IN_CREDENTIALS]);
static FORM: Escaped = controls_and(&[IN_QUERY, IN_PATH, IN_CREDENTIALS, b"$%&+,!'()~"]);

impl Escaped {
    pub fn in_query(family: Family) -> &'static Escaped {
        if family.is_special() { &SPECIAL_QUERY } else { &QUERY }
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    fn count(&self, text: &str) -> usize {
        text.bytes().filter(|&byte| self.has(byte)).count()
    }

    pub fn encode<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.count(text) {
            0 => text.into(),
            escapes => {
                let mut out = String::with_capacity(text.len() + 2 * escapes);
                self.append(&mut out, text);
                out.into()
            }
        }
    }

    pub fn append(&self, out: &mut String, text: &str) {
        text.bytes().for_each(|byte| self.push(out, byte));
    }

    fn push(&self, out: &mut String, byte: u8) {
        if self.has(byte) { out.push_str(&ESCAPES[usize::from(byte) * 3..][..3]) } else { out.push(byte.into()) }
    }
}

/// The most that `text` can take as part of a URL, outside a domain.
pub fn escaped_length(text: &str) -> usize {
    text.len() + 2 * (CREDENTIALS.count(text) + text.matches('\'').count())
}

/// Appends part of a name or a value of a form.
pub fn encode_form(out: &mut String, bytes: &[u8]) {
    for &byte in bytes {
        if byte == b' ' { out.push('+') } else { FORM.push(out, byte) }
    }
}

/// The bytes of a name or a value of a form.
pub fn decode_form(bytes: &[u8]) -> Vec<u8> {
    decode(bytes, b' ')
}

/// A `%` without two digits stands for itself, and a `+` for `plus`.
pub(crate) fn decode(mut bytes: &[u8], plus: u8) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let escape = |digits: &[u8]| Some((digit(*digits.first()?)? << 4 | digit(*digits.get(1)?)?) as u8);
    let mut out = Vec::with_capacity(bytes.len());
    while let [first, rest @ ..] = bytes {
        let escaped = if *first == b'%' { escape(rest) } else { None };
        out.push(escaped.unwrap_or(if *first == b'+' { plus } else { *first }));
        bytes = if escaped.is_some() { &rest[2..] } else { rest };
    }
    out
}
