//! The `surmise` command. It uses the public API of the `surmise` crate and nothing else.

mod arguments;
mod diagnostics;
mod failure;
mod loader;
mod output;
mod run;
mod source;
mod wait;

use clap::Parser;

use crate::arguments::{Cli, Command};

fn main() {
    let cli = Cli::parse();
    let result = match cli.command.unwrap_or(Command::Run(cli.run)) {
        Command::Run(arguments) => run::run(&arguments),
    };
    output::exit(result.map_or_else(|failure| failure.report(), |()| 0))
}
