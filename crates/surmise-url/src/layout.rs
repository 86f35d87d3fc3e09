//! The text of a URL, and where its parts lie in it.
//!
//! ```text
//! https://user:secret@example.com:8080/a/b?query#fragment
//!      |      |       |          |    |   |     fragment_start
//!      |      |       |          |    |   query_start
//!      |      |       |          |    path_start
//!      |      |       host_start host_end
//!      |      username_end
//!      scheme_end
//! ```

use std::fmt::Write;
use std::ops::Range;

use crate::{Family, Url, parse};

/// The attributes of `URL` that are slices of its text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Part {
    Href,
    Protocol,
    Username,
    Password,
    Host,
    Hostname,
    Port,
    Pathname,
    Search,
    Hash,
}

impl Part {
    pub const ALL: [Part; 10] = {
        use Part::*;
        [Href, Protocol, Username, Password, Host, Hostname, Port, Pathname, Search, Hash]
    };
}

/// A part that is absent starts where the next one does.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Layout {
    pub(crate) scheme_end: u32,
    pub(crate) username_end: u32,
    pub(crate) host_start: u32,
    pub(crate) host_end: u32,
    pub(crate) path_start: u32,
    pub(crate) query_start: u32,
    pub(crate) fragment_start: u32,
    pub(crate) end: u32,
    pub(crate) port: Option<u16>,
    pub(crate) has_host: bool,
}

/// A URL in normal form.
pub struct Href {
    pub text: String,
    pub layout: Layout,
}

impl Layout {
    pub fn range(&self, part: Part) -> Range<usize> {
        // A delimiter with nothing after it reads as no part at all.
        let unless_bare = |range: Range<u32>| if range.len() > 1 { range } else { 0..0 };
        let range = match part {
            Part::Href => 0..self.end,
            Part::Protocol => 0..self.scheme_end + 1,
            Part::Pathname => self.path_start..self.query_start,
            Part::Search => unless_bare(self.query_start..self.fragment_start),
            Part::Hash => unless_bare(self.fragment_start..self.end),
            _ if !self.has_host => 0..0,
            Part::Username => self.scheme_end + 3..self.username_end,
            Part::Password if self.host_start > self.username_end + 1 => self.username_end + 1..self.host_start - 1,
            Part::Host => self.host_start..self.path_start,
            Part::Hostname => self.host_start..self.host_end,
            Part::Port if self.port.is_some() => self.host_end + 1..self.path_start,
            Part::Password | Part::Port => 0..0,
        };
        range.start as usize..range.end as usize
    }

    /// `None` for an opaque origin.
    pub fn origin(&self, text: &str) -> Option<String> {
        let scheme = &text[..self.scheme_end as usize];
        if scheme == "blob" {
            let inner = parse(&text[self.range(Part::Pathname)], None)?;
            let is_http = inner.text.starts_with("http:") || inner.text.starts_with("https:");
            return if is_http { inner.layout.origin(&inner.text) } else { None };
        }
        matches!(Family::of(scheme), Family::Network(_))
            .then(|| [scheme, "://", &text[self.range(Part::Host)]].concat())
    }

    pub(crate) fn split<'a>(&self, text: &'a str) -> Url<'a> {
        let part = |part| text[self.range(part)].into();
        let delimited = |start: u32, end: u32| (start < end).then(|| text[start as usize + 1..end as usize].into());
        Url {
            scheme: text[..self.scheme_end as usize].into(),
            username: part(Part::Username),
            password: part(Part::Password),
            host: self.has_host.then(|| part(Part::Hostname)),
            port: self.port,
            path: part(Part::Pathname),
            query: delimited(self.query_start, self.fragment_start),
            fragment: delimited(self.fragment_start, self.end),
        }
    }
}

impl Url<'_> {
    pub(crate) fn join(&self) -> Href {
        const DELIMITERS: usize = "://:@:65535?#".len();
        let optional = [&self.host, &self.query, &self.fragment].into_iter().flatten();
        let parts = [&self.scheme, &self.username, &self.password, &self.path].into_iter().chain(optional);
        let mut text = String::with_capacity(parts.map(|part| part.len()).sum::<usize>() + DELIMITERS);
        let mut layout = Layout { port: self.port, has_host: self.host.is_some(), ..Layout::default() };

        text += &self.scheme;
        layout.scheme_end = text.len() as u32;
        text.push(':');
        if let Some(host) = &self.host {
            text += "//";
            text += &self.username;
            layout.username_end = text.len() as u32;
            if !self.password.is_empty() {
                text.push(':');
                text += &self.password;
            }
            if self.has_credentials() {
                text.push('@');
            }
            layout.host_start = text.len() as u32;
            text += host;
            layout.host_end = text.len() as u32;
            if let Some(port) = self.port {
                _ = write!(text, ":{port}");
            }
        } else if self.path.starts_with("//") {
            // Otherwise the path would read as a host.
            text += "/.";
        }
        layout.path_start = text.len() as u32;
        text += &self.path;
        layout.query_start = text.len() as u32;
        if let Some(query) = &self.query {
            text.push('?');
            text += query;
        }
        layout.fragment_start = text.len() as u32;
        if let Some(fragment) = &self.fragment {
            text.push('#');
            text += fragment;
        }
        layout.end = text.len() as u32;
        Href { text, layout }
    }
}
