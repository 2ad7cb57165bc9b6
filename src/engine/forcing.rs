//! A result that a debugger puts in place of a node's next one. It wraps the node when it is first
//! asked for, so that the others pay nothing.

use std::any::Any;
use std::collections::BTreeMap;

use super::node::{Core, Logic, Ticked, wrap};
use super::{Context, Node, Status};

/// By index, each node that is wrapped, with the result that it has yet to give.
pub(super) type ForcedResults = BTreeMap<u32, Option<Status>>;

impl Node {
    /// It goes inside the pre- and postconditions, so that those act as on any result.
    pub(super) fn force(&mut self, status: Option<Status>, cx: &mut Context) {
        if cx.forced.insert(self.core.head.index, status).is_none() {
            wrap_innermost(&mut self.logic);
        }
    }
}

fn wrap_innermost(logic: &mut Box<dyn Logic>) {
    match logic.inner() {
        Some(inner) => wrap_innermost(inner),
        None => wrap(logic, |inner| Forcible { inner }),
    }
}

struct Forcible {
    inner: Box<dyn Logic>,
}

impl Logic for Forcible {
    fn tick(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        let Some(status) = cx.forced.get_mut(&core.head.index).and_then(Option::take) else {
            return self.inner.tick_as(cx.observed, core, cx);
        };
        if matches!(core.head.status, Status::Running | Status::Skipped) {
            self.inner.halt(core, cx);
        }
        log::info!("`{}` gives {status}, which was forced", cx.node().path());
        cx.explain("its result was forced");
        Ok(status)
    }

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        self.inner.halt(core, cx);
    }

    fn inner(&mut self) -> Option<&mut Box<dyn Logic>> {
        Some(&mut self.inner)
    }

    fn user(&mut self) -> &mut dyn Any {
        self.inner.user()
    }
}
