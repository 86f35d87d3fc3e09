use std::time::Duration;

use surmise::{Error, ErrorKind, Language, Module, ModuleLoader, Object, Result, Runtime};

struct Files(&'static [(&'static str, &'static str)]);

impl ModuleLoader for Files {
    fn load(&mut self, name: &str) -> Result<String> {
        let file = self.0.iter().find(|(own, _)| *own == name);
        file.map(|(_, text)| text.to_string()).ok_or_else(|| Error::new(format!("no module {name}")))
    }
}

fn runtime() -> Runtime {
    let files = Files(&[
        (
            "main",
            "import { n } from 'count'; import data from 'data' with { type: 'json' }; export default await n + data.n",
        ),
        ("count", "import 'main'; globalThis.runs = (globalThis.runs ?? 0) + 1; export const n = 40"),
        ("data", r#"{ "n": 2 }"#),
        ("broken", "\nexport let = ;"),
    ]);
    Runtime::builder().module_loader(files).gc_stress(11).build().unwrap()
}

fn import(rt: &mut Runtime, name: &str) -> Result<Object> {
    let promise = rt.import(name)?;
    rt.resolve(&promise)
}

#[test]
fn a_graph_with_a_cycle_runs_once() -> Result<()> {
    let mut rt = runtime();
    assert_eq!(import(&mut rt, "main")?.get::<i32>(&mut rt, "default")?, 42);
    assert_eq!(import(&mut rt, "count")?.keys(&mut rt)?, ["n"]);
    assert_eq!(rt.global::<i32>("runs")?, 1);
    Ok(())
}

#[test]
fn failures_name_their_cause() {
    let mut rt = runtime();
    assert_eq!(import(&mut rt, "absent").unwrap_err().message(), "no module absent");
    let error = import(&mut rt, "broken").unwrap_err();
    assert_eq!(
        (error.kind(), error.name(), error.position().unwrap().line),
        (ErrorKind::Syntax, Some("SyntaxError"), 2)
    );
    assert_eq!(Module::new("m", "export { a }").unwrap_err().kind(), ErrorKind::Syntax);
    assert!(import(&mut Runtime::new(), "main").unwrap_err().message().contains("no module loader"));
}

#[test]
fn a_compiled_module_has_its_own_state_in_each_runtime() -> Result<()> {
    let module = Module::new("counter", "let n = 0; export const next = () => ++n")?;
    for mut rt in [Runtime::new(), Runtime::new()] {
        let promise = rt.run_module(&module)?;
        assert_eq!(rt.resolve::<Object>(&promise)?.call_method::<i32>(&mut rt, "next", ())?, 1);
    }
    Ok(())
}

#[test]
fn a_module_that_is_terminated_in_an_await_fails_for_good() -> Result<()> {
    const FILES: &[(&str, &str)] = &[
        ("spins", "await 0; for (;;);"),
        ("churns", "for (;;) await 0"),
        ("sleeps", "await new Promise((resolve) => setTimeout(resolve, 1e9))"),
        ("hoards", "await 0; for (const all = [];;) all.push(new ArrayBuffer(1e5))"),
        ("importer", "import 'culprit'"),
    ];
    struct Aliased(&'static str);
    impl ModuleLoader for Aliased {
        fn load(&mut self, name: &str) -> Result<String> {
            Files(FILES).load(if name == "culprit" { self.0 } else { name })
        }
    }
    for &(culprit, _) in &FILES[..4] {
        let mut rt = Runtime::builder().module_loader(Aliased(culprit)).timers().max_heap(8 << 20).build()?;
        let is_timed = culprit != "hoards";
        rt.set_timeout(is_timed.then_some(Duration::from_millis(100)));
        let expected = if is_timed { ErrorKind::Timeout } else { ErrorKind::OutOfMemory };
        assert_eq!(import(&mut rt, "importer").unwrap_err().kind(), expected, "{culprit}");
        rt.set_timeout(None);
        rt.run_event_loop()?;
        for name in ["culprit", "importer"] {
            let error = import(&mut rt, name).unwrap_err();
            assert_eq!(error.message(), "The evaluation of this module was terminated", "{name} as {culprit}");
        }
    }
    Ok(())
}

/// Modules whose text follows from their names.
struct Generated(fn(&str) -> String);

impl ModuleLoader for Generated {
    fn load(&mut self, name: &str) -> Result<String> {
        Ok(self.0(name))
    }
}

/// A search of every module for every name would take minutes here.
#[test]
fn a_large_barrel_links() -> Result<()> {
    const COUNT: usize = 10_000;
    fn each(line: impl Fn(usize) -> String) -> String {
        (0..COUNT).map(line).collect()
    }
    let mut rt = Runtime::builder()
        .module_loader(Generated(|name| match name.split_once(' ') {
            Some(("leaf", n)) => format!("export const v{n} = {n}, clash = 0; export default 0"),
            Some(("facade", _)) => "export * from 'barrel'".into(),
            _ if name == "barrel" => each(|n| format!("export * from 'leaf {n}';")),
            _ => each(|n| format!("export {{ v{n} }} from 'facade {n}';")),
        }))
        .build()?;
    for name in ["barrel", "main"] {
        let namespace = import(&mut rt, name)?;
        assert_eq!(namespace.keys(&mut rt)?.len(), COUNT);
        assert_eq!(namespace.get::<usize>(&mut rt, "v9876")?, 9876);
    }
    Ok(())
}

#[test]
fn an_index_of_names_keeps_the_rules_of_hiding_and_ambiguity() -> Result<()> {
    let mut rt = Runtime::builder()
        .module_loader(Files(&[
            ("main", "export * from 'over'; export * from 'aside'; export * from 'main'"),
            ("over", "export * from 'under'; export let hidden = 'over', a, b, c, d, e, f, g, h"),
            ("under", "export let hidden = 'under', same, twice; export default 0"),
            ("aside", "export { same } from 'under'; export let twice"),
        ]))
        .build()?;
    let namespace = import(&mut rt, "main")?;
    assert_eq!(namespace.keys(&mut rt)?.join(" "), "a b c d e f g h hidden same");
    assert_eq!(namespace.get::<String>(&mut rt, "hidden")?, "over");
    Ok(())
}

#[test]
fn an_endless_graph_ends_at_either_limit() -> Result<()> {
    let endless = || {
        let text = |name: &str| format!("export * from '{}' //{}", name.parse::<u32>().unwrap() + 1, " ".repeat(999));
        Runtime::builder().module_loader(Generated(text))
    };
    let mut rt = endless().timeout(Duration::from_millis(20)).build()?;
    assert_eq!(import(&mut rt, "0").unwrap_err().kind(), ErrorKind::Timeout);
    let mut rt = endless().max_heap(4 << 20).build()?;
    assert_eq!(import(&mut rt, "0").unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn a_loader_supplies_typescript_text_and_bytes() -> Result<()> {
    let files = Files(&[
        (
            "main.ts",
            "import { Shape } from 'absent'; import text from 'note' with { type: 'text' };
             import bytes from 'note' with { type: 'bytes' }; export const all: Shape = `${text} ${bytes}`",
        ),
        ("note", "é"),
    ]);
    let mut rt = Runtime::builder().module_loader(files).build()?;
    assert_eq!(import(&mut rt, "main.ts")?.get::<String>(&mut rt, "all")?, "é 195,169");
    assert!(Module::in_language("a.ts", "let a: T", Language::JavaScript).is_err());
    assert!(Module::in_language("a", "let a: T", Language::TypeScript).is_ok());
    Ok(())
}
