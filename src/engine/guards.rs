//! Pre- and postconditions: `_skipIf`, `_while`, `_onSuccess` and the rest.
//!
//! They wrap the node that has them, so that the others pay nothing.

use std::any::Any;

use super::error::Aborted;
use super::node::{Core, Logic, Ticked, both_ticks};
use super::{Behavior, Blackboard, Context, Error, Result, Status};

/// A compiled script.
pub(crate) trait Expression: Send {
    /// Runs it for its effects.
    fn run(&self, blackboard: &mut Blackboard) -> Result<()>;

    /// Runs it, and says whether its value is true.
    fn holds(&self, blackboard: &mut Blackboard) -> Result<bool>;

    /// Gives the node that is about to fail this script as its reason, with the values just read.
    fn explain(&self, prefix: &str, value: bool, cx: &Context);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Guard {
    FailureIf,
    SuccessIf,
    SkipIf,
    While,
    OnSuccess,
    OnFailure,
    Post,
    OnHalted,
}

impl Guard {
    pub fn is_precondition(self) -> bool {
        matches!(self, Guard::FailureIf | Guard::SuccessIf | Guard::SkipIf | Guard::While)
    }
}

/// The attributes, in the order of [`Guard`].
pub(crate) const GUARDS: [(&str, Guard); 8] = [
    ("_failureIf", Guard::FailureIf),
    ("_successIf", Guard::SuccessIf),
    ("_skipIf", Guard::SkipIf),
    ("_while", Guard::While),
    ("_onSuccess", Guard::OnSuccess),
    ("_onFailure", Guard::OnFailure),
    ("_post", Guard::Post),
    ("_onHalted", Guard::OnHalted),
];

#[derive(Default)]
pub(crate) struct Guards([Option<Box<dyn Expression>>; GUARDS.len()]);

impl Guards {
    pub fn set(&mut self, guard: Guard, script: impl Expression + 'static) {
        self.0[guard as usize] = Some(Box::new(script));
    }

    pub fn around(self, behavior: Behavior) -> Behavior {
        Behavior { logic: Box::new(Guarded { guards: self, inner: behavior.logic }), ..behavior }
    }

    #[inline(always)]
    fn is(
        &self,
        guard: Guard,
        wanted: bool,
        core: &Core,
        cx: &mut Context,
    ) -> Result<bool, Aborted> {
        let Some(script) = &self.0[guard as usize] else { return Ok(false) };
        match script.holds(&mut cx.blackboard) {
            Ok(value) => Ok(value == wanted),
            Err(cause) => Err(abort(guard, cause, core, cx)),
        }
    }

    #[inline(always)]
    fn run(&self, guard: Guard, core: &Core, cx: &mut Context) -> Result<(), Aborted> {
        let Some(script) = &self.0[guard as usize] else { return Ok(()) };
        script.run(&mut cx.blackboard).map_err(|cause| abort(guard, cause, core, cx))
    }

    /// The result that a precondition gives in place of the node's own.
    #[inline(always)]
    fn verdict(&self, core: &Core, cx: &mut Context) -> Result<Option<Status>, Aborted> {
        if core.head.visible_status() == Status::Idle {
            if self.is(Guard::FailureIf, true, core, cx)? {
                if let Some(script) = &self.0[Guard::FailureIf as usize] {
                    script.explain("_failureIf ", true, cx);
                }
                return Ok(Some(Status::Failure));
            }
            if self.is(Guard::SuccessIf, true, core, cx)? {
                return Ok(Some(Status::Success));
            }
            if self.is(Guard::SkipIf, true, core, cx)? {
                return Ok(Some(Status::Skipped));
            }
        }
        Ok(self.is(Guard::While, false, core, cx)?.then_some(Status::Skipped))
    }
}

#[cold]
fn abort(guard: Guard, cause: Error, core: &Core, cx: &mut Context) -> Aborted {
    let (attribute, _) = GUARDS[guard as usize];
    let script = cx.outline.node(core.head.index).attribute(attribute).unwrap_or_default();
    let cause = format!("{attribute}={script:?}: {cause}");
    cx.abort(core.head.index, cause.into())
}

struct Guarded {
    guards: Guards,
    inner: Box<dyn Logic>,
}

impl Guarded {
    #[inline(always)]
    fn tick_as<const OBSERVED: bool>(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        let status = match self.guards.verdict(core, cx)? {
            Some(status) => {
                if matches!(core.head.status, Status::Running | Status::Skipped) {
                    self.halt(core, cx);
                }
                status
            }
            None => self.inner.tick_as(OBSERVED, core, cx)?,
        };
        if status.is_finished() {
            // Stored first, so that an error in a script does not halt what has finished.
            core.set(status, OBSERVED, cx);
            let outcome =
                if status == Status::Success { Guard::OnSuccess } else { Guard::OnFailure };
            self.guards.run(outcome, core, cx)?;
            self.guards.run(Guard::Post, core, cx)?;
        }
        Ok(status)
    }
}

impl Logic for Guarded {
    both_ticks!();

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        let was_running = core.head.status == Status::Running;
        self.inner.halt(core, cx);
        if was_running {
            // An error waits in the context while the rest of the halt goes on.
            let _ = self.guards.run(Guard::OnHalted, core, cx);
        }
    }

    fn inner(&mut self) -> Option<&mut Box<dyn Logic>> {
        Some(&mut self.inner)
    }

    fn user(&mut self) -> &mut dyn Any {
        self.inner.user()
    }
}
