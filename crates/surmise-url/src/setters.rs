//! Changing one part of a URL. No value can reach into another part.

use crate::percent::{self, Escaped};
use crate::{Family, Href, Layout, Part, Url, host, lower_case, parse, parser, path, split_off, without_line_breaks};

/// The URL with a new `value` for `part`, or `None` if the part cannot take that.
pub fn change(text: &str, layout: &Layout, part: Part, value: &str) -> Option<Href> {
    let cleaned = without_line_breaks(value);
    let mut url = layout.split(text);
    let family = url.family();
    let takes_credentials = family != Family::File && url.host.as_ref().is_some_and(|host| !host.is_empty());
    match part {
        Part::Href => return parse(value, None),
        Part::Protocol => url.change_scheme(split_off(&cleaned, ':').0)?,
        Part::Username | Part::Password | Part::Port if !takes_credentials => return None,
        Part::Username => url.username = percent::CREDENTIALS.encode(value),
        Part::Password => url.password = percent::CREDENTIALS.encode(value),
        Part::Port if value.is_empty() => url.port = None,
        Part::Port => url.set_port(Some(leading_port(&cleaned)?)),
        Part::Host | Part::Hostname | Part::Pathname if url.has_opaque_path() => return None,
        Part::Host | Part::Hostname => url.change_host(&cleaned, part == Part::Host)?,
        Part::Pathname if cleaned.is_empty() && url.host.is_none() => url.path = "/".into(),
        Part::Pathname => url.path = path::absolute(&cleaned, family),
        Part::Search if value.is_empty() => url.query = None,
        Part::Search => {
            url.query = Some(Escaped::in_query(family).encode(&cleaned[usize::from(value.starts_with('?'))..]))
        }
        Part::Hash if value.is_empty() => url.fragment = None,
        Part::Hash => url.fragment = Some(percent::FRAGMENT.encode(&cleaned[usize::from(value.starts_with('#'))..])),
    }
    Some(url.join())
}

fn leading_port(text: &str) -> Option<u16> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

impl<'a> Url<'a> {
    fn change_scheme(&mut self, text: &'a str) -> Option<()> {
        let scheme = lower_case(text);
        let (old, new) = (self.family(), Family::of(&scheme));
        let would_lose_parts = new == Family::File && (self.has_credentials() || self.port.is_some());
        let would_lack_host = old == Family::File && self.host.as_deref() == Some("");
        if !parser::is_scheme(text) || old.is_special() != new.is_special() || would_lose_parts || would_lack_host {
            return None;
        }
        self.scheme = scheme;
        self.set_port(self.port);
        Some(())
    }

    fn change_host(&mut self, text: &'a str, takes_port: bool) -> Option<()> {
        let family = self.family();
        let (place, _) = family.split_at_slash(text.split(['?', '#']).next()?);
        let (host, port) = if family == Family::File { (place, None) } else { host::split_port(place) };
        let needs_host = port.is_some() || self.port.is_some() || self.has_credentials();
        if port.is_some() && !takes_port || host.is_empty() && needs_host {
            return None;
        }
        self.host = Some(host::parse(host, family)?);
        // A bad port leaves the old one, and does not undo the change of host.
        if let Some(port) = port.and_then(leading_port) {
            self.set_port(Some(port));
        }
        Some(())
    }
}
