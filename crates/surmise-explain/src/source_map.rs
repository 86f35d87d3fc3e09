//! Source maps of version 3: <https://tc39.es/ecma426/>.

use serde_json::Value;

use crate::ReadMap;

/// All counted from zero.
struct Mapping {
    generated: (u32, u32),
    /// A source, a line and a column; `None` for code that has no origin.
    original: Option<(usize, u32, u32)>,
}

pub struct SourceMap {
    /// Names, and texts where the map has them.
    pub sources: Vec<(String, Option<String>)>,
    mappings: Vec<Mapping>,
}

fn sextet(byte: u8) -> Result<u8, String> {
    match byte {
        b'A'..=b'Z' => Ok(byte - b'A'),
        b'a'..=b'z' => Ok(byte - b'a' + 26),
        b'0'..=b'9' => Ok(byte - b'0' + 52),
        b'+' => Ok(62),
        b'/' => Ok(63),
        _ => Err(format!("'{}' is no base64 digit", byte.escape_ascii())),
    }
}

fn decode_base64(text: &str) -> Result<String, String> {
    let (mut bytes, mut bits, mut count) = (Vec::new(), 0u32, 0);
    for byte in text.trim_end_matches('=').bytes() {
        (bits, count) = (bits << 6 | u32::from(sextet(byte)?), count + 6);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    String::from_utf8(bytes).map_err(|error| error.to_string())
}

/// Adds a segment's numbers to `state`, and says how many there were.
fn advance(segment: &str, state: &mut [u32; 5]) -> Result<usize, String> {
    let bad = || "a mapping is malformed".to_owned();
    let (mut count, mut value, mut shift) = (0, 0i64, 0);
    for byte in segment.bytes() {
        let digit = sextet(byte)?;
        if shift > 30 {
            return Err(bad());
        }
        (value, shift) = (value | i64::from(digit & 31) << shift, shift + 5);
        if digit & 32 == 0 {
            let field = state.get_mut(count).ok_or_else(bad)?;
            let delta = if value & 1 == 1 { -(value >> 1) } else { value >> 1 };
            *field = u32::try_from(i64::from(*field) + delta).map_err(|_| bad())?;
            (count, value, shift) = (count + 1, 0, 0);
        }
    }
    if shift == 0 && matches!(count, 1 | 4 | 5) { Ok(count) } else { Err(bad()) }
}

/// `reference` as seen from the folder of `file`.
fn beside(file: &str, reference: &str) -> String {
    if reference.starts_with('/') || reference.contains("://") {
        return reference.to_owned();
    }
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    for part in reference.split('/').filter(|&part| part != ".") {
        if part == ".." && parts.last().is_some_and(|last| !matches!(*last, "" | "." | "..")) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

impl SourceMap {
    /// The map that a comment at the end of `text` names.
    pub fn of(file: &str, text: &str, read: ReadMap) -> Result<Option<SourceMap>, String> {
        let mut comments = text.lines().rev().map(str::trim).take_while(|it| it.is_empty() || it.starts_with("//"));
        let Some(url) = comments.find_map(|line| line.strip_prefix("//# sourceMappingURL=")) else { return Ok(None) };
        let map = match url.strip_prefix("data:") {
            Some(data) => {
                let (_, digits) = data.split_once(";base64,").ok_or("its data URL is not in base64")?;
                SourceMap::parse(file, &decode_base64(digits)?)
            }
            None => {
                let path = beside(file, url);
                SourceMap::parse(&path, &read(&path).map_err(|error| format!("cannot read {path}: {error}"))?)
            }
        };
        map.map(Some)
    }

    fn parse(path: &str, text: &str) -> Result<SourceMap, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        let (Some(names), Some(encoded)) = (json["sources"].as_array(), json["mappings"].as_str()) else {
            return Err("it lacks \"sources\" or \"mappings\"".into());
        };
        let root = json["sourceRoot"].as_str().filter(|root| !root.is_empty());
        let root = root.map_or(String::new(), |root| format!("{}/", root.trim_end_matches('/')));
        let source = |(index, name): (usize, &Value)| {
            let name = beside(path, &format!("{root}{}", name.as_str().unwrap_or("<unnamed>")));
            (name, json["sourcesContent"][index].as_str().map(str::to_owned))
        };
        let (mut mappings, mut state) = (Vec::new(), [0; 5]);
        for (line, segments) in (0..).zip(encoded.split(';')) {
            state[0] = 0;
            for segment in segments.split(',').filter(|segment| !segment.is_empty()) {
                let original = (advance(segment, &mut state)? > 1).then_some((state[1] as usize, state[2], state[3]));
                if original.is_some_and(|(source, ..)| source >= names.len()) {
                    return Err("a mapping names a source that is not listed".into());
                }
                mappings.push(Mapping { generated: (line, state[0]), original });
            }
        }
        mappings.sort_by_key(|mapping| mapping.generated);
        Ok(SourceMap { sources: names.iter().enumerate().map(source).collect(), mappings })
    }

    /// Lines and columns count from one.
    pub fn original(&self, line: u32, column: u32) -> Option<(&str, u32, u32)> {
        let at = (line.checked_sub(1)?, column.checked_sub(1)?);
        let before = self.mappings[..self.mappings.partition_point(|mapping| mapping.generated <= at)].last();
        let (source, line, column) = before.filter(|mapping| mapping.generated.0 == at.0)?.original?;
        Some((&self.sources[source].0, line.saturating_add(1), column.saturating_add(1)))
    }
}
