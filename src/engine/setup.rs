//! Building one node: its attributes become slots.

use std::any::Any;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::port_value::convert;
use super::slots::SlotKind;
use super::{
    Access, Binder, Direction, ElementInfo, In, InOut, Kind, Model, Out, Place, PortType,
    PortValue, Ports, Problem, ScopeId, Slot, Value,
};

/// The version of BehaviorTree.CPP whose rules a file follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dialect {
    /// Version 3.8.
    V3,
    /// Version 4.
    V4,
}

/// The key in `{key}`, `{=}` or `=`, and in version 3's `${key}`. Anything else is a literal.
pub(crate) fn entry_named<'a>(text: &'a str, port: &'a str, dialect: Dialect) -> Option<&'a str> {
    let text = text.trim_ascii();
    let braced = if dialect == Dialect::V3 { text.strip_prefix('$').unwrap_or(text) } else { text };
    match braced.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).map(str::trim_ascii) {
        Some("=") => Some(port),
        // JSON, as in `{"lamp": "on"}`.
        Some(key) if key.is_empty() || key.starts_with('"') => None,
        None if text == "=" => Some(port),
        key => key,
    }
}

/// What a [builder](crate::Registry::builder) knows of the node that it is building.
///
/// An attribute that the node's model does not list is a load error, unless the builder asks for
/// it here. So each instance can have ports of its own.
pub struct Setup<'a> {
    pub(crate) binder: &'a mut Binder,
    pub(crate) element: &'a ElementInfo,
    pub(crate) scope: ScopeId,
    pub(crate) child_count: usize,
    /// What the host lends to the builders of its own nodes.
    pub(crate) resource: Option<&'a mut dyn Any>,
}

