//! What all kinds of declared node share: their ports, and where a mistake is told.

use std::sync::Arc;

use serde_saphyr::Spanned;

use super::declaration::{DeclaredPort, NodeDeclaration, as_attribute, compound};
use super::port_types::PortTypes;
use super::yaml::error;
use crate::engine::{Direction, Model, NodeKind, Port, Value, listed};
use crate::load::Report;
use crate::ros_nodes::{Binding, PortRules};
use crate::script::{NameUse, UsedNames};
use crate::xml::Source;

pub(super) struct DeclarationReader<'a> {
    pub id: &'a str,
    pub spanned: &'a Spanned<NodeDeclaration>,
    pub source: &'a Arc<Source>,
    pub port_types: &'a PortTypes,
    pub report: &'a mut Report,
}

impl<'a> DeclarationReader<'a> {
    pub fn binding<T>(&self, port: &str, text: &str, at: &Spanned<T>) -> Binding {
        let place = format!("{}:{}", self.source.name, at.referenced.line());
        Binding { declared_at: Some(place), ..Binding::new(port, text) }
    }

    pub fn refuse<T>(&mut self, at: &Spanned<T>, message: impl std::fmt::Display) {
        self.report.add(error(self.source, "bad-node", at, message));
    }

    pub fn ports(&self) -> impl Iterator<Item = (&'a String, &'a DeclaredPort)> + use<'a> {
        self.spanned.value.ports.iter().map(|(name, port)| (name, &port.value.0))
    }

    /// `port` gives what the node's kind makes of each port, to which the declaration's own keys are added.
    pub fn model(&self, kind: NodeKind, port: impl Fn(&str, &DeclaredPort) -> Port) -> Model {
        let ports = self.ports().map(|(name, declared)| {
            let mut port = port(name, declared).described(&declared.description);
            if let Some(typed) =
                declared.type_name.as_ref().and_then(|name| self.port_types.get(name))
            {
                (port.type_name, port.port_type) = (typed.name.into(), typed);
            }
            port.direction = declared.direction.map_or(port.direction, Direction::from);
            port.default = declared.default.as_ref().map(|value| as_attribute(value, self.source));
            port.required |= declared.required;
            port
        });
        Model {
            ports: ports.collect(),
            ..Model::new(self.id, kind).described(&self.spanned.value.description)
        }
    }

    /// The model of a node whose ports go to no `Ros*` node. `what` is its kind, as in "a script".
    pub fn plain_model(&mut self, what: &str, kind: NodeKind, used: &UsedNames) -> Model {
        let NodeDeclaration { type_name, set, before, after, .. } = &self.spanned.value;
        let has_fields =
            self.ports().any(|(_, port)| port.field.is_some() || port.lookup.is_some());
        if type_name.is_some()
            || !set.is_empty()
            || has_fields
            || before.is_some()
            || after.is_some()
        {
            let keys = "`type`, `set`, `field`, `lookup`, `before` or `after`";
            self.refuse(self.spanned, format!("`{}` is {what}, so it has no {keys}", self.id));
        }
        self.model(kind, |name, _| Port::new::<Value>(name, direction_of(used.get(name))))
    }

    pub fn rules(&self, used: UsedNames) -> PortRules {
        let typed =
            self.ports().filter(|(_, port)| port.type_name.is_some()).map(|(name, _)| name.clone());
        let defaults = self
            .ports()
            .filter_map(|(name, port)| Some((name.clone(), compound(port.default.as_ref()?)?)));
        PortRules {
            typed: typed.collect(),
            defaults: defaults.collect(),
            used,
            resets_literals: false,
        }
    }

    pub fn check_types(&mut self) {
        for port in self.spanned.value.ports.values() {
            let Some(name) = &port.value.0.type_name else { continue };
            if self.port_types.get(name).is_none() {
                let unknown =
                    error(self.source, "bad-node", port, format!("there is no port type `{name}`"));
                self.report.add(
                    unknown.note(format!("the types are {}", listed(self.port_types.names()))),
                );
            } else if port.value.0.lookup.is_some() {
                self.refuse(port, "a port has a `lookup` or a `type`, not both");
            }
        }
    }
}

/// That of a port which scripts use so.
pub(super) fn direction_of(usage: Option<NameUse>) -> Direction {
    match usage.unwrap_or_default() {
        NameUse { writes: false, .. } => Direction::Input,
        NameUse { reads: false, probes: false, .. } => Direction::Output,
        NameUse { .. } => Direction::InOut,
    }
}
