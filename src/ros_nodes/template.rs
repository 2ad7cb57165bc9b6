//! Text with ports and entries in it: the line of a `RosLog`, or the name of a server or topic.

use std::fmt::Write;

use super::failure::FailureReason;
use super::{Binding, Bindings};
use crate::engine::{
    Blackboard, Context, PortError, PortType, Result, Setup, Slot, Value, entry_named,
};
use crate::message::InterfaceError;
use crate::robot::Naming;

/// ROS replaces these in a name.
const SUBSTITUTIONS: [&str; 3] = ["{node}", "{ns}", "{namespace}"];

pub(super) struct Piece {
    pub written: String,
    pub entry: Option<Slot>,
}

/// The pieces of a binding's text. With `is_name`, it is a server's or a topic's.
pub(super) fn pieces(bindings: &mut Bindings, binding: &Binding, is_name: bool) -> Vec<Piece> {
    let text = if is_name { binding.text.trim() } else { &binding.text };
    if let Some(local) = binding.local.filter(|_| binding.is_scripted || !is_name) {
        return vec![Piece { written: text.into(), entry: Some(local) }];
    }
    let (is_from_config, mut pieces) = (bindings.is_from_config(binding), Vec::new());
    let mut add = |written: &str, is_entry: bool, bindings: &mut Bindings| {
        let bind = |setup: &mut Setup| {
            setup.bind_input(&binding.attribute, Some(written), PortType::of::<Value>())
        };
        pieces.push(Piece {
            written: written.into(),
            entry: is_entry.then(|| bindings.with(binding, bind)),
        });
        pieces.len() - 1
    };
    let mut changed = Vec::new();
    for (written, is_entry) in split(text, &binding.attribute, is_name, bindings.setup) {
        let key = written.trim_matches(['{', '}']);
        let (port, fields) = key.split_at(key.find('.').unwrap_or(key.len()));
        if !is_entry || !is_from_config || bindings.setup.model().port(port).is_none() {
            add(written, is_entry, bindings);
        } else if let Some(slot) = bindings
            .declared
            .ports
            .slot(port)
            .filter(|_| fields.is_empty() && bindings.is_scripted(port))
        {
            changed.push((add(written, false, bindings), slot));
        } else {
            let given = bindings.setup.text_or_default(port).unwrap_or_default();
            match entry_named(given, port, bindings.setup.dialect()).filter(|key| is_whole_key(key))
            {
                Some(entry) if !(is_name && SUBSTITUTIONS.contains(&given)) => {
                    _ = add(&format!("{{{entry}{fields}}}"), true, bindings)
                }
                _ if is_name => split(given, port, true, bindings.setup)
                    .into_iter()
                    .for_each(|(text, is_entry)| _ = add(text, is_entry, bindings)),
                _ => _ = add(given, false, bindings),
            }
        }
    }
    changed.into_iter().for_each(|(place, slot)| pieces[place].entry = Some(slot));
    pieces
}

/// `{a}/{b}` begins and ends like one key.
fn is_whole_key(key: &str) -> bool {
    !key.contains(['}', '"'])
}

/// Each `{key}` and the text between them, with whether it is a key. Other braces stay text.
fn split<'a>(text: &'a str, port: &str, is_name: bool, setup: &Setup) -> Vec<(&'a str, bool)> {
    let is_key = |braced: &str| !is_name || !SUBSTITUTIONS.contains(&braced);
    if entry_named(text, port, setup.dialect()).is_some_and(is_whole_key) {
        return vec![(text, is_key(text))];
    }
    let is_in_key = |character: char| character.is_alphanumeric() || "_-.@".contains(character);
    let (mut pieces, mut taken) = (Vec::new(), 0);
    for (open, _) in text.match_indices('{') {
        let after_key = text[open + 1..].trim_start_matches(is_in_key);
        let close = text.len() - after_key.len();
        if after_key.starts_with('}') && close > open + 1 && is_key(&text[open..=close]) {
            pieces.extend([(&text[taken..open], false), (&text[open..=close], true)]);
            taken = close + 1;
        }
    }
    pieces.push((&text[taken..], false));
    pieces
}

