//! The text of a console message: `%` directives, and tables.

use surmise_builtins::collections::{Cursor, Map, Set};
use surmise_inspect::{SHORT_TEXT, Style, display, inspect, text_property, width};
use surmise_vm::{BuiltinId, Closure, Context, JsResult, JsString, Object, Value};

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

fn cell(cx: &Context, value: Value) -> JsResult<String> {
    inspect(cx, value, Style { colors: false, depth: 0, single_line: true })
}

/// A row for each entry of a map or a set, or else for each property. `wanted`, if it is an array, names the columns.
pub(super) fn table(cx: &Context, data: Object, wanted: Value) -> JsResult<String> {
    let (map, set, cursor) = (Map::from_value(data.value()), Set::from_value(data.value()), &mut Cursor::default());
    if map.is_none() && set.is_none() {
        return table_of_properties(cx, data, wanted);
    }
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while let Some((key, value)) = map.and_then(|map| map.advance(cursor)).or_else(|| set?.advance(cursor)) {
        let mut row = vec![rows.len().to_string(), cell(cx, key)?];
        row.extend(map.map(|_| cell(cx, value)).transpose()?);
        bytes += row.iter().map(|cell| size_of::<String>() + cell.len()).sum::<usize>();
        rows.push(row);
        cx.poll().and_then(|()| cx.check_allocation(bytes))?;
    }
    let columns = ["(iteration index)"].into_iter().chain(map.map(|_| "Key")).chain(["Values"]);
    draw(cx, columns.map(str::to_owned).collect(), rows)
}

fn table_of_properties(cx: &Context, data: Object, wanted: Value) -> JsResult<String> {
    let (mut columns, mut rows) = (Vec::new(), Vec::new());
    let is_fixed = wanted.is_array(cx)?;
    if let Some(wanted) = wanted.as_object().filter(|_| is_fixed) {
        for name in wanted.to_list(cx)?.iter() {
            columns.push(name.to_js_string(cx)?.to_rust(cx));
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
                    columns.extend(known.is_none().then_some(name));
                    cells.resize(cells.len().max(column + 1), String::new());
                    cells[column] = cell(cx, value)?;
                }
                cx.poll()
            };
            match row.as_object().filter(|row| !row.is_callable()) {
                Some(row) => {
                    row.for_each_enumerable(cx, |key| !key.is_symbol(), |key, value| add(key.display(cx), value))?
                }
                None => add("Values".to_owned(), row)?,
            }
            cells.insert(0, key.display(cx));
            rows.push(cells);
            cx.check_allocation(rows.len() * columns.len() * size_of::<String>())
        },
    )?;
    columns.insert(0, "(index)".to_owned());
    draw(cx, columns, rows)
}

fn draw(cx: &Context, columns: Vec<String>, rows: Vec<Vec<String>>) -> JsResult<String> {
    let widest = |column| {
        rows.iter()
            .chain([&columns])
            .filter_map(|row: &Vec<String>| row.get(column))
            .map(|cell: &String| width(cell))
            .max()
    };
    let widths: Vec<usize> = (0..columns.len()).map(|column| widest(column).unwrap_or(0)).collect();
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
