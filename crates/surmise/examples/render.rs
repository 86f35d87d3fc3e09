//! Server-side rendering. The bundle is compiled once, and each worker thread runs it in a runtime of its own.

use serde::Serialize;
use surmise::{Function, Runtime, Script, Serde};

const BUNDLE: &str = r#"
const escape = (text) => text.replace(/[&<>"]/g, (match) => `&#${match.charCodeAt(0)};`);
const list = (items) => `<ul>${items.map((item) => `<li>${escape(item)}</li>`).join("")}</ul>`;

function render({ title, items }) {
  return `<h1>${escape(title)}</h1>${list(items)}`;
}
"#;

#[derive(Serialize)]
struct Props<'a> {
    title: &'a str,
    items: &'a [&'a str],
}

fn serve(bundle: &Script, titles: &[&str]) -> surmise::Result<Vec<String>> {
    let mut rt = Runtime::new();
    rt.run::<()>(bundle)?;
    let render: Function = rt.global("render")?;
    titles.iter().map(|title| render.call(&mut rt, (Serde(Props { title, items: &["salt", "<pepper>"] }),))).collect()
}

fn main() -> surmise::Result<()> {
    let bundle = &Script::new("bundle.js", BUNDLE)?;
    std::thread::scope(|scope| {
        let workers =
            [["Soup", "Stew"], ["Fish & chips", "Pie"]].map(|titles| scope.spawn(move || serve(bundle, &titles)));
        for worker in workers {
            println!("{}", worker.join().expect("a worker panicked")?.join("\n"));
        }
        Ok(())
    })
}