impl Bindings<'_, '_> {
    /// Opens an endpoint named by the port `name_port`, with the type that the port `type` gives.
    pub(super) fn open<T>(
        &mut self,
        name_port: &str,
        open: impl Fn(&mut Setup, Naming, &str) -> Result<T>,
    ) -> Result<(T, NameTemplate)> {
        let name =
            self.get(name_port).map(|binding| NameTemplate::new(pieces(self, &binding, true)));
        let type_name = self.literal::<String>("type")?;
        let mut name = name.ok_or_else(|| format!("it needs its port `{name_port}`"))?;
        let known = name.resolve(&self.setup.binder.blackboard).ok().map(String::from);
        let opened = match (name.pattern(), known) {
            (Some(pattern), known) => open(self.setup, Naming::Later(&pattern), type_name.trim())
                .inspect(|_| {
                    // So that a topic is heard from the load on. If the name is bad, the start says so.
                    known.into_iter().for_each(|known| {
                        drop(open(self.setup, Naming::Now(&known), type_name.trim()))
                    });
                }),
            (None, known) => {
                name.current = known.unwrap_or_default();
                open(self.setup, Naming::Now(&name.current), type_name.trim())
            }
        };
        let opened = opened.inspect_err(|error| {
            let is_type = error.is::<InterfaceError>();
            let (port, code) =
                if is_type { ("type", "unknown-type") } else { (name_port, "bad-name") };
            self.get(port).into_iter().for_each(|binding| self.reject(&binding, code, error));
        });
        Ok((opened?, name))
    }
}

/// The name of a node's server or topic.
pub(super) struct NameTemplate {
    pieces: Vec<Piece>,
    /// That of the endpoint which the node has now.
    pub current: String,
    next: String,
}

impl NameTemplate {
    pub fn new(pieces: Vec<Piece>) -> Self {
        NameTemplate { pieces, current: String::new(), next: String::new() }
    }

    /// With a `*` for each entry, if it has any.
    pub fn pattern(&self) -> Option<String> {
        let parts = self
            .pieces
            .iter()
            .map(|piece| if piece.entry.is_some() { "*" } else { &piece.written });
        self.pieces.iter().any(|piece| piece.entry.is_some()).then(|| parts.collect())
    }

    /// The name that the entries give now.
    pub fn resolve(&mut self, blackboard: &Blackboard) -> Result<&str, PortError> {
        self.next.clear();
        for Piece { written, entry } in &self.pieces {
            match entry.map(|slot| {
                (slot, blackboard.held(slot).filter(|_| blackboard.spelling(slot).is_none()))
            }) {
                Some((_, Some(Value::Int(int)))) => drop(write!(self.next, "{int}")),
                Some((slot, _)) => self.next.push_str(blackboard.as_text(slot)?.trim()),
                None => self.next.push_str(written),
            }
        }
        Ok(&self.next)
    }

    /// Whether its entries still give the name that it has.
    pub fn is_current(&mut self, blackboard: &Blackboard) -> bool {
        self.pieces.iter().all(|piece| piece.entry.is_none())
            || self.resolve(blackboard).is_ok() && self.next == self.current
    }

    /// For a node that starts: calls `rename` if the name is not the one that it has.
    pub fn follow(
        &mut self,
        cx: &mut Context,
        rename: impl FnOnce(&mut Context, &str) -> Result<()>,
    ) -> Result<(), FailureReason> {
        if self.pieces.iter().all(|piece| piece.entry.is_none()) {
            return Ok(());
        }
        self.resolve(&cx.blackboard).map_err(|cause| FailureReason::Name(cause.into()))?;
        if self.next != self.current || self.next.is_empty() {
            rename(cx, &self.next).map_err(FailureReason::Name)?;
            self.current.clone_from(&self.next);
        }
        Ok(())
    }
}
