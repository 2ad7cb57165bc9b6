//! `RosLog`.

use std::fmt;

use super::Bindings;
use super::failure::status_of;
use super::scripts::NodeScripts;
use super::template::{Piece, pieces};
use crate::engine::{
    Behavior, Context, In, Model, NodeKind, PortValue, Result, Status, SyncAction, Value,
};
use crate::ports;

ports! {
    /// Writes to the log, and succeeds.
    // This gives the model. The ports are connected through `Bindings`.
    #[allow(dead_code)]
    struct LogPorts {
        /// An entry of any type, or text in which each `{key}` is replaced.
        text: In<Value>,
        /// `debug`, `info`, `warn` or `error`.
        level: In<Level> = "info",
    }
}

#[derive(Clone, Copy)]
struct Level(log::Level);

impl PortValue for Level {
    const TYPE_NAME: &str = "level";

    fn parse(text: &str) -> Result<Self> {
        let level = text.trim().parse().ok().filter(|level| *level != log::Level::Trace).map(Level);
        Ok(level.ok_or("expected `debug`, `info`, `warn` or `error`")?)
    }
}

pub(super) fn model() -> Model {
    Model::of::<LogPorts>("RosLog", NodeKind::Action).requiring(&["text"])
}

pub(super) fn build(bindings: &mut Bindings) -> Result<Behavior> {
    let binding = bindings.get("text").ok_or("it needs its port `text`")?;
    Ok(Behavior::sync_action(RosLog {
        pieces: pieces(bindings, &binding, false),
        level: bindings.input("level"),
        scripts: NodeScripts::bind(bindings, None, None, &[]),
    }))
}

struct RosLog {
    pieces: Vec<Piece>,
    level: In<Level>,
    scripts: NodeScripts,
}

impl RosLog {
    /// A log line is no reason to stop a mission, so one that cannot be read only says so.
    fn log(&self, cx: &Context) {
        let line = fmt::from_fn(|f| {
            self.pieces.iter().try_for_each(|Piece { written, entry }| {
                match entry.map(|slot| (cx.blackboard.spelling(slot), cx.blackboard.value(slot))) {
                    Some((Some(spelling), _)) => f.write_str(spelling),
                    Some((_, Ok(value))) => write!(f, "{value}"),
                    _ => f.write_str(written),
                }
            })
        });
        let level = match &*self.pieces {
            [Piece { entry: Some(entry), .. }] => {
                cx.blackboard.value(*entry).and(cx.get(self.level))
            }
            _ => cx.get(self.level),
        };
        match level {
            Ok(Level(level)) => log::log!(level, "{line}"),
            Err(error) => log::warn!("`{}` has nothing to log: {error}", cx.node().path()),
        }
    }
}

impl SyncAction for RosLog {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let verdict = match self.scripts.start(cx).map(|()| self.log(cx)) {
            Ok(()) => self.scripts.finish(None, cx)?,
            failure => failure,
        };
        Ok(status_of(verdict, cx) == Status::Success)
    }
}
