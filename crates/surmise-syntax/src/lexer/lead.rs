//! What the first two bytes of a token tell. Looking that up takes no branch, where a `match` would take an indirect one.

use super::Tok;

/// The classes of a second byte, as bits.
const ANYTHING: u8 = 1;
const DOT_OR_DIGIT: u8 = 2;
const EQUALS_OR_GREATER: u8 = 4;
pub const CLOSER: u8 = 8;

#[derive(Clone, Copy)]
pub struct Lead {
    /// The token that this byte is on its own. It is `Identifier` for the start of a word.
    pub kind: Tok,
    /// The classes of a second byte with which it may be something else.
    pub longer: u8,
}

pub static LEADS: [Lead; 256] = {
    let mut table = [Lead { kind: Tok::Invalid, longer: ANYTHING }; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        let (kind, longer) = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'_' => (Tok::Identifier, ANYTHING),
            b'(' => (Tok::OpenParen, 0),
            b')' => (Tok::CloseParen, 0),
            b'[' => (Tok::OpenBracket, 0),
            b']' => (Tok::CloseBracket, 0),
            b'{' => (Tok::OpenBrace, 0),
            b'}' => (Tok::CloseBrace, 0),
            b',' => (Tok::Comma, 0),
            b';' => (Tok::Semicolon, 0),
            b':' => (Tok::Colon, 0),
            b'~' => (Tok::Tilde, 0),
            b'`' => (Tok::Backtick, 0),
            b'.' => (Tok::Dot, DOT_OR_DIGIT),
            b'=' => (Tok::Assign, EQUALS_OR_GREATER),
            b'!' => (Tok::Not, EQUALS_OR_GREATER),
            _ => (Tok::Invalid, ANYTHING),
        };
        table[byte as usize] = Lead { kind, longer };
        byte += 1;
    }
    table
};

/// The classes that a second byte is in.
#[inline(always)]
pub fn continuation(byte: u8) -> u8 {
    static CLASSES: [u8; 256] = {
        let mut table = [ANYTHING; 256];
        let mut byte = 0u8;
        while byte < 0x80 {
            table[byte as usize] |= match byte {
                b'.' | b'0'..=b'9' => DOT_OR_DIGIT,
                b'=' | b'>' => EQUALS_OR_GREATER,
                b',' | b';' | b')' | b']' | b'}' => CLOSER,
                _ => 0,
            };
            byte += 1;
        }
        table
    };
    CLASSES[usize::from(byte)]
}
