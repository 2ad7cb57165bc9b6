//! Shows a run as it goes: for people, for programs, or not at all.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use clap::ValueEnum;
use log::Level;
use serde::Serialize;

use super::console::{self, CapturedLog};
use crate::engine::{NodeKind, Value};
use crate::mission::{Mission, RootState};
use crate::sim::{Call, Moment, Occurrence};
use crate::view::history::{History, HistoryStep};
use crate::view::text::{self, DIM, plain};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    /// What each leaf did and when, and the tree at the end
    #[default]
    Text,
    /// A line of JSON for each tick
    Jsonl,
    /// Only the exit code, warnings and errors
    Quiet,
}

#[derive(Serialize)]
struct TickLine<'a> {
    tick: u64,
    time_ms: Value,
    status: &'a str,
    calls: &'a [Call],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    commands: &'a [Occurrence],
    blackboard: BTreeMap<&'a str, &'a Value>,
}

pub(super) struct Trace {
    format: Format,
    output: Box<dyn Write>,
    /// Only for text, where the log's lines go among the others.
    log: Option<CapturedLog>,
    history: History,
    /// Commands between ticks are listed with the next one.
    commands: Vec<Occurrence>,
}

impl Trace {
    pub fn new(format: Format, mission: &mut Mission) -> Self {
        let is_text = format == Format::Text;
        if is_text {
            mission.watch_transitions(true);
        }
        if format == Format::Quiet {
            log::set_max_level(log::max_level().min(log::LevelFilter::Warn));
        }
        Trace {
            format,
            output: if is_text {
                Box::new(console::text_output())
            } else {
                Box::new(console::data_output())
            },
            log: is_text.then(CapturedLog::whole),
            history: History::default(),
            commands: Vec::new(),
        }
    }

    pub fn show(&mut self, moment: &Moment, mission: &Mission) -> io::Result<()> {
        match self.format {
            Format::Text => self.show_text(moment, mission),
            Format::Jsonl => self.show_json(moment, mission),
            Format::Quiet => Ok(()),
        }
    }

    fn show_json(&mut self, moment: &Moment, mission: &Mission) -> io::Result<()> {
        self.commands.extend_from_slice(&moment.traffic);
        let Some(tick) = moment.tick.filter(|_| mission.state() != RootState::Error) else {
            return Ok(());
        };
        let nanos = moment.time.as_nanos();
        let time_ms = if nanos.is_multiple_of(1_000_000) {
            Value::Int((nanos / 1_000_000) as i64)
        } else {
            Value::Real(nanos as f64 / 1e6)
        };
        let blackboard = mission.tree().blackboard().entries().into_iter().collect();
        let line = TickLine {
            tick,
            time_ms,
            status: mission.state().as_str(),
            calls: &moment.calls,
            commands: &self.commands,
            blackboard,
        };
        console::write_json(&mut self.output, &line)?;
        self.commands.clear();
        Ok(())
    }

    fn show_text(&mut self, moment: &Moment, mission: &Mission) -> io::Result<()> {
        for HistoryStep { uid, path, status, reason, .. } in
            self.history.steps(mission, &moment.changes, moment.time)
        {
            let kind = mission.tree().node(uid).map(|node| node.kind());
            if matches!(kind, Some(NodeKind::Action | NodeKind::Condition)) || reason.is_some() {
                let (status, reason) = (text::status(status, 7), text::because(reason.as_deref()));
                self.line(moment.time, &format!("{status} {}{reason}", plain(&path)))?;
            }
        }
        // A library's log only repeats the lines above, on almost every tick.
        let is_log = |name: &str| mission.log_topics().any(|topic| topic == name);
        for occurrence in moment.traffic.iter().filter(|occurrence| !is_log(&occurrence.name)) {
            self.line(
                moment.time,
                &format!("{DIM}->{DIM:#}      {}", plain(&occurrence.to_string())),
            )?;
        }
        self.show_log(moment.time)
    }

    fn show_log(&mut self, time: Duration) -> io::Result<()> {
        for line in self.log.as_ref().map(CapturedLog::take).unwrap_or_default() {
            if line.level == Level::Error {
                writeln!(anstream::stderr(), "{}", line.text)?;
            } else if !line.is_failure_reason {
                self.line(time, &format!("{DIM}{}{DIM:#}", line.text))?;
            }
        }
        Ok(())
    }

    fn line(&mut self, time: Duration, text: &str) -> io::Result<()> {
        writeln!(self.output, "{DIM}{:>9.3} s{DIM:#}  {text}", time.as_secs_f64())
    }

    /// `why` says what stopped the run.
    pub fn finish(mut self, mission: &Mission, time: Duration, why: &str) -> io::Result<()> {
        self.show_log(time)?;
        if self.format == Format::Text {
            let states = mission
                .node_states()
                .iter()
                .map(|state| (state.shown_word(), state.reason.as_deref()));
            write!(self.output, "\n{}", text::statuses(mission.tree(), states))?;
            let entries = mission.tree().blackboard().entries();
            self.output.write_all(if entries.is_empty() { b"" } else { b"\n" })?;
            for (key, value) in entries {
                writeln!(self.output, "{} = {}", plain(key), plain(&value.abridged()))?;
            }
            let (state, ticks) = (text::status(mission.state().as_str(), 0), mission.tick_count());
            let plural = if ticks == 1 { "" } else { "s" };
            writeln!(
                self.output,
                "\n{state} after {ticks} tick{plural} and {:.3} s: {why}",
                time.as_secs_f64()
            )?;
        }
        self.output.flush()
    }
}
