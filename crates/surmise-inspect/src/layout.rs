//! Whether an object's entries go on one line, in columns, or on a line each.

use unicode_width::UnicodeWidthStr;

use super::Printer;

pub(super) const LINE: usize = 80;
/// An object with this many levels of objects inside it is never on one line.
const COMPACT_LEVELS: usize = 3;
/// A list with more entries than this may be set in columns.
const SHORT_LIST: usize = 6;
const MAX_COLUMNS: usize = 12;
/// The room that ", " takes.
const GAP: usize = 2;

/// An object's text, before it is laid out.
#[derive(Default)]
pub(super) struct Parts {
    /// What stands for the object itself, such as `[Function: f]`.
    pub base: String,
    /// The class, such as `Map(2) `.
    pub prefix: String,
    pub is_list: bool,
    pub entries: Vec<String>,
    /// Whether the list holds numbers alone, which line up on the right.
    pub is_numeric: bool,
    /// Whether the list was cut short, so that its last entry is a count.
    pub is_cut: bool,
}

/// The columns that a terminal takes to show `text`, which may have colour codes.
pub fn width(text: &str) -> usize {
    let mut pieces = text.split('\x1b');
    let first = pieces.next().unwrap_or_default();
    let visible = pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest));
    visible.chain([first]).map(str::width).sum()
}

impl Printer<'_> {
    pub(super) fn lay_out(&self, parts: Parts) -> String {
        let (open, close) = if parts.is_list { ('[', ']') } else { ('{', '}') };
        let head = format!("{}{}{}{open}", parts.base, if parts.base.is_empty() { "" } else { " " }, parts.prefix);
        if parts.entries.is_empty() {
            return if parts.base.is_empty() { format!("{head}{close}") } else { parts.base };
        }
        let rows = (parts.is_list && !self.style.single_line).then(|| self.rows(&parts)).flatten();
        let used = parts.entries.iter().map(|entry| width(entry) + GAP).sum::<usize>() + self.indent + width(&head);
        let is_compact = self.latest_depth < self.open.len() + COMPACT_LEVELS;
        let fits = is_compact && used + 10 - usize::from(!parts.base.is_empty()) <= LINE;
        let has_breaks = parts.entries.iter().chain([&head]).any(|entry| entry.contains('\n'));
        if rows.is_none() && (fits || self.style.single_line) && !has_breaks {
            return format!("{head} {} {close}", parts.entries.join(", "));
        }
        let indent = " ".repeat(self.indent);
        format!("{head}\n{indent}  {}\n{indent}{close}", rows.unwrap_or(parts.entries).join(&format!(",\n{indent}  ")))
    }

    /// A long list of short, similar entries, as a grid that looks about square.
    fn rows(&self, parts: &Parts) -> Option<Vec<String>> {
        let count = parts.entries.len();
        let (cells, rest) = parts.entries.split_at(count - usize::from(parts.is_cut));
        let widths: Vec<_> = cells.iter().map(|cell| width(cell)).collect();
        let (widest, total) = (widths.iter().max()? + GAP, widths.iter().sum::<usize>() + GAP * cells.len());
        let are_similar = total > 5 * widest || widest <= 6 + GAP;
        if count <= SHORT_LIST
            || 3 * widest + self.indent >= LINE
            || !are_similar
            || cells.iter().any(|it| it.contains('\n'))
        {
            return None;
        }
        // A character is about two and a half times as high as it is wide.
        let spread = (widest as f64 - total as f64 / count as f64).sqrt();
        let typical = (widest as f64 - 3.0 - spread).max(1.0);
        let square = ((2.5 * typical * cells.len() as f64).sqrt() / typical).round() as usize;
        let columns =
            Some(square.min((LINE - self.indent) / widest).min(MAX_COLUMNS)).filter(|&columns| columns > 1)?;
        let column_width =
            |column: usize| widths.iter().skip(column).step_by(columns).max().map_or(0, |&widest| widest);
        let row = |cells: &[String]| {
            let padded = cells.iter().enumerate().map(|(column, cell)| {
                let padding = " ".repeat(column_width(column) - width(cell));
                match (parts.is_numeric, column + 1 == cells.len()) {
                    (true, true) => format!("{padding}{cell}"),
                    (true, false) => format!("{padding}{cell}, "),
                    (false, true) => cell.clone(),
                    (false, false) => format!("{cell}, {padding}"),
                }
            });
            padded.collect::<String>()
        };
        Some(cells.chunks(columns).map(row).chain(rest.iter().cloned()).collect())
    }
}
