//! `file:` URLs, to and from paths.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'}');

pub fn from_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let root = if path.starts_with('/') { "" } else { "/" };
    format!("file://{root}{}", percent_encode(path.as_bytes(), ESCAPED))
}

/// The scheme of a URL, in lower case. A single letter is a drive.
pub fn scheme(specifier: &str) -> Option<String> {
    let (scheme, _) = specifier.split_once(':')?;
    let is_valid = scheme.len() > 1
        && scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it));
    is_valid.then(|| scheme.to_ascii_lowercase())
}

/// The path that a `file:` URL or a relative one spells, and its query and fragment.
pub fn to_path(url: &str) -> Result<(PathBuf, &str), &'static str> {
    let (mut path, suffix) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    if let Some(scheme) = scheme(path) {
        path = &path[scheme.len() + 1..];
    }
    if let Some(authority) = path.strip_prefix("//") {
        let (host, rest) = authority.split_at(authority.find('/').unwrap_or(authority.len()));
        if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
            return Err("the host of a file URL must be empty or 'localhost'");
        }
        path = rest;
    }
    if cfg!(windows) && matches!(path.as_bytes(), [b'/', _, b':', ..]) {
        path = &path[1..];
    }
    if ["%2F", "%5C"].iter().any(|separator| path.to_ascii_uppercase().contains(separator)) {
        return Err("a file URL must not have an escaped separator");
    }
    Ok((percent_decode_str(path).decode_utf8_lossy().replace('\\', "/").into(), suffix))
}
