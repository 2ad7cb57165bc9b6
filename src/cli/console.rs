//! The terminal: the log and diagnostics on standard error, results on standard output.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anstream::AutoStream;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::load::Diagnostic;
use crate::mission::FAILURE_LOG_TARGET;
use crate::plugin_hosts::LIVE_LOG_TARGET;
use crate::view::text::plain;

/// How many lines of a test's log are kept.
const LAST_LINES: usize = 20;

/// While there is one, the log goes there and not to standard error.
static CAPTURE: Mutex<Option<Capture>> = Mutex::new(None);

struct Capture {
    lines: VecDeque<LogLine>,
    limit: usize,
}

fn capture() -> MutexGuard<'static, Option<Capture>> {
    CAPTURE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct LogLine {
    pub level: Level,
    /// Whether it only says why a node failed, which that node's transition says too.
    pub is_failure_reason: bool,
    pub text: String,
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        let text = record.args().to_string();
        let level = record.level();
        let text = match level {
            _ if record.target() == Diagnostic::LOG_TARGET => text,
            Level::Error => format!("error: {}", plain(&text)),
            Level::Warn => format!("warning: {}", plain(&text)),
            _ => format!("log: {}", plain(&text)),
        };
        match capture().as_mut().filter(|_| record.target() != LIVE_LOG_TARGET) {
            Some(Capture { lines, limit }) => {
                let is_failure_reason = record.target() == FAILURE_LOG_TARGET;
                lines.push_back(LogLine { level, is_failure_reason, text });
                lines.drain(..lines.len().saturating_sub(*limit));
            }
            // A false condition is no news for a program that reads the run's output.
            None if record.target() == FAILURE_LOG_TARGET && level == Level::Info => {}
            None => drop(writeln!(anstream::stderr(), "{text}")),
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

/// Keeps the log from standard error until this is dropped, when the capture before it goes on.
pub(super) struct CapturedLog {
    outer: Option<Capture>,
}

impl CapturedLog {
    /// Keeps only the last lines.
    pub fn start() -> Self {
        Self::keeping(LAST_LINES)
    }

    /// Keeps every line, for a caller that takes them as they come.
    pub fn whole() -> Self {
        Self::keeping(usize::MAX)
    }

    fn keeping(limit: usize) -> Self {
        CapturedLog { outer: capture().replace(Capture { lines: VecDeque::new(), limit }) }
    }

    /// The lines since the last call.
    pub fn take(&self) -> VecDeque<LogLine> {
        capture().as_mut().map(|capture| std::mem::take(&mut capture.lines)).unwrap_or_default()
    }
}

impl Drop for CapturedLog {
    fn drop(&mut self) {
        *capture() = self.outer.take();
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

#[test]
fn a_capture_goes_on_after_one_within_it() {
    let say = |text| Logger.log(&Record::builder().args(format_args!("{text}")).build());
    // Other tests' threads may log too.
    let own = |log: &CapturedLog| {
        Vec::from_iter(log.take().into_iter().map(|it| it.text).filter(|it| it.contains("said")))
    };
    let outer = CapturedLog::whole();
    say("said before");
    let inner = CapturedLog::whole();
    say("said within");
    assert_eq!(own(&inner), ["log: said within"]);
    drop(inner);
    say("said after");
    assert_eq!(own(&outer), ["log: said before", "log: said after"]);
}
