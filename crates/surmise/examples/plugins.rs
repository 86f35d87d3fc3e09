//! A plug-in host. Each plug-in has a runtime of its own, with limits, and sees only the document that it is given.

use std::time::Duration;

use surmise::{Instance, Module, Object, Runtime};

const PLUGINS: [(&str, &str); 4] = [
    ("shout", "export function edit(page) { console.log('was', page.text); page.text = page.text.toUpperCase() }"),
    ("spin", "export function edit() { for (;;) try { for (;;); } finally { continue } }"),
    ("hoard", "export function edit() { for (const all = [];;) all.push(new ArrayBuffer(1 << 20)) }"),
    ("typo", "export function edit(page) { page.text = page.txet.trim() }"),
];

struct Page {
    text: String,
}

#[surmise::class]
impl Page {
    #[js(get)]
    fn text(&self) -> &str {
        &self.text
    }

    #[js(set)]
    fn set_text(&mut self, text: String) {
        self.text = text;
    }
}

fn apply(name: &'static str, source: &str, text: &str) -> surmise::Result<String> {
    let limited = Runtime::builder().max_heap(16 << 20).timeout(Duration::from_millis(200));
    let mut rt = limited.console(move |_, line| println!("[{name}] {line}")).build()?;
    let loading = rt.run_module(&Module::new(name, source)?)?;
    let exports: Object = rt.resolve(&loading)?;
    let page = Instance::new(&mut rt, Page { text: text.to_owned() })?;
    exports.call_method::<()>(&mut rt, "edit", (&page,))?;
    page.with(&mut rt, |page, _| page.text.clone())
}

fn main() {
    for (name, source) in PLUGINS {
        match apply(name, source, "hello") {
            Ok(text) => println!("{name}: {text}"),
            Err(error) => println!("{name} failed ({:?}): {error:#}", error.kind()),
        }
    }
}
