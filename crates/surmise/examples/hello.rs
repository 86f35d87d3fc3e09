//! The smallest host: a Rust function for JavaScript, and a JavaScript function for Rust.

use surmise::{Function, Runtime};

fn main() -> surmise::Result<()> {
    let mut rt = Runtime::new();
    rt.function("add", |a: f64, b: f64| a + b)?;
    let describe: Function = rt.eval("(n) => `${n} and one make ${add(n, 1)}`")?;
    println!("{}", describe.call::<String>(&mut rt, (41,))?);
    Ok(())
}
