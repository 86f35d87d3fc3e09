//! Tests of the front end through its public interface.

mod errors;
mod functions;
mod limits;
mod literals;
mod modules;
mod scopes;
mod typescript;

use surmise_syntax::{Arena, Error, LazyFunction, Options, Source, Unit, parse_function, parse_script};

fn script<'a>(arena: &'a Arena, text: &str) -> Result<Unit<'a>, Error> {
    parse_script(arena, &Source::new("test.js", text), &Options::default())
}

fn compile<'a>(arena: &'a Arena, function: &LazyFunction) -> Unit<'a> {
    parse_function(arena, function, &Options::default()).unwrap()
}

/// Parses a script, then descends through the inner functions with the given indices.
fn unit_at<'a>(arena: &'a Arena, text: &str, path: &[usize]) -> Unit<'a> {
    path.iter().fold(script(arena, text).unwrap(), |unit, &index| compile(arena, &unit.functions[index]))
}

/// Parses every function below `unit`, and counts them.
fn compile_all(arena: &Arena, unit: &Unit<'_>) -> usize {
    unit.functions.iter().map(|function| 1 + compile_all(arena, &compile(arena, function))).sum()
}
