//! Built-ins that another crate adds to the library.

use surmise_builtins::LIBRARY;
use surmise_vm::bytecode::Source;
use surmise_vm::member::{builtin, method};
use surmise_vm::{Args, Builtin, BuiltinId, Config, Context, Extension, JsResult, Object, Value};

static PARCEL: Builtin = Builtin {
    members: &[method("weigh", 0, |_, _, _| Ok(3.into()))],
    ..Builtin::class(BuiltinId::Other(&PARCEL), "Parcel", 0, |cx, _, args| construct(cx, args, &PARCEL))
};

static LETTER: Builtin = Builtin {
    parent: BuiltinId::Other(&PARCEL),
    ..Builtin::class(BuiltinId::Other(&LETTER), "Letter", 0, |cx, _, args| construct(cx, args, &LETTER))
};

static POST: Extension = Extension {
    globals: &[builtin("Parcel", BuiltinId::Other(&PARCEL)), builtin("Letter", BuiltinId::Other(&LETTER))],
    prototypes: &[(BuiltinId::Number, &[method("toLocaleString", 0, |cx, _, _| Ok(cx.string("stamped").into()))])],
};

fn construct(cx: &Context, args: &Args, class: &Builtin) -> JsResult<Value> {
    Ok(Object::with_prototype(cx, Some(args.instance_prototype(cx, class.id)?)).into())
}

fn run(cx: &Context, script: &str) -> String {
    let Ok(value) = cx.evaluate(&Source::new("test.js", script)) else { panic!("{script} threw") };
    value.as_string().expect("the script gives a string").to_rust(cx)
}

const USES: &str = "const letter = new Letter();
    [letter.weigh(), letter instanceof Parcel, Object.getPrototypeOf(Letter).name, (1).toLocaleString()].join()";

#[test]
fn an_extension_reaches_every_realm() {
    let cx = Context::new(Config { gc_stress: Some(7), ..Config::default() }, &LIBRARY);
    cx.extend_library(&POST);
    cx.enter(|| {
        assert_eq!(run(&cx, USES), "3,true,Parcel,stamped");
        let other = cx.create_realm();
        assert!(other.prototype(&cx, PARCEL.id) != cx.prototype(PARCEL.id));
        assert!(other.global(&cx).get(&cx, cx.key("Letter")).ok() == Some(other.constructor(&cx, LETTER.id).into()));
    });
}

#[test]
fn an_extension_reaches_objects_that_are_already_in_use() {
    let cx = Context::new(Config::default(), &LIBRARY);
    assert_eq!(run(&cx, "typeof Parcel + (1).toLocaleString()"), "undefined1");
    cx.extend_library(&POST);
    assert_eq!(run(&cx, USES), "3,true,Parcel,stamped");
}
