//! The text of a console message: `%` directives, and tables.

use std::cell::Cell;

use surmise_builtins::collections::{Cursor, Map, Set};
use surmise_inspect::{SHORT_TEXT, Style, display, inspect, text_property, width};
use surmise_vm::{BuiltinId, Closure, Context, Footprint, JsResult, JsString, Object, Value};

/// The values with spaces between them, after a leading string's directives have taken theirs.
pub(super) fn format(cx: &Context, values: &[Value], style: Style) -> JsResult<String> {
    let Some((&first, rest)) = values.split_first() else { return Ok(String::new()) };
    let (mut text, mut rest) = (display(cx, first, style)?, rest.iter().copied().peekable());
    if first.is_string() && values.len() > 1 && text.contains('%') {
        let template = std::mem::take(&mut text);
        let mut characters = template.chars().peekable();
        while let Some(character) = characters.next() {
            let is_directive = |&next: &char| next == '%' || "sdifjoOc".contains(next) && rest.peek().is_some();
            match (character == '%').then(|| characters.next_if(is_directive)).flatten() {
                None | Some('%') => text.push(character),
                Some(letter) => append(cx, &mut text, &directive(cx, letter, rest.next().unwrap_or(first), style)?)?,
            }
        }
    }
    for value in rest {
        text.push(' ');
        append(cx, &mut text, &display(cx, value, style)?)?;
    }
    Ok(text)
}

/// A message is bounded as a string is, since many arguments can be one long string.
fn append(cx: &Context, text: &mut String, piece: &str) -> JsResult<()> {
    if text.len() + piece.len() > SHORT_TEXT {
        JsString::check_length(cx, text.len() + piece.len())?;
    }
    text.push_str(piece);
    cx.poll()
}

fn directive(cx: &Context, letter: char, value: Value, style: Style) -> JsResult<String> {
    let plain = Style { colors: false, ..style };
    let convert = |function: Option<Object>| function.expect("it is built in").call(cx, Value::UNDEFINED, &[value]);
    let has_own_text =
        |object: Object| object.peek(cx, cx.names.to_string).is_some_and(|it| it.value.cast::<Closure>().is_some());
    match letter {
        's' if value.is_callable() || value.as_object().is_some_and(has_own_text) => {
            Ok(value.to_js_string(cx)?.to_rust(cx))
        }
        's' => display(cx, value, Style { depth: 0, ..plain }),
        'd' | 'i' if value.as_bigint().is_some() => inspect(cx, value, plain),
        'd' | 'i' | 'f' if value.as_symbol().is_some() => Ok("NaN".to_owned()),
        'd' => inspect(cx, Value::number(value.to_number(cx)?), plain),
        'i' => inspect(cx, convert(cx.original_static(BuiltinId::Number, "parseInt"))?, plain),
        'f' => inspect(cx, convert(cx.original_static(BuiltinId::Number, "parseFloat"))?, plain),
        'j' => match cx.catch(convert(cx.original_member(BuiltinId::Json, "stringify")))? {
            Ok(json) => display(cx, json, plain),
            Err(error) if is_about_cycle(cx, error) => Ok("[Circular]".to_owned()),
            Err(error) => Err(cx.throw(error)),
        },
        'o' => inspect(cx, value, Style { depth: 4, ..style }),
        'O' => inspect(cx, value, style),
        _ => Ok(String::new()),
    }
}

fn is_about_cycle(cx: &Context, error: Value) -> bool {
    let message = error.as_object().and_then(|error| text_property(cx, error, cx.names.message));
    message.is_some_and(|message| message.starts_with("Converting circular structure"))
}

/// Counts the texts of a table against the heap limit, until it has been drawn.
#[derive(Default)]
struct Cells {
    bytes: Cell<usize>,
    claim: Footprint,
}

impl Cells {
    /// What a text takes beside its bytes: its place in a row that has spare room, and the allocator's share.
    const OVERHEAD: usize = 4 * size_of::<String>();

    fn count(&self, cx: &Context, bytes: usize) -> JsResult<()> {
        self.bytes.update(|total| total + bytes);
        cx.poll()?;
        cx.extend_claim(&self.claim, self.bytes.get())
    }

    fn keep(&self, cx: &Context, text: String) -> JsResult<String> {
        self.count(cx, text.capacity() + Cells::OVERHEAD).map(|()| text)
    }

