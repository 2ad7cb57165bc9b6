//! Text with ports and entries in it: the line of a `RosLog`, or the name of a server or topic.

use std::fmt::Write;

use super::failure::FailureReason;
use super::{Binding, Bindings};
use crate::engine::{
    Blackboard, Context, Place, PortError, PortType, Result, Setup, Slot, Value, entry_named,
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
    let sees_ports = bindings.is_from_config(binding);
    let mut reader = PieceReader { bindings, binding, is_name, pieces: Vec::new() };
    if sees_ports && is_name {
        reader.doubt_substitutions();
    }
    for (written, is_entry) in split(text, &binding.attribute, is_name, reader.bindings.setup) {
        let key = written.trim_matches(['{', '}']);
        let (port, fields) = key.split_at(key.find('.').unwrap_or(key.len()));
        if is_entry && sees_ports && reader.has_port(port) {
            reader.add_port(port, fields);
        } else {
            reader.add(written, is_entry);
        }
    }
    reader.pieces
}

struct PieceReader<'a, 'b, 's> {
    bindings: &'a mut Bindings<'b, 's>,
    binding: &'a Binding,
    is_name: bool,
    pieces: Vec<Piece>,
}

impl PieceReader<'_, '_, '_> {
    fn has_port(&self, name: &str) -> bool {
        self.bindings.setup.model().port(name).is_some()
    }

    fn add(&mut self, written: &str, is_entry: bool) {
        let bind = |setup: &mut Setup| {
            setup.bind_input(&self.binding.attribute, Some(written), PortType::of::<Value>())
        };
        let entry = is_entry.then(|| self.bindings.with(self.binding, bind));
        self.pieces.push(Piece { written: written.into(), entry });
    }

    /// Adds what the XML gives for a port of the declared node, or what `before` makes of that.
    fn add_port(&mut self, port: &str, fields: &str) {
        if fields.is_empty() && self.bindings.is_scripted(port) {
            let entry = self.bindings.declared.ports.slot(port);
            return self.pieces.push(Piece { written: format!("{{{port}}}"), entry });
        }
        let setup = &mut *self.bindings.setup;
        let Some(given) = setup.text_or_default(port) else {
            if self.is_name {
                let message = format!("`{}` needs its port `{port}` for a name", setup.model().id);
                setup.error("missing-port", Place::Element, message);
            }
            return;
        };
        match entry_named(given, port, setup.dialect()).filter(|key| is_whole_key(key)) {
            Some(entry) if !(self.is_name && SUBSTITUTIONS.contains(&given)) => {
                self.add(&format!("{{{entry}{fields}}}"), true);
            }
            _ if self.is_name => {
                for (written, is_entry) in split(given, port, true, setup) {
                    self.add(written, is_entry);
                }
            }
            _ => self.add(given, false),
        }
    }

    fn doubt_substitutions(&mut self) {
        for braced in SUBSTITUTIONS {
            let port = braced.trim_matches(['{', '}']);
            if self.has_port(port) && self.binding.text.contains(braced) {
                let message = format!("ROS fills in `{braced}`, and not the port; rename the port");
                self.bindings.with(self.binding, |setup| {
                    setup.warning("bad-name", Place::Element, message);
                });
            }
        }
    }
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
                    if let Some(known) = known {
                        _ = open(self.setup, Naming::Now(&known), type_name.trim());
                    }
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
