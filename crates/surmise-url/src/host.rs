//! Domains, IP addresses and opaque hosts.

use std::borrow::Cow;
use std::net::{Ipv4Addr, Ipv6Addr};

use crate::{Family, lower_case, percent};

/// Mapping a domain to ASCII can multiply its size many times over. No resolver takes even a hundredth of this.
const MAX_UNICODE_DOMAIN: usize = 1 << 15;

fn is_forbidden(byte: u8) -> bool {
    matches!(
        byte,
        0 | b'\t' | b'\n' | b'\r' | b' ' | b'#' | b'/' | b':' | b'<' | b'>' | b'?' | b'@' | b'['..=b'^' | b'|'
    )
}

fn fits_domain(byte: u8) -> bool {
    byte.is_ascii_graphic() && byte != b'%' && !is_forbidden(byte)
}

/// A host in normal form.
pub(crate) fn parse(text: &str, family: Family) -> Option<Cow<'_, str>> {
    if let Some(address) = text.strip_prefix('[') {
        return ipv6(address.strip_suffix(']')?).map(Cow::Owned);
    }
    if !family.is_special() {
        return (!text.bytes().any(is_forbidden)).then(|| percent::CONTROLS.encode(text));
    }
    let domain = if text.bytes().all(fits_domain) { lower_case(text) } else { to_ascii(text)?.into() };
    match &*domain {
        "" | "localhost" if family == Family::File => (!domain.is_empty() || text.is_empty()).then_some("".into()),
        "" => None,
        _ if ends_in_number(&domain) => ipv4(&domain).map(|address| address.to_string().into()),
        _ => Some(domain),
    }
}

fn to_ascii(text: &str) -> Option<String> {
    let mut bytes = percent::decode(text.as_bytes(), b'+');
    if bytes.is_ascii() {
        bytes.make_ascii_lowercase();
        return String::from_utf8(bytes).ok().filter(|domain| domain.bytes().all(fits_domain));
    }
    if bytes.len() > MAX_UNICODE_DOMAIN {
        return None;
    }
    idna::domain_to_ascii_cow(&bytes, idna::AsciiDenyList::URL).ok().map(Cow::into_owned)
}

/// The host, and what follows its colon. The colons of an IPv6 address do not count.
pub(crate) fn split_port(text: &str) -> (&str, Option<&str>) {
    let mut is_in_brackets = false;
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'[' => is_in_brackets = true,
            b']' => is_in_brackets = false,
            b':' if !is_in_brackets => return (&text[..index], Some(&text[index + 1..])),
            _ => {}
        }
    }
    (text, None)
}

fn ipv6(text: &str) -> Option<String> {
    let address: Ipv6Addr = text.parse().ok()?;
    Some(match address.segments() {
        // The standard library would write the end of such an address in decimal.
        [0, 0, 0, 0, 0, 0xffff, high, low] => format!("[::ffff:{high:x}:{low:x}]"),
        _ => format!("[{address}]"),
    })
}

fn labels(domain: &str) -> std::str::Split<'_, char> {
    domain.strip_suffix('.').unwrap_or(domain).split('.')
}

fn ends_in_number(domain: &str) -> bool {
    let last = labels(domain).next_back().unwrap_or_default();
    match last.strip_prefix("0x") {
        Some(digits) => digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit()),
    }
}

fn number(label: &str) -> Option<u32> {
    let (digits, radix) = match label.as_bytes() {
        [] => return None,
        [b'0', b'x', ..] => (&label[2..], 16),
        [b'0', ..] => (label, 8),
        _ => (label, 10),
    };
    digits.chars().try_fold(0u32, |value, digit| value.checked_mul(radix)?.checked_add(digit.to_digit(radix)?))
}

/// Up to four numbers, of which the last fills the bytes that are left.
fn ipv4(domain: &str) -> Option<Ipv4Addr> {
    let mut labels = labels(domain);
    let last = number(labels.next_back()?)?;
    let (mut address, mut bits_left) = (0, 32u32);
    for label in labels {
        bits_left = bits_left.checked_sub(8).filter(|&bits| bits > 0)?;
        address |= u32::from(u8::try_from(number(label)?).ok()?) << bits_left;
    }
    (u64::from(last) >> bits_left == 0).then(|| Ipv4Addr::from(address | last))
}
