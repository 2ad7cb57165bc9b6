//! The `log` crate, bridged to ROS's console and `/rosout`.

use std::ffi::CString;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use log::{Level, LevelFilter, Metadata, Record};
use r2r::rcl_interfaces::msg::Log;
use r2r::{LogSeverity, Node, Publisher, QosProfile};
use r2r_rcl::{rcl_logging_rosout_enabled, rcutils_logging_get_logger_effective_level};

use super::clock::{stamp, system_time};
use super::error::{Error, Result};

const ROSOUT_QOS: QosProfile =
    QosProfile::default().keep_last(1000).transient_local().lifespan(Duration::from_secs(10));

struct Bridge {
    name: String,
    /// r2r never makes rcl's own publisher.
    rosout: Option<Mutex<Publisher<Log>>>,
}

/// Makes the node the logger of the process, unless the program has set one of its own.
pub(super) fn install(node: &mut Node) -> Result<()> {
    let name = node.logger().to_owned();
    let c_name = CString::new(&*name).unwrap_or_default();
    // SAFETY: the node's context has configured logging, and these only read the configuration.
    let (lowest, has_rosout) = unsafe {
        (rcutils_logging_get_logger_effective_level(c_name.as_ptr()), rcl_logging_rosout_enabled())
    };
    let rosout = has_rosout.then(|| node.create_publisher("/rosout", ROSOUT_QOS)).transpose()?;
    if log::set_boxed_logger(Box::new(Bridge { name, rosout: rosout.map(Mutex::new) })).is_ok() {
        let shown = [Level::Debug, Level::Info, Level::Warn, Level::Error]
            .into_iter()
            .find(|&level| i32::from(severity(level).1) >= lowest);
        log::set_max_level(shown.map_or(LevelFilter::Off, |level| level.to_level_filter()));
    }
    Ok(())
}

/// Says why the node cannot run, even if there is no logger yet or its level hides errors.
pub(super) fn fatal(error: &Error) {
    if log::log_enabled!(Level::Error) {
        log::error!("{error}");
    } else if let Error::Load(diagnostics) = error {
        eprintln!("{diagnostics}");
    } else {
        eprintln!("error: {error}");
    }
}

impl log::Log for Bridge {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // r2r logs the failures that it also returns, those of publishing a log message included.
        metadata.level() <= log::max_level() && !metadata.target().starts_with("r2r::")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let text = c_safe(&record.args().to_string());
        let (file, line) = (c_safe(record.file().unwrap_or("")), record.line().unwrap_or(0));
        let (severity, level) = severity(record.level());
        r2r::log(&text, &self.name, &file, line, severity);
        if let Some(rosout) = &self.rosout {
            // As rcl does, even under `use_sim_time`, so that all nodes' entries sort together.
            let stamp = stamp(system_time());
            let function = c_safe(record.target());
            let entry =
                Log { stamp, level, name: self.name.clone(), msg: text, file, function, line };
            // The console has the message, and there is nowhere else to report a failure.
            let _ = rosout.lock().unwrap_or_else(PoisonError::into_inner).publish(&entry);
        }
    }

    fn flush(&self) {}
}

fn severity(level: Level) -> (LogSeverity, u8) {
    match level {
        Level::Error => (LogSeverity::Error, Log::ERROR as u8),
        Level::Warn => (LogSeverity::Warn, Log::WARN as u8),
        Level::Info => (LogSeverity::Info, Log::INFO as u8),
        Level::Debug | Level::Trace => (LogSeverity::Debug, Log::DEBUG as u8),
    }
}

/// `text` as a C string can hold it. r2r panics on a NUL.
pub(super) fn c_safe(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}
