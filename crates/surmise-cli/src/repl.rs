//! The read-eval-print loop. Timers that have come due run after each entry, and while an entry awaits.

use std::cell::RefCell;
use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;
use std::task::Poll;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Editor, Helper};
use surmise::{Error, ErrorKind, Function, Module, Runtime, Script, Value};

use crate::arguments::Repl;
use crate::diagnostics::Diagnostics;
use crate::failure::Failure;
use crate::{output, run, wait};

const NAME: &str = "<repl>";
const HISTORY_ENTRIES: usize = 1000;
const HELP: &str = "\
.exit   Leave, as Ctrl+D does
.help   Show this
Tab completes names. Ctrl+C drops the entry, or stops it while it runs. `_` is the last result.";

/// The names that can follow a dotted path. It calls no getter but those along the path.
const NAMES_AT: &str = r#"(path) => {
  const names = [];
  const value = path === "" ? globalThis : (0, eval)(path);
  for (let object = Object(value); object !== null; object = Object.getPrototypeOf(object)) {
    if (!(object.length > 1000)) names.push(...Object.getOwnPropertyNames(object));
  }
  return names.filter((name) => /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name));
}"#;

struct Session {
    runtime: RefCell<Runtime>,
    names_at: Function,
    /// Every word that has been typed. Among them are the `let` and `const` bindings, which no object lists.
    words: RefCell<Vec<String>>,
}

pub fn repl(arguments: &Repl) -> Result<(), Failure> {
    let (builder, diagnostics) = Diagnostics::attach(run::configure(&arguments.engine, None), &arguments.engine)?;
    let mut runtime = builder.build()?;
    runtime.set_timeout(arguments.engine.timeout);
    let names_at = runtime.eval(NAMES_AT)?;
    for path in &arguments.preload {
        let (name, text) = run::read(path)?;
        runtime.run::<()>(&Script::new(&name, &text)?)?;
    }
    if stdin().is_terminal() {
        let interrupt = runtime.interrupt_handle();
        // Without the handler, Ctrl+C ends the process and not just the entry.
        _ = ctrlc::set_handler(move || interrupt.interrupt());
        output::print_line(concat!("Surmise ", env!("CARGO_PKG_VERSION"), ". Type .help for help."));
    }
    let session = Session { runtime: RefCell::new(runtime), names_at, words: RefCell::default() };
    let result = converse(&session).map_err(|error| Failure::Usage(format!("cannot read the terminal: {error}")));
    result.and(diagnostics.finish())
}

fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("SURMISE_HISTORY").map(PathBuf::from);
    let path = chosen.or_else(|| Some(std::env::home_dir()?.join(".surmise_history")));
    path.filter(|path| stdin().is_terminal() && !path.as_os_str().is_empty())
}

fn converse(session: &Session) -> rustyline::Result<()> {
    let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.completion_type(CompletionType::List).build();
    let mut editor: Editor<&Session, FileHistory> = Editor::with_config(config)?;
    editor.set_helper(Some(session));
    // The history is a convenience: the loop works without it.
    let history = history_file().inspect(|path| _ = editor.load_history(path));
    let mut entry = String::new();
    loop {
        output::flush();
        match editor.readline(if entry.is_empty() { "> " } else { "... " }) {
            Ok(line) => entry += &line,
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(ReadlineError::Eof) => {
                session.respond(&entry);
                return Ok(());
            }
            Err(error) => return Err(error),
        }
        match entry.trim() {
            ".exit" => return Ok(()),
            ".help" => output::print_line(HELP),
            _ if is_unfinished(&entry) => {
                entry.push('\n');
                continue;
            }
            _ => session.respond(&entry),
        }
        editor.add_history_entry(std::mem::take(&mut entry))?;
        history.as_ref().inspect(|path| _ = editor.append_history(path));
    }
}

/// Whether more lines could make `entry` parse.
fn is_unfinished(entry: &str) -> bool {
    let ran_out = |error: &Error| {
        let message = error.message().to_lowercase();
        ["end of input", "unterminated template", "unterminated comment"].iter().any(|sign| message.contains(sign))
    };
    let readings =
        [Script::new(NAME, entry).err(), Module::new(NAME, entry).err(), as_object(entry).and_then(Result::err)];
    let is_object = entry.trim_start().starts_with('{');
    readings[..2 + usize::from(is_object)].iter().all(Option::is_some) && readings.iter().flatten().any(ran_out)
}

/// At the prompt, `{ a: 1 }` is an object and not a block.
fn as_object(entry: &str) -> Option<surmise::Result<Script>> {
    let finished = entry.trim_start().starts_with('{').then(|| Script::new(NAME, &format!("({entry}\n)")))?;
    Some(finished.map_err(|error| Script::new(NAME, &format!("({entry}")).err().unwrap_or(error)))
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

impl Session {
    fn respond(&self, entry: &str) {
        let runtime = &mut *self.runtime.borrow_mut();
        let report = |error| _ = Failure::from(error).report();
        if !entry.trim().is_empty() {
            self.words.borrow_mut().extend(entry.split(|it| !is_name_part(it)).map(str::to_owned));
            let shown = evaluate(runtime, entry).and_then(|value| {
                // A script may have made `_` read-only.
                _ = runtime.set_global("_", &value);
                value.inspect(runtime, output::has_colors(&stdout()))
            });
            shown.map_or_else(report, |text| output::print_line(&text));
        }
        while let Poll::Ready(Err(error)) = wait::poll_once(runtime.run_event_loop_async()) {
            report(error);
        }
    }

    fn names(&self, path: &str, start: &str) -> Vec<String> {
        let runtime = &mut *self.runtime.borrow_mut();
        let mut names: Vec<String> = self.names_at.call(runtime, (path,)).unwrap_or_default();
        if path.is_empty() {
            let words = self.words.borrow();
            let mut is_bound = |word: &str| runtime.global::<Option<()>>(word).is_ok_and(|value| value.is_some());
            names.extend(words.iter().filter(|word| word.starts_with(start) && is_bound(word)).cloned());
        }
        names.retain(|name| name.starts_with(start));
        names.sort();
        names.dedup();
        names
    }
}

fn evaluate(runtime: &mut Runtime, entry: &str) -> surmise::Result<Value> {
    let may_await = entry.split(|it| !is_name_part(it)).any(|word| word == "await");
    let script = as_object(entry).filter(Result::is_ok).unwrap_or_else(|| Script::new(NAME, entry));
    match script {
        Ok(script) if !may_await => runtime.run(&script),
        _ => match runtime.eval_async(NAME, entry) {
            Ok(promise) => wait::block_on(runtime.resolve_async(&promise)),
            Err(error) if error.kind() == ErrorKind::Syntax && (script.is_ok() || !may_await) => runtime.run(&script?),
            Err(error) => Err(error),
        },
    }
}

impl Completer for &Session {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        let dotted = &before[before.trim_end_matches(|it| is_name_part(it) || it == '.').len()..];
        let names = match dotted.rsplit_once('.') {
            // The receiver is a call or a literal, which completion must not evaluate.
            Some(("", _)) => Vec::new(),
            Some((path, start)) => self.names(path, start),
            None => self.names("", dotted),
        };
        Ok((before.trim_end_matches(is_name_part).len(), names))
    }
}

impl Hinter for &Session {
    type Hint = String;
}

impl Highlighter for &Session {}
impl Validator for &Session {}
impl Helper for &Session {}
