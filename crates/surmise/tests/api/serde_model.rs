//! `Serde` against `serde_json`, on generated data in both directions.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::Debug;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRunner};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use surmise::{Function, Runtime, Serde};

/// A float that can be a key, and whose zeros differ.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
struct Real(f64);

impl Ord for Real {
    fn cmp(&self, other: &Real) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Real) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Real {
    fn eq(&self, other: &Real) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Real {}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Side {
    Left,
    Right,
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
#[serde(tag = "type")]
enum Tagged {
    Empty,
    Full { count: u64, text: String },
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
enum Data {
    Unit,
    Scalars(bool, char, Option<i8>, Real),
    Integers(i64, u64, i128, u128),
    Tagged(Tagged),
    Flattened {
        side: Side,
        #[serde(flatten)]
        rest: BTreeMap<String, i32>,
    },
    List(Vec<Data>),
    ByText(BTreeMap<String, Data>),
    ByBoolean(BTreeMap<bool, Data>),
    ByReal(BTreeMap<Real, Data>),
    ByInteger(BTreeMap<i128, u8>, BTreeMap<u128, u8>),
    ByOther(BTreeMap<char, ()>, BTreeMap<Side, Option<Side>>),
}

fn data() -> impl Strategy<Value = Data> {
    let real = || prop_oneof![select(&[0.0, -0.0, 1.0, 0.1, 1e21, 5e-324][..]), any::<f64>()];
    let real = move || real().prop_filter("JSON has only finite numbers", |it| it.is_finite()).prop_map(Real);
    let signed = || prop_oneof![select(&[i128::MIN, -1, 0, 1 << 53, i128::MAX][..]), any::<i128>()];
    let unsigned = || prop_oneof![select(&[0, 1 << 64, u128::MAX][..]), any::<u128>()];
    let (text, side) =
        (|| prop_oneof!["\\PC{0,3}", "__proto__|toJSON|0|-1"], || select(&[Side::Left, Side::Right][..]));
    let leaf = prop_oneof![
        select(vec![Data::Unit, Data::Tagged(Tagged::Empty)]),
        (any::<(bool, char, Option<i8>)>(), real()).prop_map(|((a, b, c), d)| Data::Scalars(a, b, c, d)),
        (any::<(i64, u64)>(), signed(), unsigned()).prop_map(|((a, b), c, d)| Data::Integers(a, b, c, d)),
        (any::<u64>(), text()).prop_map(|(count, text)| Data::Tagged(Tagged::Full { count, text })),
        (side(), btree_map(text(), any::<i32>(), 0..3)).prop_map(|(side, rest)| Data::Flattened { side, rest }),
        (btree_map(signed(), any::<u8>(), 0..3), btree_map(unsigned(), any::<u8>(), 0..3))
            .prop_map(|(a, b)| Data::ByInteger(a, b)),
        (btree_map(any::<char>(), Just(()), 0..3), btree_map(side(), proptest::option::of(side()), 0..2))
            .prop_map(|(a, b)| Data::ByOther(a, b)),
    ];
    leaf.prop_recursive(3, 16, 3, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Data::List),
            btree_map(text(), inner.clone(), 0..3).prop_map(Data::ByText),
            btree_map(any::<bool>(), inner.clone(), 0..2).prop_map(Data::ByBoolean),
            btree_map(real(), inner, 0..3).prop_map(Data::ByReal),
        ]
    })
}

fn for_all<T: Debug>(values: impl Strategy<Value = T>, check: impl Fn(&mut Runtime, T)) {
    let rt = RefCell::new(Runtime::builder().gc_stress(101).build().unwrap());
    let mut runner = TestRunner::new(Config { cases: 600, failure_persistence: None, ..Config::default() });
    let outcome = runner.run(&values, |value| {
        check(&mut rt.borrow_mut(), value);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn rust_data_looks_as_its_json_does_and_comes_back() {
    for_all(data(), |rt, data| {
        let print = "(x) => JSON.stringify(x, (_, value) => typeof value == 'bigint' ? Number(value) : value)";
        let [print, parse, same] = [print, "JSON.parse", "(x) => x"].map(|source| rt.eval::<Function>(source).unwrap());
        let parsed: surmise::Value = parse.call(rt, (serde_json::to_string(&data).unwrap(),)).unwrap();
        assert_eq!(print.call::<String>(rt, (Serde(&data),)).unwrap(), print.call::<String>(rt, (parsed,)).unwrap());
        assert_eq!(same.call::<Serde<Data>>(rt, (Serde(&data),)).unwrap().0, data);
    });
}

/// The source of a value that `JSON.stringify` can print.
fn script_value() -> impl Strategy<Value = String> {
    const LEAVES: &[&str] = &[
        "undefined",
        "null",
        "true",
        "7",
        "-1.5",
        "'Left'",
        "new String('Right')",
        "new Number(3)",
        "new Boolean(false)",
        "new Date(0)",
        "new Date(NaN)",
        "[, 1]",
        "{ toJSON: (key) => key }",
    ];
    const KEYS: &[&str] = &["n", "side", "true", "1", "01", "-2", "Left", "Unit"];
    select(LEAVES).prop_map(str::to_owned).prop_recursive(3, 8, 3, |inner| {
        let property = (select(KEYS), inner.clone()).prop_map(|(key, value)| format!("'{key}': {value}"));
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(|items| format!("[{}]", items.join(", "))),
            4 => vec(property, 0..3).prop_map(|properties| format!("{{ {} }}", properties.join(", "))),
            // What `toJSON` gives is not asked for its own. JSON then drops the date or the method, and `Serde` refuses it.
            1 => inner.prop_filter("it has a toJSON", |value| !value.starts_with("new Date") && !value.starts_with("{ toJSON")).prop_map(|value| format!("{{ toJSON() {{ return {value} }} }}")),
        ]
    })
}

#[derive(Deserialize, PartialEq, Debug)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    n: u32,
    side: Option<Side>,
}

#[test]
fn a_script_s_value_is_read_as_its_json_is() {
    fn agree<T: DeserializeOwned + PartialEq + Debug>(rt: &mut Runtime, source: &str, json: &str) {
        let ours = rt.eval::<Serde<T>>(&format!("({source})")).ok().map(|Serde(data)| data);
        assert_eq!(ours, serde_json::from_str(json).ok(), "{source}");
    }
    for_all(script_value(), |rt, source| {
        let json: String = rt.eval(&format!("JSON.stringify({source}) ?? 'null'")).unwrap();
        agree::<serde_json::Value>(rt, &source, &json);
        agree::<Settings>(rt, &source, &json);
        agree::<Data>(rt, &source, &json);
        agree::<Option<String>>(rt, &source, &json);
        agree::<BTreeMap<i8, Option<f64>>>(rt, &source, &json);
        agree::<BTreeMap<bool, Side>>(rt, &source, &json);
        agree::<BTreeMap<Side, Vec<Option<u8>>>>(rt, &source, &json);
    });
}
