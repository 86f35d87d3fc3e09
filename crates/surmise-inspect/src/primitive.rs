//! Primitives and property keys.

use std::fmt::Write;

use surmise_vm::{Chars, JsString, Key, Unpacked, Value};

use super::{Color, Printer, layout, plural};

const MAX_STRING: usize = 10_000;
/// A string shorter than this stays in one piece wherever it stands.
const SHORT_STRING: usize = 16;

impl Printer<'_> {
    pub(super) fn primitive(&self, value: Value) -> String {
        match value.unpack() {
            Unpacked::Undefined | Unpacked::Object(_) => self.paint(Color::ABSENT, "undefined"),
            Unpacked::Null => self.paint(Color::NULL, "null"),
            Unpacked::Boolean(boolean) => self.paint(Color::NUMBER, boolean.to_string()),
            Unpacked::Number(number) if number == 0.0 && number.is_sign_negative() => self.paint(Color::NUMBER, "-0"),
            Unpacked::Number(number) => self.paint(Color::NUMBER, self.cx.number_to_string(number).to_rust(self.cx)),
            Unpacked::BigInt(bigint) => self.paint(Color::NUMBER, format!("{}n", bigint.to_big())),
            Unpacked::Symbol(symbol) => self.paint(Color::TEXT, symbol.display(self.cx)),
            Unpacked::String(string) => self.string(string),
        }
    }

    /// A long string is broken after each of its own line breaks.
    fn string(&self, string: JsString) -> String {
        let shown = string.len().min(MAX_STRING);
        let units = string.chars(self.cx).slice(0..shown).to_utf16();
        let is_long = shown > SHORT_STRING && shown + self.indent + 4 > layout::LINE && !self.style.single_line;
        let mut pieces: Vec<_> = units.split_inclusive(|&unit| is_long && unit == u16::from(b'\n')).collect();
        pieces.resize(pieces.len().max(1), &[]);
        let pieces: Vec<_> = pieces.iter().map(|piece| self.paint(Color::TEXT, quote(Chars::Wide(piece)))).collect();
        let mut text = pieces.join(&format!(" +\n{}", " ".repeat(self.indent + 2)));
        if shown < string.len() {
            _ = write!(text, "... {}", plural(string.len() - shown, "more character"));
        }
        text
    }

    pub(super) fn key(&self, key: Key) -> String {
        let Some(name) = key.to_value(self.cx).as_string() else {
            return self.primitive(key.raw());
        };
        let text = name.to_rust(self.cx);
        let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match text.as_str() {
            "__proto__" => "['__proto__']".to_owned(),
            _ if is_word && text.starts_with(|first: char| !first.is_ascii_digit()) => text,
            _ => self.paint(Color::TEXT, quote(name.chars(self.cx))),
        }
    }
}

/// Uses the first kind of quotation mark that needs no escapes.
fn quote(chars: Chars) -> String {
    let is_template = || chars.iter().zip(chars.iter().skip(1)).any(|pair| pair == (b'$'.into(), b'{'.into()));
    let is_free =
        |&mark: &char| chars.iter().all(|unit| u32::from(unit) != u32::from(mark)) && !(mark == '`' && is_template());
    let mark = ['\'', '"', '`'].into_iter().find(is_free).unwrap_or('\'');
    let mut text = String::from(mark);
    for character in char::decode_utf16(chars.iter()) {
        _ = match character {
            Ok('\n') => text.write_str("\\n"),
            Ok('\t') => text.write_str("\\t"),
            Ok('\r') => text.write_str("\\r"),
            Ok('\u{8}') => text.write_str("\\b"),
            Ok('\u{C}') => text.write_str("\\f"),
            Ok(character) if character == mark || character == '\\' => write!(text, "\\{character}"),
            Ok(character) if character.is_control() => write!(text, "\\x{:02X}", u32::from(character)),
            Ok(character) => text.write_char(character),
            Err(lone) => write!(text, "\\u{:04x}", lone.unpaired_surrogate()),
        };
    }
    text.push(mark);
    text
}
