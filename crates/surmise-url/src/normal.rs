//! Most URLs are HTTP ones in normal form already. One pass recognizes those, and nothing needs to be built.

use crate::Layout;
use crate::percent::{self, Escaped};

/// The layout of `text` if parsing would leave it as it is. `None` says nothing: the parser must decide.
pub fn recognize(text: &[u8]) -> Option<Layout> {
    let (rest, default_port) = match text {
        [b'h', b't', b't', b'p', b's', b':', b'/', b'/', rest @ ..] => (rest, 443),
        [b'h', b't', b't', b'p', b':', b'/', b'/', rest @ ..] => (rest, 80),
        _ => return None,
    };
    let host_start = text.len() - rest.len();
    let host_end = end_of_domain(text, host_start)?;
    let (port, path_start) = port_at(text, host_end)?;
    if port == Some(default_port) || text.get(path_start) != Some(&b'/') {
        return None;
    }
    let query_start = end_of_path(text, path_start)?;
    let fragment_start = end_of_part(text, query_start, b'?', &percent::SPECIAL_QUERY);
    if end_of_part(text, fragment_start, b'#', &percent::FRAGMENT) < text.len() {
        return None;
    }
    Some(Layout {
        scheme_end: (host_start - "://".len()) as u32,
        username_end: host_start as u32,
        host_start: host_start as u32,
        host_end: host_end as u32,
        path_start: path_start as u32,
        query_start: query_start as u32,
        fragment_start: fragment_start as u32,
        end: u32::try_from(text.len()).ok()?,
        port,
        has_host: true,
    })
}

/// A last label that starts with a letter cannot be part of an IP address.
fn end_of_domain(text: &[u8], start: usize) -> Option<usize> {
    let (mut end, mut last_label) = (start, start);
    while let Some(byte @ (b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')) = text.get(end).copied() {
        end += 1;
        if byte == b'.' {
            last_label = end;
        }
    }
    text.get(last_label)?.is_ascii_lowercase().then_some(end)
}

/// The port if there is one, and where it ends.
fn port_at(text: &[u8], start: usize) -> Option<(Option<u16>, usize)> {
    let digits = match &text[start..] {
        [b':', b'1'..=b'9', ..] => text[start + 1..].iter().take_while(|byte| byte.is_ascii_digit()),
        _ => return Some((None, start)),
    };
    let (mut port, mut end) = (0u16, start + 1);
    for digit in digits {
        port = port.checked_mul(10)?.checked_add((digit - b'0').into())?;
        end += 1;
    }
    Some((Some(port), end))
}

/// `None` if a segment may be dots.
fn end_of_path(text: &[u8], start: usize) -> Option<usize> {
    for index in start..text.len() {
        match text[index] {
            b'\\' => return None,
            b'.' | b'%' if text[index - 1] == b'/' => return None,
            byte if percent::PATH.has(byte) => return Some(index),
            _ => {}
        }
    }
    Some(text.len())
}

/// Where the part that starts with `delimiter` meets a byte that it would escape. One that is absent ends at `start`.
fn end_of_part(text: &[u8], start: usize, delimiter: u8, escaped: &Escaped) -> usize {
    if text.get(start) != Some(&delimiter) {
        return start;
    }
    let mut end = start + 1;
    while end < text.len() && !escaped.has(text[end]) {
        end += 1;
    }
    end
}

#[cfg(test)]
mod tests {
    use super::recognize;
    use crate::parse;

    #[test]
    fn the_parser_agrees_on_all_that_is_recognized() {
        let pieces =
            ["", "a", "A", "0x1", "7", ".", "/", "\\", ":", "80", "65536", "?", "#", "%2e", "'", "^", " ", "@", "é"];
        let mut recognized = 0;
        for start in ["http://", "https://a", "http://a.b/", "https://a:1/b?"] {
            for number in 0..pieces.len().pow(4) {
                let tail = (0..4).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]);
                let text: String = [start].into_iter().chain(tail).collect();
                if let Some(layout) = recognize(text.as_bytes()) {
                    let parsed = parse(&text, None).expect(&text);
                    assert_eq!((&parsed.text, parsed.layout), (&text, layout));
                    recognized += 1;
                }
            }
        }
        assert!(recognized > 50_000, "only {recognized} were recognized");
    }
}
