//! The `log` crate, bridged to ROS's console and `/rosout`.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use log::{Level, LevelFilter, Metadata, Record};
use r2r::rcl_interfaces::msg::Log;
use r2r::{LogSeverity, QosProfile};

use super::clock::{stamp, system_time};
use super::error::{Result, RosError};
use super::rcl::{RclNode, RclPublisher};

const ROSOUT_QOS: QosProfile =
    QosProfile::default().keep_last(1000).transient_local().lifespan(Duration::from_secs(10));

/// The publisher of `/rosout`. The logger, which lasts for good, must not keep the node alive.
pub(super) type Rosout = Arc<Mutex<Option<RclPublisher>>>;

struct Bridge {
    name: String,
    rosout: Weak<Mutex<Option<RclPublisher>>>,
}

/// Makes the node the logger of the process, unless the program has set one of its own.
pub(super) fn install(node: &RclNode) -> Result<Rosout> {
    let settings = node.log_settings();
    let open = || RclPublisher::of::<Log>(node, "/rosout", ROSOUT_QOS);
    let rosout = Arc::new(Mutex::new(settings.has_rosout.then(open).transpose()?));
    let bridge = Bridge { name: settings.name.clone(), rosout: Arc::downgrade(&rosout) };
    if log::set_boxed_logger(Box::new(bridge)).is_ok() {
        let shown = [Level::Debug, Level::Info, Level::Warn, Level::Error]
            .into_iter()
            .find(|&level| i32::from(severity(level).1) >= settings.lowest_severity);
        log::set_max_level(shown.map_or(LevelFilter::Off, |level| level.to_level_filter()));
    }
    Ok(rosout)
}

/// Says why the node cannot run, even if there is no logger yet or its level hides errors.
pub(super) fn fatal(error: &RosError) {
    if log::log_enabled!(Level::Error) {
        log::error!("{error}");
    } else if let RosError::Load(diagnostics) = error {
        eprintln!("{diagnostics}");
    } else {
        eprintln!("error: {error}");
    }
}

impl log::Log for Bridge {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let text = c_safe(&record.args().to_string());
        let (file, line) = (c_safe(record.file().unwrap_or("")), record.line().unwrap_or(0));
        let (severity, level) = severity(record.level());
        r2r::log(&text, &self.name, &file, line, severity);
        if let Some(rosout) = self.rosout.upgrade()
            && let Some(rosout) = &*rosout.lock().unwrap_or_else(PoisonError::into_inner)
        {
            // As rcl does, even under `use_sim_time`, so that all nodes' entries sort together.
            let stamp = stamp(system_time());
            let function = c_safe(record.target());
            let entry =
                Log { stamp, level, name: self.name.clone(), msg: text, file, function, line };
            // The console has the message, and there is nowhere else to report a failure.
            let _ = rosout.publish(&entry);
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
