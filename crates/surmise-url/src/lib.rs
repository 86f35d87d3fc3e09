//! URLs, as <https://url.spec.whatwg.org/> has them. Internal to Surmise, with no stable API.
//!
//! A URL at rest is its text and a [`Layout`], so reading a part is taking a slice. While it is parsed or changed it is
//! a `Url`, whose parts borrow from the input wherever that is already in normal form.

#![forbid(unsafe_code)]

mod host;
mod layout;
mod normal;
mod parser;
mod path;
mod percent;
mod setters;

use std::borrow::Cow;

pub use layout::{Href, Layout, Part};
pub use normal::recognize;
pub use parser::parse;
pub use percent::{decode_form, encode_form, escaped_length};
pub use setters::change;

/// Every part is ASCII, and has no delimiter.
#[derive(Default)]
struct Url<'a> {
    scheme: Cow<'a, str>,
    username: Cow<'a, str>,
    password: Cow<'a, str>,
    host: Option<Cow<'a, str>>,
    port: Option<u16>,
    /// Each segment with a slash before it, or an opaque path.
    path: Cow<'a, str>,
    query: Option<Cow<'a, str>>,
    fragment: Option<Cow<'a, str>>,
}

/// What a scheme means for the syntax of the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    File,
    /// With its default port.
    Network(u16),
    Other,
}

impl Family {
    fn of(scheme: &str) -> Family {
        match scheme {
            "https" | "wss" => Family::Network(443),
            "http" | "ws" => Family::Network(80),
            "ftp" => Family::Network(21),
            "file" => Family::File,
            _ => Family::Other,
        }
    }

    fn is_special(self) -> bool {
        self != Family::Other
    }

    fn is_slash(self, byte: u8) -> bool {
        byte == b'/' || byte == b'\\' && self.is_special()
    }

    fn strip_slash(self, text: &str) -> Option<&str> {
        self.is_slash(*text.as_bytes().first()?).then(|| &text[1..])
    }

    /// The text before the first slash, and the rest.
    fn split_at_slash(self, text: &str) -> (&str, &str) {
        text.split_at(text.bytes().position(|byte| self.is_slash(byte)).unwrap_or(text.len()))
    }
}

impl Url<'_> {
    fn family(&self) -> Family {
        Family::of(&self.scheme)
    }

    fn has_opaque_path(&self) -> bool {
        self.host.is_none() && !self.path.starts_with('/')
    }

    fn has_credentials(&self) -> bool {
        !self.username.is_empty() || !self.password.is_empty()
    }

    fn set_port(&mut self, port: Option<u16>) {
        self.port = port.filter(|&port| self.family() != Family::Network(port));
    }
}

fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

/// The text before the first `delimiter`, and what follows that if there is one.
fn split_off(text: &str, delimiter: char) -> (&str, Option<&str>) {
    text.split_once(delimiter).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn without_line_breaks(text: &str) -> Cow<'_, str> {
    let has_controls = text.bytes().min().is_some_and(|least| least < b' ');
    if has_controls { text.replace(['\t', '\n', '\r'], "").into() } else { text.into() }
}
