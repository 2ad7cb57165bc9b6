//! The `log` crate, bridged to ROS's console and `/rosout`. Each has a thread of its own, so that
//! neither a console that nobody reads nor a slow link holds up the tick.

use std::sync::Arc;
use std::time::{Duration, Instant};

use log::{Level, LevelFilter, Metadata, Record};
use r2r::rcl_interfaces::msg::Log;
use r2r::{LogSeverity, QosProfile};

use super::background::{BoundedQueue, Mailbox, Throttle, Worker};
use super::clock::{stamp, system_time};
use super::error::{Result, RosError};
use super::rcl::{RclNode, RclPublisher};
use super::send_backlog::SendBacklog;

const ROSOUT_QOS: QosProfile =
    QosProfile::default().keep_last(1000).transient_local().lifespan(Duration::from_secs(10));

/// How long the lines that have gathered wait for a slow link, before they are dropped.
const LINK_PATIENCE: Duration = Duration::from_millis(500);

/// Weighed in bytes.
pub(super) type LogLines = BoundedQueue<(Level, Arc<Log>), { 4 << 20 }>;

/// Dropping it waits for the last lines. Later ones go straight to the console.
pub(super) struct Logging {
    pub console: Worker<LogLines>,
    _rosout: Option<Worker<LogLines>>,
}

struct Bridge {
    name: String,
    /// The console's is the first.
    outputs: Vec<Arc<Mailbox<LogLines>>>,
}

/// Makes the node the logger of the process, unless the program has set one of its own.
pub(super) fn install(node: &RclNode) -> Result<Logging> {
    let settings = node.log_settings();
    let console = Worker::start("console", Arc::default(), print)?;
    let rosout = settings.has_rosout.then(|| start_rosout(node)).transpose()?;
    let outputs = std::iter::once(&console).chain(&rosout).map(|worker| worker.mailbox.clone());
    let bridge = Bridge { name: settings.name.clone(), outputs: outputs.collect() };
    if log::set_boxed_logger(Box::new(bridge)).is_ok() {
        let shown = [Level::Debug, Level::Info, Level::Warn, Level::Error]
            .into_iter()
            .find(|&level| i32::from(severity(level).1) >= settings.lowest_severity);
        log::set_max_level(shown.map_or(LevelFilter::Off, |level| level.to_level_filter()));
    }
    Ok(Logging { console, _rosout: rosout })
}

fn print(lines: LogLines) {
    let mut dropped = lines.dropped;
    for (level, entry) in lines.into_items() {
        if let count @ 1.. = std::mem::take(&mut dropped) {
            let text = format!("dropped {count} lines here: the console did not keep up");
            r2r::log(&text, &entry.name, file!(), line!(), LogSeverity::Warn);
        }
        print_line(level, &entry);
    }
}

fn print_line(level: Level, entry: &Log) {
    r2r::log(&entry.msg, &entry.name, &entry.file, entry.line, severity(level).0);
}

fn start_rosout(node: &RclNode) -> Result<Worker<LogLines>> {
    let publisher = RclPublisher::of::<Log>(node, "/rosout", ROSOUT_QOS)?;
    let (mut backlog, mut throttle) = (SendBacklog::default(), Throttle::default());
    let publish = move |lines: LogLines| {
        let (mut dropped, deadline) = (lines.dropped, Instant::now() + LINK_PATIENCE);
        for (_, entry) in lines.into_items() {
            let is_sent = backlog.wait_until_free(deadline) && publisher.publish(&*entry).is_ok();
            dropped += usize::from(!is_sent);
        }
        if let Some(count) = throttle.add(dropped) {
            log::warn!("dropped {count} messages of `/rosout`: the network did not keep up");
        }
    };
    Ok(Worker::start("rosout", Arc::default(), publish)?)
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
        let entry = Arc::new(Log {
            // As rcl does, even under `use_sim_time`, so that all nodes' entries sort together.
            stamp: stamp(system_time()),
            level: severity(record.level()).1,
            name: self.name.clone(),
            msg: c_safe(&record.args().to_string()),
            file: c_safe(record.file().unwrap_or("")),
            function: c_safe(record.target()),
            line: record.line().unwrap_or(0),
        });
        if self.outputs[0].is_done() {
            return print_line(record.level(), &entry);
        }
        let weight = size_of::<Log>() + entry.msg.len();
        for output in &self.outputs {
            output.post(|lines| lines.push((record.level(), entry.clone()), weight));
        }
    }

    fn flush(&self) {
        self.outputs[0].flush(Duration::from_secs(1));
    }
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
