use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use surmise::{ErrorKind, Function, Result, Runtime};

use crate::stressed;

/// Values whose data no property shows, each with the name that a refusal must give.
pub const OPAQUE: &[(&str, &str)] = &[
    ("Promise.resolve(1)", "Promise"),
    ("new WeakMap", "WeakMap"),
    ("new WeakSet", "WeakSet"),
    ("new WeakRef({})", "WeakRef"),
    ("/a/", "RegExp"),
    ("new TypeError('lost')", "TypeError"),
    ("new DataView(new ArrayBuffer(1))", "DataView"),
    ("new Map([['a', 1]]).entries()", "Map Iterator"),
    ("new Proxy(new Map([['a', 1]]), {})", "a proxy of #<Map>"),
    ("new TextDecoder", "TextDecoder"),
    ("(function named() {})", "function"),
];

pub fn with_web_classes() -> Runtime {
    Runtime::builder().web_utilities().build().unwrap()
}

#[test]
fn a_map_converts_to_a_map() -> Result<()> {
    let mut rt = stressed();
    assert_eq!(rt.eval::<HashMap<String, u32>>("new Map([['a', 1]])")?, HashMap::from([("a".into(), 1)]));
    let nested: BTreeMap<i32, Vec<bool>> = rt.eval("new (class extends Map {})([[2, new Set([true])], [-1, []]])")?;
    assert_eq!(nested, BTreeMap::from([(-1, vec![]), (2, vec![true])]));
    let mut message = |source| rt.eval::<HashMap<u8, u8>>(source).unwrap_err().message().to_owned();
    assert_eq!(message("new Map([[1, 'a']])"), r#"entry 1: expected an integer that fits u8, found "a""#);
    assert_eq!(message("new Map([[null, 1]])"), "the key of entry null: expected an integer that fits u8, found null");
    assert_eq!(message("new Map([[1, 1], [1n, 2]])"), "entry 1n: its key converts to the same value as an earlier one");
    Ok(())
}

#[test]
fn a_set_converts_to_a_set_or_a_sequence_and_back() -> Result<()> {
    let mut rt = stressed();
    assert_eq!(rt.eval::<Vec<String>>("new Set('bab')")?, ["b", "a"]);
    assert_eq!(rt.eval::<HashSet<u8>>("new Set([1, 2])")?, HashSet::from([1, 2]));
    assert_eq!(rt.eval::<BTreeSet<u8>>("[2, 1, 2]")?, BTreeSet::from([1, 2]));
    let has_two: Function = rt.eval("(set) => set instanceof Set && set.has(2)")?;
    assert!(has_two.call::<bool>(&mut rt, (BTreeSet::from([1, 2]),))?);
    Ok(())
}

#[test]
fn what_has_no_entries_to_give_is_refused_by_name() {
    let mut rt = with_web_classes();
    let others = [("new Date", "Date"), ("new Set([1])", "Set"), ("Object(1)", "Number"), ("[1]", "Array")];
    for (source, name) in OPAQUE.iter().chain(&others) {
        let error = rt.eval::<HashMap<String, u32>>(source).expect_err(source);
        assert!(error.kind() == ErrorKind::Conversion && error.message().contains(name), "{source}: {error}");
    }
}

#[test]
fn any_object_with_properties_converts_to_a_map() {
    let mut rt = stressed();
    for source in ["new (class { a = 1 })", "new Proxy({ a: 1 }, {})", "({ __proto__: null, a: 1 })"] {
        assert_eq!(rt.eval::<HashMap<String, u32>>(source).expect(source), HashMap::from([("a".into(), 1)]));
    }
    assert!(rt.eval::<HashMap<String, u32>>("({})").unwrap().is_empty());
}

#[test]
fn the_widest_integers_come_back() -> Result<()> {
    let mut rt = stressed();
    let same: Function = rt.eval("(x) => x")?;
    assert_eq!(same.call::<u128>(&mut rt, (u128::MAX,))?, u128::MAX);
    assert_eq!(same.call::<i128>(&mut rt, (i128::MIN,))?, i128::MIN);
    assert!(["-1n", "2n ** 128n", "2 ** 128", "0.5"].iter().all(|source| rt.eval::<u128>(source).is_err()));
    Ok(())
}
