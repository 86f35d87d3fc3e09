use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use surmise::{Function, Result, Serde};

use crate::containers::{OPAQUE, with_web_classes};
use crate::stressed;

#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Shape {
    Empty,
    Circle(f64),
    Line(i8, i8),
    Rect { wide: bool },
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Drawing {
    title: Option<String>,
    shapes: Vec<Shape>,
    layers: BTreeMap<u32, (char, ())>,
}

#[test]
fn data_has_the_shape_that_json_would_give_it_and_comes_back() -> Result<()> {
    let mut rt = stressed();
    let shapes = vec![Shape::Empty, Shape::Circle(2.0), Shape::Line(-1, 1), Shape::Rect { wide: true }];
    let drawing = Drawing { title: None, shapes, layers: BTreeMap::from([(7, ('é', ()))]) };
    let (stringify, same): (Function, Function) = (rt.eval("JSON.stringify")?, rt.eval("(x) => x")?);
    assert_eq!(
        stringify.call::<String>(&mut rt, (Serde(&drawing),))?,
        r#"{"title":null,"shapes":["Empty",{"Circle":2},{"Line":[-1,1]},{"Rect":{"wide":true}}],"layers":{"7":["é",null]}}"#
    );
    assert_eq!(same.call::<Serde<Drawing>>(&mut rt, (Serde(&drawing),))?.0, drawing);
    let extremes = (u64::MAX, i64::MIN, f64::INFINITY, 1e300);
    assert_eq!(same.call::<Serde<(u64, i64, f64, f64)>>(&mut rt, (Serde(extremes),))?.0, extremes);
    assert_eq!(rt.eval::<Serde<String>>("new Date(0)")?.0, "1970-01-01T00:00:00.000Z");
    Ok(())
}

#[test]
fn a_mismatch_names_its_path() {
    let error = stressed().eval::<Serde<Drawing>>("({ shapes: ['Empty', { Rect: { wide: 1 } }] })").unwrap_err();
    assert_eq!(error.message(), "at shapes[1].Rect.wide: invalid type: integer `1`, expected a boolean");
}

#[test]
fn exceptions_and_cycles_are_errors() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    let mut rt = surmise::Runtime::new();
    assert_eq!(rt.eval::<Serde<Chain>>("({ get next() { throw 'no' } })").unwrap_err().message(), "no");
    assert_eq!(rt.eval::<Serde<Chain>>("var c = {}; c.next = c").unwrap_err().name(), Some("RangeError"));
}

#[test]
fn maps_and_sets_are_read_and_opaque_objects_are_refused() -> Result<()> {
    let mut rt = stressed();
    let source =
        "new Map([['shapes', new Set(['Empty', new Map([['Circle', 2]])])], ['layers', new Map([[7, ['é', null]]])]])";
    let expected = Drawing {
        title: None,
        shapes: vec![Shape::Empty, Shape::Circle(2.0)],
        layers: BTreeMap::from([(7, ('é', ()))]),
    };
    assert_eq!(rt.eval::<Serde<Drawing>>(source)?.0, expected);
    let mut rt = with_web_classes();
    for (source, name) in OPAQUE {
        let error = rt.eval::<Serde<serde_json::Value>>(&format!("({{ field: {source} }})")).expect_err(source);
        assert!(error.message().starts_with("at field: ") && error.message().contains(name), "{source}: {error}");
    }
    Ok(())
}
