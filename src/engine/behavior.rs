//! From the traits that users write to the one that the tick calls.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{self, Poll, Waker};

use super::error::{Aborted, from_panic};
use super::node::{Core, Logic, Ticked, both_ticks};
use super::{
    Action, AsyncAction, Child, Children, Condition, Context, Control, Decorator, NodeKind, Result,
    Status, SyncAction,
};

/// A node of any kind, ready to be put in a tree: what a [builder](crate::Registry::builder)
/// returns.
pub struct Behavior {
    pub(super) logic: Box<dyn Logic>,
    pub(crate) kind: NodeKind,
    pub(crate) sends_goals: bool,
    /// Whether it is a leaf that may outlast a tick.
    pub(crate) may_run: bool,
}

impl Behavior {
    fn new(kind: NodeKind, logic: impl Logic + 'static) -> Self {
        Behavior { logic: Box::new(logic), kind, sends_goals: false, may_run: false }
    }

    /// A condition.
    pub fn condition<N: Condition>(node: N) -> Self {
        let run = |node: &mut N, cx: &mut Context| node.check(cx);
        Behavior::new(NodeKind::Condition, Instant { node, run })
    }

    /// An action that is done within one tick.
    pub fn sync_action<N: SyncAction>(node: N) -> Self {
        Behavior::new(NodeKind::Action, Instant { node, run: N::run })
    }

    /// An action that may last several ticks.
    pub fn action(node: impl Action) -> Self {
        Behavior { may_run: true, ..Behavior::new(NodeKind::Action, Stateful(node)) }
    }

    /// An action whose work is a future.
    pub fn async_action<N: AsyncAction>(node: N) -> Self {
        let polled = Polled { node, start: N::on_start, future: Box::pin(None), waker: None };
        Behavior { may_run: true, ..Behavior::new(NodeKind::Action, polled) }
    }

    /// A decorator.
    pub fn decorator(node: impl Decorator) -> Self {
        Behavior::new(NodeKind::Decorator, Decorating(node))
    }

    /// A control.
    pub fn control(node: impl Control) -> Self {
        Behavior::new(NodeKind::Control, Controlling(node))
    }
}

/// Runs a node's own code. A panic in it becomes an error, so that the tree is still halted and
/// its goals cancelled.
#[inline(always)]
fn call<T>(
    core: &mut Core,
    cx: &mut Context,
    code: impl FnOnce(&mut Core, &mut Context) -> Result<T>,
) -> Result<T, Aborted> {
    let attempt = || code(core, cx).map_err(|error| cx.abort(core.head.index, error));
    catch_unwind(AssertUnwindSafe(attempt))
        .unwrap_or_else(|panic| Err(cx.abort(core.head.index, from_panic(panic))))
}

/// [`call`] for code that may start something, which the halt that follows an error must stop.
#[inline(always)]
fn call_stateful(
    core: &mut Core,
    cx: &mut Context,
    code: impl FnOnce(&mut Core, &mut Context) -> Result<Status>,
) -> Ticked {
    call(core, cx, code).map_err(|aborted| leave_running(aborted, core, cx))
}

#[cold]
#[inline(never)]
fn leave_running(aborted: Aborted, core: &mut Core, cx: &mut Context) -> Aborted {
    core.set(Status::Running, cx.observed, cx);
    aborted
}

#[cold]
#[inline(never)]
fn refuse_idle(core: &mut Core, cx: &mut Context) -> Ticked {
    call_stateful(core, cx, |_, _| Err("a tick cannot give IDLE".into()))
}

/// [`call`] outside a tick. An error waits in the context while the rest of the halt goes on.
fn notify(core: &mut Core, cx: &mut Context, code: impl FnOnce(&mut Core, &mut Context)) {
    let was_notifying = std::mem::replace(&mut cx.is_notifying, true);
    let _ = call(core, cx, |core, cx| {
        code(core, cx);
        Ok(())
    });
    cx.is_notifying = was_notifying;
}

#[inline(always)]
fn tick_leaf(
    core: &mut Core,
    cx: &mut Context,
    code: impl FnOnce(&mut Context) -> Result<Status>,
) -> Ticked {
    if core.head.status.is_finished() {
        return Ok(core.head.status);
    }
    let status = call_stateful(core, cx, |_, cx| code(cx))?;
    match status {
        Status::Idle => return refuse_idle(core, cx),
        Status::Skipped => core.set(Status::Idle, cx.observed, cx),
        _ => {}
    }
    Ok(status)
}

/// What follows a parent's own code. `reset` is for its children, once it has finished.
#[inline(always)]
fn conclude_parent(
    status: Status,
    core: &mut Core,
    cx: &mut Context,
    reset: impl FnOnce(&mut Core, &mut Context),
) -> Ticked {
    if status.is_finished() {
        reset(core, cx);
    } else if status != Status::Running {
        return conclude_unfinished(status, core, cx);
    }
    Ok(status)
}

