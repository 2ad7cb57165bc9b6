//! The built-in nodes, a file for each family.

mod branches;
mod decorators;
mod entries;
mod loops;
mod parallel;
mod repeat;
mod scripts;
mod sequences;
mod timed;

pub(crate) use decorators::PassThrough;
pub(crate) use loops::number_or_text;
pub(crate) use scripts::{ScriptAction, ScriptCondition};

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
    fn new<P: Ports>(
        id: &str,
        kind: NodeKind,
        origin: Origin,
        build: fn(&mut Setup) -> Behavior,
    ) -> Self {
        BuiltIn { model: Model::of::<P>(id, kind), origin, build }
    }

    fn with(mut self, change: impl FnOnce(Model) -> Model) -> Self {
        self.model = change(self.model);
        self
    }

    fn described(self, text: &str) -> Self {
        self.with(|model| model.described(text))
    }

    fn requiring(self, ports: &[&str]) -> Self {
        self.with(|model| model.requiring(ports))
    }
}

pub(crate) fn built_ins() -> impl Iterator<Item = BuiltIn> {
    let families = [
        sequences::all,
        parallel::all,
        branches::all,
        decorators::all,
        repeat::all,
        timed::all,
        loops::all,
        scripts::all,
        entries::all,
    ];
    families.into_iter().flat_map(|family| family())
}
