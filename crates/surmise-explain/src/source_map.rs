//! Source maps of version 3: <https://tc39.es/ecma426/>.

use oxc_sourcemap::Token;

use crate::ReadMap;

pub struct SourceMap {
    /// Names, and texts where the map has them.
    pub sources: Vec<(String, Option<String>)>,
    /// In the order of their generated positions.
    tokens: Vec<Token>,
}

fn generated(token: &Token) -> (u32, u32) {
    (token.get_dst_line(), token.get_dst_col())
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
                let bytes = base64_simd::forgiving_decode_to_vec(digits.as_bytes());
                let bytes = bytes.map_err(|_| "its data URL is not in base64")?;
                SourceMap::parse(file, &String::from_utf8_lossy(&bytes))
            }
            None => {
                let path = beside(file, url);
                SourceMap::parse(&path, &read(&path).map_err(|error| format!("cannot read {path}: {error}"))?)
            }
        };
        map.map(Some)
    }

    fn parse(path: &str, text: &str) -> Result<SourceMap, String> {
        let map = oxc_sourcemap::SourceMap::from_json_string(text);
        let map = map.map_err(|error| format!("it is no source map: {error}"))?;
        let root = map.get_source_root().filter(|root| !root.is_empty());
        let root = root.map_or(String::new(), |root| format!("{}/", root.trim_end_matches('/')));
        let source =
            |(id, name)| (beside(path, &format!("{root}{name}")), map.get_source_content(id).map(str::to_owned));
        let mut tokens: Vec<_> = map.get_tokens().collect();
        tokens.sort_by_key(generated);
        Ok(SourceMap { sources: (0..).zip(map.get_sources()).map(source).collect(), tokens })
    }

    /// Lines and columns count from one.
    pub fn original(&self, line: u32, column: u32) -> Option<(&str, u32, u32)> {
        let at = (line.checked_sub(1)?, column.checked_sub(1)?);
        let before = self.tokens[..self.tokens.partition_point(|token| generated(token) <= at)].last();
        let token = before.filter(|token| token.get_dst_line() == at.0)?;
        let (name, _) = self.sources.get(token.get_source_id()? as usize)?;
        Some((name, token.get_src_line().saturating_add(1), token.get_src_col().saturating_add(1)))
    }
}
