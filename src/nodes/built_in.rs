//! What the registry needs to know of a built-in node.

use crate::engine::{Behavior, Model, NodeKind, Ports, Setup};

/// Which versions of BehaviorTree.CPP have a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Both,
    V4,
    /// With what version 4 has in its place.
    V3(&'static str),
    /// Neither, or not under this name: with the name that they use.
    Misspelt(&'static str),
    Tickwood,
}

pub(crate) struct BuiltIn {
    pub model: Model,
    pub origin: Origin,
    pub build: fn(&mut Setup) -> Behavior,
}

impl BuiltIn {
    pub(super) fn new<P: Ports>(
        id: &str,
        kind: NodeKind,
        origin: Origin,
        build: fn(&mut Setup) -> Behavior,
    ) -> Self {
        BuiltIn { model: Model::of::<P>(id, kind), origin, build }
    }

    pub(super) fn with(mut self, change: impl FnOnce(Model) -> Model) -> Self {
        self.model = change(self.model);
        self
    }

    pub(super) fn described(self, text: &str) -> Self {
        self.with(|model| model.described(text))
    }

    pub(super) fn requiring(self, ports: &[&str]) -> Self {
        self.with(|model| model.requiring(ports))
    }
}
