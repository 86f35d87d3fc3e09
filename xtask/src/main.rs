//! Development tasks, run as `cargo xtask TASK`. They drive the `surmise` binary and link none of the engine.

mod batch;
mod bench;
mod fuzz;
mod leaks;
mod limits;
mod link_order;
mod locale_data;
mod parallel;
mod process;
mod test262;
mod wasm;
mod workspace;
mod wpt;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Development tasks for Surmise")]
enum Task {
    /// Run the conformance suite, and compare the outcome with the known failures
    Test262(test262::Options),
    /// Run the web-platform tests, and compare the outcome with the known failures
    Wpt(wpt::Options),
    /// Run the WebAssembly specification's tests of the core and of the JavaScript API
    WasmSpec(wasm::spec::Options),
    /// Run generated WebAssembly modules in every tier, and compare their results and traps
    WasmSmith(wasm::smith::Options),
    /// Compare speed and memory with other engines, or with optimizations turned off
    Bench(bench::Options),
    /// Run generated programs in every tier, and shrink those whose answers differ
    Fuzz(fuzz::Options),
    /// Run generated programs that keep little alive, and report those that fill the heap
    Leaks(leaks::Options),
    /// Measure how late runaway scripts stop, and how far past their heap limit
    Limits(limits::Options),
    /// Write the linker script that keeps the code of the binary's start together
    LinkOrder(link_order::Options),
    /// Write the tables of CLDR data that Intl reads
    LocaleData(locale_data::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test262(options) => test262::run(&options),
        Task::Wpt(options) => wpt::run(&options),
        Task::WasmSpec(options) => wasm::spec::run(&options),
        Task::WasmSmith(options) => wasm::smith::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Leaks(options) => leaks::run(&options),
        Task::Limits(options) => limits::run(&options),
        Task::LinkOrder(options) => link_order::run(&options),
        Task::LocaleData(options) => locale_data::run(&options),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