impl<'a> Setup<'a> {
    /// The `name` attribute, or else the ID.
    pub fn name(&self) -> &'a str {
        self.element.name.as_deref().unwrap_or(&self.element.model.id)
    }

    /// The model that the node was registered with.
    pub fn model(&self) -> &'a Model {
        &self.element.model
    }

    /// The number of children.
    pub fn child_count(&self) -> usize {
        self.child_count
    }

    /// The dialect of the node's file.
    pub fn dialect(&self) -> Dialect {
        self.element.dialect
    }

    /// The names of the attributes that the XML gives, but for `ID`, `name` and those that begin
    /// with `_`.
    pub fn attribute_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.element.attributes.iter().map(|attribute| &*attribute.name);
        names.filter(|name| !name.starts_with('_'))
    }

    /// Whether an attribute begins with `_`, as a pre- or postcondition does.
    pub(crate) fn has_special_attributes(&self) -> bool {
        self.element.attributes.iter().any(|attribute| attribute.name.starts_with('_'))
    }

    /// Connects a struct made by [`ports!`](crate::ports).
    pub fn ports<P: Ports>(&mut self) -> P {
        P::bind(self)
    }

    /// Connects one input.
    pub fn input<T: PortValue>(&mut self, port: &str) -> In<T> {
        let text = self.text(port);
        In::at(self.bind_input(port, text, PortType::of::<T>()))
    }

    /// Connects one output.
    pub fn output<T: PortValue>(&mut self, port: &str) -> Out<T> {
        let text = self.text(port);
        Out::at(self.bind_output(port, text, PortType::of::<T>()))
    }

    /// Connects an entry that no port names, and that need not be set. `@key` is the root's.
    pub fn key<T: PortValue>(&mut self, key: &str) -> InOut<T> {
        InOut::at(self.slot("", key, Access::Probe))
    }

    /// [`Self::key`] for an entry that the node gives a value.
    pub(crate) fn written_key<T: PortValue>(&mut self, key: &str) -> InOut<T> {
        InOut::at(self.slot("", key, Access::Write))
    }

    /// What a root entry holds as the tree loads.
    pub(crate) fn first_value<T: PortValue>(&mut self, key: &str) -> Option<T> {
        let slot = self.slot("", &format!("@{key}"), Access::Probe);
        self.binder.blackboard.copy_slot(slot).ok()
    }

    /// The text of a port as the XML or its default gives it.
    pub fn text(&mut self, port: &str) -> Option<&'a str> {
        match self.position(port) {
            Some(position) => {
                self.binder.claimed[position] = true;
                Some(&self.element.attributes[position].value)
            }
            None => self.model().port(port)?.default.as_deref(),
        }
    }

    /// As [`Self::text`], but a blank, which Groot2 saves for a port left empty, counts as none.
    pub(crate) fn text_or_default(&mut self, port: &str) -> Option<&'a str> {
        let given = self.text(port).filter(|text| !text.is_empty());
        given.or(self.model().port(port)?.default.as_deref()).filter(|text| !text.is_empty())
    }

    /// The value of a port that is needed now, at load. `None` if it is not given, or if it is a
    /// `{key}` or a bad literal, which are reported.
    pub fn literal<T: PortValue>(&mut self, port: &str) -> Option<T> {
        let text = self.text(port)?;
        self.parse_now(port, text)
    }

    /// Reports a mistake in a port. The load fails, after every other mistake has been found too.
    pub fn reject(&mut self, port: &str, message: impl Display) {
        self.error("bad-port", self.value_of(port), message);
    }

    /// Reports something about the node that is unlikely to be meant. The load goes on.
    pub fn warn(&mut self, message: impl Display) {
        self.warning("doubtful-node", Place::Element, message);
    }

    pub(crate) fn parse_now<T: PortValue>(&mut self, port: &str, text: &str) -> Option<T> {
        if entry_named(text, port, self.dialect()).is_some() {
            let message =
                format!("`{port}` is read when the tree loads, so it cannot name an entry");
            self.reject(port, message);
            return None;
        }
        let parsed = convert::<T>(&text.into());
        parsed.map_err(|cause| self.bad_literal(port, &text.into(), T::TYPE_NAME, cause, true)).ok()
    }

    fn position(&self, port: &str) -> Option<usize> {
        self.element.attributes.iter().position(|attribute| *attribute.name == *port)
    }

    /// The value of that attribute, or the element if the XML does not give it.
    pub(crate) fn value_of(&self, port: &str) -> Place {
        self.position(port).map_or(Place::Element, Place::Value)
    }

    pub(crate) fn name_of(&self, port: &str) -> Place {
        self.position(port).map_or(Place::Element, Place::Name)
    }

    pub(crate) fn error(
        &mut self,
        code: &'static str,
        place: Place,
        message: impl Display,
    ) -> &mut Problem {
        let message = message.to_string();
        let problem = Problem {
            is_error: true,
            code,
            message,
            place,
            label: None,
            note: None,
            is_declared: false,
        };
        self.binder.problems.push_mut(problem)
    }

    pub(crate) fn warning(
        &mut self,
        code: &'static str,
        place: Place,
        message: impl Display,
    ) -> &mut Problem {
        let problem = self.error(code, place, message);
        problem.is_error = false;
        problem
    }

    /// Whether the XML gives the port, and not as a blank.
    pub(crate) fn is_given(&self, port: &str) -> bool {
        self.position(port)
            .is_some_and(|position| !self.element.attributes[position].value.is_empty())
    }

    /// For a declared node, whose required port would send its field's default if it were blank.
    pub(crate) fn refuse_blanks(&mut self) {
        for port in self.model().ports.iter().filter(|port| port.required) {
            if self.text(&port.name).is_some() && self.text_or_default(&port.name).is_none() {
                let message =
                    format!("`{}` needs its port `{}`, which is blank", self.model().id, port.name);
                self.error("missing-port", self.name_of(&port.name), message);
            }
        }
    }

    /// Only a warning, since Groot2 saves such ports, and the node may never be reached.
    pub(crate) fn warn_of_blank(&mut self, port: &str) {
        let message = format!("`{}` needs its port `{port}`, which is blank", self.model().id);
        self.warning("missing-port", self.name_of(port), message);
    }

    /// Whether `key` means a root entry to this node, which its subtree has no entry to hide.
    pub(crate) fn is_shared(&self, key: &str) -> bool {
        let whole = || key.split('.').next().unwrap_or(key);
        self.binder.sees_shared_keys
            && self.binder.shared_keys.iter().any(|shared| shared == whole())
            && !self.binder.is_known(self.scope, whole())
    }

    /// The slot of a key, which this does not create as an entry.
    pub(crate) fn slot(&mut self, port: &str, key: &str, access: Access) -> Slot {
        let is_shared = matches!(access, Access::Read | Access::Probe) && self.is_shared(key);
        let slot =
            self.binder.blackboard.resolve(if is_shared { ScopeId::ROOT } else { self.scope }, key);
        let element = self.element;
        let position = || element.attributes.iter().position(|attribute| *attribute.name == *port);
        self.binder.note_access(slot, access, || position().map_or(Place::Element, Place::Value));
        slot
    }

    /// The slot of a key that a port names. The first such port creates the entry and types it.
    pub(crate) fn entry(
        &mut self,
        port: &str,
        key: &str,
        wanted: &'static PortType,
        access: Access,
    ) -> Slot {
        let slot = self.slot(port, key, access);
        let blackboard = &mut self.binder.blackboard;
        let is_set = blackboard.held(slot).is_some();
        let spelt = blackboard.spelling(slot).filter(|_| access == Access::Read);
        let reads_spelling = spelt.is_some_and(|text| (wanted.convert)(&text.into()).is_ok())
            && wanted.kind != Kind::Int;
        let about = blackboard.about_mut(slot);
        about.role = SlotKind::Entry;
        match about.declared {
            _ if reads_spelling => {}
            None if is_set || wanted.kind == Kind::Any => {}
            None => about.declared = Some(wanted),
            Some(first) if !first.admits(wanted) => {
                let message = format!(
                    "entry `{key}` has the type {}, but port `{port}` takes {}",
                    first.name, wanted.name
                );
                self.error("type-clash", self.value_of(port), message).note =
                    Some("an entry gets its type from its first value, or from the first port that names it".into());
            }
            // `speed: 1` in a file must not stop a node from writing 1.5.
            Some(first)
                if (first.kind, wanted.kind, access) == (Kind::Int, Kind::Real, Access::Write) =>
            {
                about.declared = Some(wanted);
            }
            Some(_) => {}
        }
        slot
    }

    pub(crate) fn bind_input(
        &mut self,
        port: &str,
        text: Option<&str>,
        wanted: &'static PortType,
    ) -> Slot {
        let Some(text) = text else { return self.binder.absent(port) };
        match entry_named(text, port, self.dialect()) {
            Some(key) => self.entry(port, key, wanted, Access::Read),
            None => self.bind_literal(port, text, wanted),
        }
    }

    pub(crate) fn bind_output(
        &mut self,
        port: &str,
        text: Option<&str>,
        wanted: &'static PortType,
    ) -> Slot {
        let Some(text) = text.filter(|text| !text.is_empty()) else { return Slot::NOWHERE };
        let is_read_too =
            || self.model().port(port).is_some_and(|port| port.direction == Direction::InOut);
        match entry_named(text, port, self.dialect()) {
            Some(key) => self.entry(port, key, wanted, Access::Write),
            None if self.dialect() == Dialect::V3 => self.slot(port, text, Access::Write),
            None if is_read_too() => Slot::NOWHERE,
            None => {
                let message =
                    format!("output `{port}` is given a literal, so its value goes nowhere");
                self.warning("literal-output", self.value_of(port), message)
                    .suggest(Some(&format!("{{{text}}}")));
                Slot::NOWHERE
            }
        }
    }

    /// Binds an input to a value that was never text, such as a list of the config file.
    pub(crate) fn bind_value(
        &mut self,
        port: &str,
        value: &Value,
        wanted: &'static PortType,
    ) -> Slot {
        let converted = (wanted.convert)(value).unwrap_or_else(|cause| {
            self.bad_literal(port, value, wanted.name, cause, true);
            value.clone()
        });
        self.binder.blackboard.add_private(Some(converted))
    }

    fn bind_literal(&mut self, port: &str, text: &str, wanted: &'static PortType) -> Slot {
        if let Some(slot) = self.binder.literals.get(&wanted.id).and_then(|slots| slots.get(text)) {
            return *slot;
        }
        if text.starts_with("${") && text.ends_with('}') {
            let message = format!("`{text}` names an entry in version 3, but is only text here");
            self.warning("other-dialect", self.value_of(port), message).suggest(Some(&text[1..]));
        }
        let written = Value::from(text);
        let named = self.binder.blackboard.constant_for(&written, wanted.kind);
        match (wanted.convert)(named.unwrap_or(&written)) {
            Ok(value) => {
                let drops_fraction = wanted.kind == Kind::Int
                    && text.contains('.')
                    && f64::parse(text).is_ok_and(|real| real.fract() != 0.0);
                if drops_fraction {
                    let message = format!(
                        "port `{port}` takes a whole number, so `{text}` is read as {value}"
                    );
                    self.warning("dropped-fraction", self.value_of(port), message);
                    return self.binder.blackboard.add_private(Some(value));
                }
                let slot = self.binder.blackboard.add_private(Some(value));
                self.binder.literals.entry(wanted.id).or_default().insert(text.into(), slot);
                slot
            }
            // Groot2 saves a port that was left blank as an empty attribute.
            Err(_) if text.is_empty() => {
                let model = self.model().port(port);
                let default = model.and_then(|port| port.default.as_deref());
                if model.is_some_and(|port| port.required) && default.is_none() {
                    self.warn_of_blank(port);
                }
                self.bind_input(port, default.filter(|default| !default.is_empty()), wanted)
            }
            Err(cause) => {
                // Version 3 loads such a tree, and fails the read when it is tried.
                self.bad_literal(port, &written, wanted.name, cause, self.dialect() != Dialect::V3);
                self.binder.blackboard.add_private(Some(written))
            }
        }
    }

    pub(crate) fn bad_literal(
        &mut self,
        port: &str,
        value: &Value,
        wanted: &str,
        cause: Option<Box<str>>,
        is_error: bool,
    ) {
        let message = format!("port `{port}` takes {wanted}, not {}", value.describe());
        let problem = self.error("bad-literal", self.value_of(port), message);
        (problem.is_error, problem.label) = (is_error, cause.map(String::from));
    }

    pub(crate) fn resource<R: Any>(&mut self) -> Option<&mut R> {
        self.resource.as_mut()?.downcast_mut()
    }
}
