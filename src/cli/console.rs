//! The terminal: the log and diagnostics on standard error, results on standard output.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anstream::AutoStream;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::load::Diagnostic;
use crate::view::text::plain;

/// How many lines of a test's log are kept.
const CAPTURED_LINES: usize = 20;

/// While it holds a list, the log goes there and not to standard error.
static CAPTURE: Mutex<Option<VecDeque<String>>> = Mutex::new(None);

fn capture() -> MutexGuard<'static, Option<VecDeque<String>>> {
    CAPTURE.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        let text = record.args().to_string();
        let line = match record.level() {
            _ if text.starts_with("warning[") => text, // A diagnostic, with its excerpt.
            Level::Error => format!("error: {}", plain(&text)),
            Level::Warn => format!("warning: {}", plain(&text)),
            _ => format!("log: {}", plain(&text)),
        };
        match &mut *capture() {
            Some(lines) => {
                lines.push_back(line);
                lines.drain(..lines.len().saturating_sub(CAPTURED_LINES));
            }
            None => drop(writeln!(anstream::stderr(), "{line}")),
        }
    }

    fn flush(&self) {}
}

/// A program that has a logger of its own keeps it.
pub(super) fn install_logger() {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

/// Keeps the log from standard error until this is dropped.
pub(super) struct CapturedLog(());

impl CapturedLog {
    pub fn start() -> Self {
        *capture() = Some(VecDeque::new());
        CapturedLog(())
    }

    /// The last lines since the last call.
    pub fn take(&self) -> VecDeque<String> {
        capture().as_mut().map(std::mem::take).unwrap_or_default()
    }
}

impl Drop for CapturedLog {
    fn drop(&mut self) {
        *capture() = None;
    }
}

pub(super) fn show_diagnostics(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let _ = writeln!(anstream::stderr(), "{}\n", diagnostic.render(true));
    }
}

/// Standard output for people: colours are stripped when it is piped or `NO_COLOR` is set.
pub(super) fn text_output() -> impl Write {
    AutoStream::auto(io::stdout().lock())
}

/// Standard output for programs.
pub(super) fn data_output() -> impl Write {
    BufWriter::new(io::stdout().lock())
}

/// Writes one line of JSON.
pub(super) fn write_json(output: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    writeln!(output)
}
