//! From text to a URL. The first `#` and the first `?` always end what is before them, so they are split off first.

use std::borrow::Cow;

use crate::percent::{self, Escaped};
use crate::{Family, Href, Url, host, lower_case, path, split_off, without_line_breaks};

/// `None` if `input` is no URL, alone or relative to `base`.
pub fn parse(input: &str, base: Option<&Href>) -> Option<Href> {
    let base = base.map(|base| base.layout.split(&base.text));
    let input = without_line_breaks(input.trim_matches(|character| character <= ' '));
    let (rest, fragment) = split_off(&input, '#');
    let (rest, query) = split_off(rest, '?');
    let mut url = match (split_scheme(rest), &base) {
        (Some((scheme, rest)), base) => with_scheme(scheme, rest, base.as_ref())?,
        (None, None) => return None,
        (None, Some(base)) if base.has_opaque_path() && !input.starts_with('#') => return None,
        (None, Some(base)) if base.family() == Family::File => file(rest, Some(base))?,
        (None, Some(base)) => relative(rest, base)?,
    };
    // Only a query or a fragment can have kept this space, and it must not be lost along with them.
    if let Some(path) = url.path.strip_suffix(' ') {
        url.path = [path, "%20"].concat().into();
    }
    if let Some(query) = query {
        url.query = Some(Escaped::in_query(url.family()).encode(query));
    }
    url.fragment = fragment.map(|fragment| percent::FRAGMENT.encode(fragment));
    Some(url.join())
}

pub(crate) fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
}

fn split_scheme(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let (scheme, rest) = text.split_once(':')?;
    is_scheme(scheme).then(|| (lower_case(scheme), rest))
}

fn with_scheme<'a>(scheme: Cow<'a, str>, text: &'a str, base: Option<&'a Url>) -> Option<Url<'a>> {
    match (Family::of(&scheme), base.filter(|base| base.scheme == scheme)) {
        (Family::File, base) => file(text, base),
        (Family::Network(_), Some(base)) => relative(text, base),
        (Family::Network(_), None) => with_authority(scheme, text),
        (Family::Other, _) => match text.as_bytes() {
            [b'/', b'/', ..] => with_authority(scheme, &text[2..]),
            [b'/', ..] => Some(Url { scheme, path: path::absolute(text, Family::Other), ..Url::default() }),
            _ => Some(Url { scheme, path: percent::CONTROLS.encode(text), ..Url::default() }),
        },
    }
}

/// `text` starts with the credentials or the host.
fn with_authority<'a>(scheme: Cow<'a, str>, text: &'a str) -> Option<Url<'a>> {
    let family = Family::of(&scheme);
    let text = if family.is_special() { text.trim_start_matches(['/', '\\']) } else { text };
    let (authority, path) = family.split_at_slash(text);
    let (credentials, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (username, password) = split_off(credentials, ':');
    let (host, port) = host::split_port(place);
    if host.is_empty() && !authority.is_empty() {
        return None;
    }
    let mut url = Url {
        scheme,
        username: percent::CREDENTIALS.encode(username),
        password: percent::CREDENTIALS.encode(password.unwrap_or_default()),
        host: Some(host::parse(host, family)?),
        path: path::absolute(path, family),
        ..Url::default()
    };
    if let Some(digits) = port.filter(|digits| !digits.is_empty()) {
        url.set_port(Some(digits.parse().ok().filter(|_| !digits.starts_with('+'))?));
    }
    Some(url)
}

/// The URL that an empty reference gives.
fn same_as<'a>(base: &'a Url) -> Url<'a> {
    Url {
        scheme: Cow::Borrowed(&base.scheme),
        username: Cow::Borrowed(&base.username),
        password: Cow::Borrowed(&base.password),
        host: base.host.as_deref().map(Cow::Borrowed),
        port: base.port,
        path: Cow::Borrowed(&base.path),
        query: base.query.as_deref().map(Cow::Borrowed),
        fragment: None,
    }
}

fn relative<'a>(text: &'a str, base: &'a Url) -> Option<Url<'a>> {
    let family = base.family();
    let path = match family.strip_slash(text).map(|rest| family.strip_slash(rest)) {
        Some(Some(authority)) => return with_authority(Cow::Borrowed(&base.scheme), authority),
        Some(None) => path::absolute(text, family),
        None if text.is_empty() => return Some(same_as(base)),
        None => path::resolve(path::parent(&base.path, family), text, family).into(),
    };
    Some(Url { path, query: None, ..same_as(base) })
}

fn file<'a>(text: &'a str, base: Option<&'a Url>) -> Option<Url<'a>> {
    let family = Family::File;
    let base_host = Cow::Borrowed(base.and_then(|base| base.host.as_deref()).unwrap_or_default());
    let base_path = base.map_or("", |base| &base.path);
    let rooted = family.strip_slash(text);
    let (host, directory, segments) = match (rooted, rooted.and_then(|rest| family.strip_slash(rest)), base) {
        (_, Some(rest), _) if path::starts_with_drive(rest) => ("".into(), "", rest),
        (_, Some(rest), _) => {
            let (host, path) = family.split_at_slash(rest);
            (host::parse(host, family)?, "", path.get(1..).unwrap_or_default())
        }
        (Some(rest), ..) if path::starts_with_drive(rest) => (base_host, "", rest),
        (Some(rest), ..) => (base_host, path::drive_of(base_path), rest),
        (None, _, Some(base)) if text.is_empty() => return Some(same_as(base)),
        (None, ..) if path::starts_with_drive(text) => (base_host, "", text),
        (None, ..) => (base_host, path::parent(base_path, family), text),
    };
    let path = path::resolve(directory, segments, family).into();
    Some(Url { scheme: "file".into(), host: Some(host), path, ..Url::default() })
}
