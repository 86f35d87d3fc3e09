//! `--remarks` and `--trace`: two views of the same records.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use surmise::{Builder, Remark};

use crate::arguments::Engine;
use crate::failure::Failure;
use crate::output;
use crate::overwrite::Stream;

#[derive(Default)]
struct Log {
    file: Option<(PathBuf, BufWriter<Stream>)>,
    first_error: Option<io::Error>,
    /// A count for each code of each traced pass.
    counters: Vec<((&'static str, &'static str), u64)>,
}

#[derive(Clone, Default)]
pub struct Diagnostics(Arc<Mutex<Log>>);

impl Diagnostics {
    /// Listens to the runtime, if `options` ask for that.
    pub fn attach(builder: Builder, options: &Engine) -> Result<(Builder, Diagnostics), Failure> {
        if options.remarks.is_none() && options.trace.is_empty() {
            return Ok((builder, Diagnostics::default()));
        }
        let create = |path: &PathBuf| match Stream::open(path) {
            Ok(file) => Ok((path.clone(), BufWriter::new(file))),
            Err(error) => Err(cannot_write(path, &error)),
        };
        let file = options.remarks.as_ref().map(create).transpose()?;
        let traced = Remark::codes().filter(|(pass, _)| options.trace.iter().any(|name| name == pass));
        let log = Log { file, first_error: None, counters: traced.map(|code| (code, 0)).collect() };
        let diagnostics = Diagnostics(Arc::new(Mutex::new(log)));
        let listener = diagnostics.clone();
        Ok((builder.on_remark(move |remark| listener.record(remark)), diagnostics))
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, remark: &Remark) {
        let log = &mut *self.log();
        if let Some((_, file)) = &mut log.file
            && let Err(error) = writeln!(file, "{}", remark.to_json())
        {
            log.first_error.get_or_insert(error);
        }
        if let Some((_, count)) = log.counters.iter_mut().find(|(code, _)| *code == (remark.pass(), remark.code())) {
            *count += 1;
            output::error_line(&remark.to_string());
        }
    }

    /// Prints the counters, and completes the file.
    pub fn finish(&self) -> Result<(), Failure> {
        let log = std::mem::take(&mut *self.log());
        log.counters
            .iter()
            .for_each(|((pass, code), count)| output::error_line(&format!("counter {pass} {code} {count}")));
        let Some((path, mut file)) = log.file else { return Ok(()) };
        log.first_error.map_or_else(|| file.flush(), Err).map_err(|error| cannot_write(&path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Usage(format!("cannot write {}: {error}", path.display()))
}
