use surmise::{Result, Runtime, Script};

#[test]
fn a_host_gets_frames_as_data() -> Result<()> {
    let source = "class Row { constructor() { [1].map(() => null.x) } }
async function read() { await 0; new Row() }
async function load() { await read() }
load().catch((error) => { error.stack = 'hidden'; throw error })";
    let mut rt = Runtime::builder().gc_stress(3).build()?;
    let promise = rt.run(&Script::new("a.js", source)?)?;
    let error = rt.resolve::<()>(&promise).unwrap_err();
    let frames = error.frames().iter().map(|frame| {
        (
            frame.function().unwrap_or_default(),
            frame.position().map(|at| at.line),
            frame.is_constructor(),
            frame.is_async(),
        )
    });
    let expected = [
        ("", Some(1), false, false),
        ("Array.map", None, false, false),
        ("Row", Some(1), true, false),
        ("read", Some(2), false, false),
        ("load", Some(3), false, true),
    ];
    assert_eq!(
        frames.collect::<Vec<_>>(),
        expected.map(|(name, line, new, awaits)| (name.to_owned(), line, new, awaits))
    );
    assert_eq!((error.frames()[4].to_string().as_str(), error.stack()), ("async load (a.js:3:25)", None));
    Ok(())
}

#[test]
fn reporting_an_error_runs_no_script() {
    let source = "Error.prepareStackTrace = () => { globalThis.ran = true }; throw new Error('a')";
    let mut rt = Runtime::new();
    assert_eq!(rt.eval::<()>(source).unwrap_err().stack(), Some("    at <eval>:1:66"));
    assert!(rt.eval::<bool>("typeof ran === 'undefined'").unwrap());
}

#[cfg(feature = "source-maps")]
#[test]
fn source_maps_apply_to_stacks_positions_and_excerpts() -> Result<()> {
    use std::sync::{Arc, Mutex};

    let map = r#"{ "version": 3, "sources": ["a.ts"], "sourcesContent": ["\n\n  throw e"], "names": [], "mappings": "AAEE" }"#;
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let read = move |path: &str| {
        log.lock().unwrap().push(path.to_owned());
        Ok(if path == "out/a.map" { map } else { "broken" }.to_owned())
    };
    let mut rt = Runtime::builder().source_maps(read).build()?;
    rt.run::<()>(&Script::new(
        "out/a.js",
        "function f() { throw new Error() } new Error()\n//# sourceMappingURL=a.map",
    )?)?;
    assert!(asked.lock().unwrap().is_empty(), "no place has been shown yet");
    let error = rt.run::<()>(&Script::new("b.js", "f()\n//# sourceMappingURL=b.map")?).unwrap_err();
    assert_eq!(error.stack(), Some("    at f (out/a.ts:3:3)\n    at b.js:1:1"));
    assert_eq!(
        (error.position().unwrap().to_string(), error.source_line()),
        ("out/a.ts:3:3".into(), Some("  throw e".into()))
    );
    assert_eq!(
        rt.eval::<String>("try { f() } catch (error) { error.stack.split('\\n')[1] }")?,
        "    at f (out/a.ts:3:3)"
    );
    assert_eq!(*asked.lock().unwrap(), ["out/a.map", "b.map"]);
    Ok(())
}
