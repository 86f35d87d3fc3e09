//! Import and export tables.

use surmise_syntax::{Arena, Error, ModuleInfo, Options, Source, Text, parse_module};

fn tables(text: &str) -> Result<ModuleInfo, Error> {
    Ok(parse_module(&Arena::new(), &Source::new("", text), &Options::default())?.module.unwrap())
}

#[test]
fn entries_are_sorted_into_their_tables() {
    let info = tables(
        "export { b as 'x y', ns, f }; import a, { default as b } from 'm'; import * as ns from 'm' with { type: 'json' };
         export * from 'm'; export * as all from 'n'; export const [c, { d }] = a; function f() {} export default 1",
    )
    .unwrap();
    let requests: Vec<_> = info.requests.iter().map(|it| (it.specifier.to_string(), it.attributes.len())).collect();
    assert_eq!(requests, [("m".into(), 0), ("m".into(), 1), ("n".into(), 0)]);
    let imports: Vec<_> = info.imports.iter().map(|it| (it.request, it.import_name.clone())).collect();
    assert_eq!(imports, [(0, Some("default".into())), (0, Some("default".into())), (1, None)]);
    let indirect: Vec<_> = info.indirect_exports.iter().map(|it| (it.export_name.clone(), it.request)).collect();
    assert_eq!(indirect, [(Text::from("all"), 2), ("x y".into(), 0), ("ns".into(), 1)]);
    let local: Vec<_> = info.local_exports.iter().map(|it| (it.export_name.clone(), it.slot)).collect();
    assert_eq!(local, [(Text::from("f"), 2), ("c".into(), 0), ("d".into(), 1), ("default".into(), 3)]);
    assert_eq!(info.star_exports, [0]);
}

#[test]
fn only_an_await_outside_functions_makes_a_module_async() {
    for (text, expected) in [("async () => await 1", false), ("{ await 1 }", true), ("await using x = y", true)] {
        assert_eq!(tables(text).unwrap().has_top_level_await, expected, "{text}");
    }
}

#[test]
fn exports_must_exist_and_be_unique() {
    assert_eq!(tables("export { x }").unwrap_err().message, "Export 'x' is not defined in module");
    assert_eq!(tables("export var x; export { x }").unwrap_err().message, "Duplicate export of 'x'");
}
