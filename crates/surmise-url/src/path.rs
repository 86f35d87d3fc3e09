//! Paths: dot segments, and the drive letters of `file:` URLs.

use std::borrow::Cow;

use crate::{Family, percent};

pub(crate) fn is_drive(segment: &str) -> bool {
    matches!(segment.as_bytes(), [letter, b':' | b'|'] if letter.is_ascii_alphabetic())
}

pub(crate) fn starts_with_drive(segments: &str) -> bool {
    is_drive(Family::File.split_at_slash(segments).0)
}

/// The first segment of a path with its slash, if that is a drive, and otherwise nothing.
pub(crate) fn drive_of(path: &str) -> &str {
    if path.strip_prefix('/').is_some_and(starts_with_drive) { &path[..3] } else { "" }
}

/// Without its last segment. A drive stays.
pub(crate) fn parent(path: &str, family: Family) -> &str {
    if family == Family::File && drive_of(path) == path { path } else { &path[..path.rfind('/').unwrap_or(0)] }
}

/// The path that `text` gives from the root. Its first slash may be missing.
pub(crate) fn absolute(text: &str, family: Family) -> Cow<'_, str> {
    if text.is_empty() && !family.is_special() || family != Family::File && is_normal(text) {
        return text.into();
    }
    resolve("", family.strip_slash(text).unwrap_or(text), family).into()
}

/// A quick test, which refuses some paths that are in normal form too.
fn is_normal(text: &str) -> bool {
    let may_start_dots = |pair: &[u8]| pair[0] == b'/' && matches!(pair[1], b'.' | b'%');
    text.starts_with('/')
        && !text.bytes().any(|byte| percent::PATH.has(byte) || byte == b'\\')
        && !text.as_bytes().windows(2).any(may_start_dots)
}

/// How many dots a segment is, if it has nothing else and no more than two.
fn dots(segment: &str) -> Option<u8> {
    let is_among = |forms: &[&str]| forms.iter().any(|form| segment.eq_ignore_ascii_case(form));
    if is_among(&[".", "%2e"]) { Some(1) } else { is_among(&["..", ".%2e", "%2e.", "%2e%2e"]).then_some(2) }
}

/// The path that `segments` lead to from `directory`.
pub(crate) fn resolve(directory: &str, segments: &str, family: Family) -> String {
    let mut path = String::with_capacity(directory.len() + 1 + segments.len());
    path += directory;
    let mut remaining = Some(segments);
    while let Some(segments) = remaining {
        let (segment, rest) = family.split_at_slash(segments);
        remaining = rest.get(1..);
        match dots(segment) {
            Some(count) => {
                if count == 2 {
                    path.truncate(parent(&path, family).len());
                }
                if remaining.is_none() {
                    path.push('/');
                }
            }
            None if family == Family::File && path.is_empty() && is_drive(segment) => {
                path.extend(["/", &segment[..1], ":"]);
            }
            None => {
                path.push('/');
                percent::PATH.append(&mut path, segment);
            }
        }
    }
    path
}