#[cold]
#[inline(never)]
fn conclude_unfinished(status: Status, core: &mut Core, cx: &mut Context) -> Ticked {
    if status == Status::Idle {
        return refuse_idle(core, cx);
    }
    for child in &mut core.children {
        if child.core.head.status == Status::Running {
            child.reset(cx.observed, cx);
        }
    }
    core.set(Status::Skipped, cx.observed, cx);
    Ok(Status::Skipped)
}

struct Instant<N, R> {
    node: N,
    run: R,
}

impl<N, R> Logic for Instant<N, R>
where
    N: Send + 'static,
    R: Fn(&mut N, &mut Context) -> Result<bool> + Send,
{
    fn tick(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        call(core, cx, |_, cx| (self.run)(&mut self.node, cx).map(Status::from))
    }

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        core.finish_halt(cx);
    }

    fn user(&mut self) -> &mut dyn Any {
        &mut self.node
    }
}

struct Stateful<N>(N);

impl<N: Action> Logic for Stateful<N> {
    fn tick(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        if N::RESTARTS && core.head.status.is_finished() {
            core.set(Status::Idle, cx.observed, cx);
        }
        let is_running = core.head.status == Status::Running;
        tick_leaf(
            core,
            cx,
            |cx| if is_running { self.0.on_running(cx) } else { self.0.on_start(cx) },
        )
    }

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        notify(core, cx, |_, cx| self.0.on_halted(cx));
        core.finish_halt(cx);
    }

    fn user(&mut self) -> &mut dyn Any {
        &mut self.0
    }
}

/// `start` is [`AsyncAction::on_start`]: passing it is the only way to name its future's type.
struct Polled<N, F> {
    node: N,
    start: fn(&mut N, &mut Context) -> Result<F>,
    future: Pin<Box<Option<F>>>,
    waker: Option<Waker>,
}

impl<N: AsyncAction, F: Future<Output = N::Reply> + Send> Logic for Polled<N, F> {
    fn tick(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        tick_leaf(core, cx, |cx| {
            if self.future.is_none() {
                self.future.set(Some((self.start)(&mut self.node, cx)?));
            }
            let waker = self.waker.get_or_insert_with(|| cx.wake.waker());
            let future = self.future.as_mut().as_pin_mut();
            match future.map(|future| future.poll(&mut task::Context::from_waker(waker))) {
                Some(Poll::Ready(reply)) => {
                    self.future.set(None);
                    self.node.on_reply(reply, cx)
                }
                _ => Ok(Status::Running),
            }
        })
    }

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        notify(core, cx, |_, _| self.future.set(None));
        core.finish_halt(cx);
    }

    fn user(&mut self) -> &mut dyn Any {
        &mut self.node
    }
}

struct Decorating<N>(N);

#[inline(always)]
fn child<'a>(core: &'a mut Core, observed: bool, cx: &Context) -> Child<'a> {
    Child { node: &mut core.children[0], parent: cx.current, observed }
}

impl<N: Decorator> Decorating<N> {
    #[inline(always)]
    fn tick_as<const OBSERVED: bool>(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        if self.0.starts_running() {
            core.set(Status::Running, OBSERVED, cx);
        }
        let status =
            call_stateful(core, cx, |core, cx| self.0.tick(&mut child(core, OBSERVED, cx), cx))?;
        conclude_parent(status, core, cx, |core, cx| {
            if !N::RESETS_CHILDREN && (!N::STRANDS_CHILD || core.head.sends_goals) {
                core.children[0].reset(OBSERVED, cx);
            }
        })
    }
}

impl<N: Decorator> Logic for Decorating<N> {
    both_ticks!();

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        notify(core, cx, |_, cx| self.0.on_halted(cx));
        core.finish_halt(cx);
    }

    fn timer_expired(&mut self, core: &mut Core, cx: &mut Context) {
        notify(core, cx, |core, cx| self.0.on_timer(&mut child(core, cx.observed, cx), cx));
    }

    fn tree_halted(&mut self) {
        self.0.on_tree_halted();
    }

    fn user(&mut self) -> &mut dyn Any {
        &mut self.0
    }
}

struct Controlling<N>(N);

#[inline(always)]
fn children<'a>(core: &'a mut Core, observed: bool, cx: &Context) -> Children<'a> {
    Children { nodes: &mut core.children, parent: cx.current, observed }
}

impl<N: Control> Controlling<N> {
    #[inline(always)]
    fn tick_as<const OBSERVED: bool>(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        if self.0.starts_running() {
            core.set(Status::Running, OBSERVED, cx);
        }
        let status =
            call_stateful(core, cx, |core, cx| self.0.tick(&mut children(core, OBSERVED, cx), cx))?;
        conclude_parent(status, core, cx, |core, cx| {
            if !N::RESETS_CHILDREN {
                core.reset_children(OBSERVED, cx);
            }
        })
    }
}

impl<N: Control> Logic for Controlling<N> {
    both_ticks!();

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        notify(core, cx, |core, cx| self.0.on_halted(&mut children(core, cx.observed, cx), cx));
        core.finish_halt(cx);
    }

    fn tree_halted(&mut self) {
        self.0.on_tree_halted();
    }

    fn user(&mut self) -> &mut dyn Any {
        &mut self.0
    }
}
