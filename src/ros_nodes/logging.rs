//! `RosLog`.

use std::fmt;

use super::Bindings;
use crate::engine::{
    Behavior, Context, In, Model, NodeKind, PortType, PortValue, Result, Setup, SyncAction, Value,
    entry_named,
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
    let is_one_entry = entry_named(&binding.text, &binding.attribute, bindings.setup.dialect())
        .is_some_and(|key| !key.contains(['}', '"']));
    let pieces = if is_one_entry { vec![(&*binding.text, true)] } else { split(&binding.text) };
    let is_from_config = bindings.is_from_config(&binding);
    let pieces = pieces.into_iter().map(|(written, is_entry)| {
        let of_port = (is_entry && is_from_config).then(|| through_port(written, bindings.setup));
        let (written, is_entry) = of_port.flatten().unwrap_or((written.into(), is_entry));
        let bind = |setup: &mut Setup| {
            setup.bind_input(&binding.attribute, Some(&written), PortType::of::<Value>())
        };
        Piece { entry: is_entry.then(|| In::at(bindings.with(&binding, bind))), written }
    });
    Ok(Behavior::sync_action(RosLog { pieces: pieces.collect(), level: bindings.input("level") }))
}

/// What `{port}` or `{port.field}` stands for in a declared node, and whether that is a key.
fn through_port(written: &str, setup: &mut Setup) -> Option<(String, bool)> {
    let key = written.trim_matches(['{', '}']);
    let (port, fields) = key.split_at(key.find('.').unwrap_or(key.len()));
    setup.model().port(port)?;
    let text = setup.text_or_default(port).unwrap_or_default();
    Some(match entry_named(text, port, setup.dialect()) {
        Some(entry) => (format!("{{{entry}{fields}}}"), true),
        None => (text.into(), false),
    })
}

/// Each `{key}` and the text between them, with whether it is a key. Other braces stay text.
fn split(text: &str) -> Vec<(&str, bool)> {
    let is_in_key = |character: char| character.is_alphanumeric() || "_-.@".contains(character);
    let (mut pieces, mut taken) = (Vec::new(), 0);
    for (open, _) in text.match_indices('{') {
        let after_key = text[open + 1..].trim_start_matches(is_in_key);
        let close = text.len() - after_key.len();
        if after_key.starts_with('}') && close > open + 1 {
            pieces.extend([(&text[taken..open], false), (&text[open..=close], true)]);
            taken = close + 1;
        }
    }
    pieces.push((&text[taken..], false));
    pieces
}

struct Piece {
    written: String,
    entry: Option<In<Value>>,
}

struct RosLog {
    pieces: Vec<Piece>,
    level: In<Level>,
}

impl SyncAction for RosLog {
    /// A log line is no reason to stop a mission, so one that cannot be read says so and succeeds.
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let line = fmt::from_fn(|f| {
            self.pieces.iter().try_for_each(|Piece { written, entry }| {
                match entry.map(|entry| cx.get_ref(entry)) {
                    Some(Ok(value)) => write!(f, "{value}"),
                    _ => f.write_str(written),
                }
            })
        });
        let level = match &*self.pieces {
            [Piece { entry: Some(entry), .. }] => cx.get_ref(*entry).and(cx.get(self.level)),
            _ => cx.get(self.level),
        };
        match level {
            Ok(Level(level)) => log::log!(level, "{line}"),
            Err(error) => log::warn!("`{}` has nothing to log: {error}", cx.node().path()),
        }
        Ok(true)
    }
}