    fn show(&self, cx: &Context, value: Value) -> JsResult<String> {
        self.keep(cx, inspect(cx, value, Style { colors: false, depth: 0, single_line: true })?)
    }
}

/// A row for each entry of a map or a set, or else for each property. `wanted`, if it is an array, names the columns.
pub(super) fn table(cx: &Context, data: Object, wanted: Value) -> JsResult<String> {
    let (map, set, cursor) = (Map::from_value(data.value()), Set::from_value(data.value()), &mut Cursor::default());
    if map.is_none() && set.is_none() {
        return table_of_properties(cx, data, wanted);
    }
    let (mut rows, texts) = (Vec::new(), Cells::default());
    while let Some((key, value)) = map.and_then(|map| map.advance(cursor)).or_else(|| set?.advance(cursor)) {
        let mut row = vec![texts.keep(cx, rows.len().to_string())?, texts.show(cx, key)?];
        row.extend(map.map(|_| texts.show(cx, value)).transpose()?);
        rows.push(row);
    }
    let columns = ["(iteration index)"].into_iter().chain(map.map(|_| "Key")).chain(["Values"]);
    draw(cx, columns.map(str::to_owned).collect(), rows)
}

fn table_of_properties(cx: &Context, data: Object, wanted: Value) -> JsResult<String> {
    let (mut columns, mut rows, texts) = (Vec::new(), Vec::new(), Cells::default());
    let is_fixed = wanted.is_array(cx)?;
    if let Some(wanted) = wanted.as_object().filter(|_| is_fixed) {
        for name in wanted.to_list(cx)?.iter() {
            columns.push(texts.keep(cx, name.to_js_string(cx)?.excerpt(cx))?);
        }
    }
    data.for_each_enumerable(
        cx,
        |key| !key.is_symbol(),
        |key, row| {
            let mut cells = Vec::new();
            let mut add = |name: String, value| {
                let known = columns.iter().position(|column| *column == name);
                if known.is_some() || !is_fixed {
                    let column = known.unwrap_or(columns.len());
                    if known.is_none() {
                        columns.push(texts.keep(cx, name)?);
                    }
                    texts.count(cx, column.saturating_sub(cells.len()) * 2 * size_of::<String>())?;
                    cells.resize(cells.len().max(column + 1), String::new());
                    cells[column] = texts.show(cx, value)?;
                }
                cx.poll()
            };
            match row.as_object().filter(|row| !row.is_callable()) {
                Some(row) => {
                    row.for_each_enumerable(cx, |key| !key.is_symbol(), |key, value| add(key.display(cx), value))?
                }
                None => add("Values".to_owned(), row)?,
            }
            cells.insert(0, texts.keep(cx, key.display(cx))?);
            rows.push(cells);
            Ok(())
        },
    )?;
    columns.insert(0, "(index)".to_owned());
    draw(cx, columns, rows)
}

fn draw(cx: &Context, columns: Vec<String>, rows: Vec<Vec<String>>) -> JsResult<String> {
    let mut widths: Vec<usize> = columns.iter().map(|name| width(name)).collect();
    for row in &rows {
        cx.poll()?;
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = width(cell).max(*widest);
        }
    }
    // Every line is as long as the widest cells together, and three are rules of three bytes a column.
    let line_width: usize = widths.iter().map(|width| width + "│  ".len()).sum();
    cx.check_allocation(line_width.saturating_mul(2 * rows.len() + 20))?;
    let rule = |[left, middle, right]: [&str; 3]| {
        format!("{left}{}{right}", widths.iter().map(|width| "─".repeat(width + 2)).collect::<Vec<_>>().join(middle))
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().map(String::as_str).chain(std::iter::repeat(""));
        widths
            .iter()
            .zip(cells)
            .map(|(room, cell)| format!("│ {cell}{} ", " ".repeat(room - width(cell))))
            .collect::<String>()
            + "│\n"
    };
    let mut text = format!("{}\n{}{}\n", rule(["┌", "┬", "┐"]), line(&columns), rule(["├", "┼", "┤"]));
    rows.iter().try_for_each(|row| append(cx, &mut text, &line(row)))?;
    Ok(text + &rule(["└", "┴", "┘"]))
}
