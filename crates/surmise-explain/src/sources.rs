//! From a position in the code that ran to a place in the text that its author wrote.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use surmise_remarks::Position;

use crate::ReadMap;
use crate::source_map::SourceMap;

/// How many characters of a line are shown, and how many of them at most lead up to the column.
const EXCERPT: (usize, usize) = (140, 100);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
    /// The line, or the part of a long one around the column. Empty if the text is not known.
    pub excerpt: String,
    /// What happens there.
    pub label: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

pub struct Text {
    text: String,
    lines: Vec<Range<usize>>,
}

impl Text {
    fn new(text: String) -> Text {
        let (mut lines, mut start) = (Vec::new(), 0);
        // 0xE2 begins both of the other line terminators.
        let ends = memchr::memchr3_iter(b'\n', b'\r', 0xE2, text.as_bytes()).filter_map(|at| {
            ["\n", "\r", "\u{2028}", "\u{2029}"]
                .into_iter()
                .find(|end| text[at..].starts_with(end))
                .map(|end| (at, end))
        });
        for (at, end) in ends {
            if !(end == "\n" && text[..at].ends_with('\r')) {
                lines.push(start..at);
            }
            start = at + end.len();
        }
        lines.push(start..text.len());
        Text { text, lines }
    }

    pub fn line_count(&self) -> u32 {
        self.lines.len() as u32
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        Some(&self.text[self.lines.get((number as usize).checked_sub(1)?)?.clone()])
    }
}

/// The part of `line` around a column.
pub fn excerpt(line: &str, column: u32) -> String {
    let skipped = if line.len() > EXCERPT.0 { (column as usize).saturating_sub(EXCERPT.1) } else { 0 };
    let mut rest = line.chars().skip(skipped);
    let mut shown = String::from(if skipped > 0 { "…" } else { "" });
    shown.extend(rest.by_ref().take(EXCERPT.0));
    shown.extend(rest.next().map(|_| '…'));
    shown
}

/// A map may name any file, and the report quotes what it names.
fn is_code(path: &str) -> bool {
    const EXTENSIONS: [&str; 11] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "coffee", "svelte", "vue"];
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

impl SourceMap {
    /// The text of one of its sources, which is read if the map does not hold it.
    pub fn text_of(&mut self, name: &str, read: ReadMap) -> Option<&str> {
        let (_, text) = self.sources.iter_mut().find(|(own, _)| own == name)?;
        if text.is_none() && is_code(name) {
            *text = read(name).ok();
        }
        text.as_deref()
    }
}

#[derive(Default)]
pub struct Sources {
    pub texts: HashMap<String, Text>,
    maps: HashMap<Arc<str>, SourceMap>,
    pub warnings: Vec<String>,
}

impl Sources {
    pub fn new(files: Vec<(Arc<str>, String)>, read: ReadMap) -> Sources {
        let mut sources = Sources::default();
        for (name, text) in files {
            match SourceMap::of(&name, &text, read) {
                Ok(Some(mut map)) => {
                    for (original, text) in &mut map.sources {
                        let text = text.take().or_else(|| is_code(original).then(|| read(original).ok())?);
                        sources.texts.extend(text.map(|text| (original.clone(), Text::new(text))));
                    }
                    sources.maps.insert(name.clone(), map);
                }
                Ok(None) => {}
                Err(problem) => sources.warnings.push(format!("the source map of {name} is not used: {problem}")),
            }
            sources.texts.entry(name.to_string()).or_insert_with(|| Text::new(text));
        }
        sources
    }

    /// The file, line and column to show.
    pub fn locate<'a>(&'a self, position: &'a Position) -> (&'a str, u32, u32) {
        let mapped = self.maps.get(&position.file).and_then(|map| map.original(position.line, position.column));
        mapped.unwrap_or((&position.file, position.line, position.column))
    }

    pub fn place(&self, position: &Position, label: impl Into<String>) -> Place {
        let (file, line, column) = self.locate(position);
        let text = self.texts.get(file).and_then(|text| text.line(line)).unwrap_or_default();
        let (function, excerpt) = (position.function.to_string(), excerpt(text, column).trim().to_owned());
        Place { file: file.to_owned(), line, column, function, excerpt, label: label.into() }
    }
}
