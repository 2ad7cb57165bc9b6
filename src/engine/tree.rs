//! A loaded tree: ticking it, halting it and looking into it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::node::MAX_NODE_TICKS;
use super::{
    Blackboard, Context, Node, NodeInfo, Observer, Outline, Status, Stopwatch, TickError,
    TimeSpent, WakeHandle,
};

/// How often [`Tree::tick_through_yields`] ticks again, so that an endless loop of instant nodes
/// still lets the host handle its events.
const MAX_EXTRA_TICKS: usize = 100;

/// A tree ready to tick, with its blackboard. A [`Registry`](crate::Registry) loads one.
///
/// It reads no clock: you pass the time, from any origin, and it must not go back.
/// [`Driver`](crate::Driver) does that with a real clock. Dropping a tree halts it.
///
/// ```
/// use tickwood::prelude::*;
///
/// let mut tree = Registry::new().load_str(
///     r#"<root BTCPP_format="4">
///          <BehaviorTree ID="Nap"><Sleep name="nap" msec="500" _onHalted="woken := true"/></BehaviorTree>
///        </root>"#,
/// )?;
/// assert_eq!(tree.tick(Duration::ZERO)?, Status::Running);
/// let (node, status) = tree.nodes().next().unwrap();
/// assert_eq!((node.name(), node.id(), status), ("nap", "Sleep", Status::Running));
/// assert_eq!(node.attribute("msec"), Some("500"));
///
/// tree.halt()?;
/// assert!(tree.blackboard().get::<bool>("woken")?);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub struct Tree {
    root: Node,
    cx: Context,
}

impl Tree {
    pub(crate) fn new(root: Node, blackboard: Blackboard, outline: Outline) -> Self {
        Tree { root, cx: Context::new(blackboard, outline) }
    }

    /// Ticks the root exactly once. A root that does not give RUNNING starts afresh the next time.
    pub fn tick(&mut self, now: Duration) -> Result<Status, TickError> {
        self.advance(now)?;
        self.cx.node_ticks_left = MAX_NODE_TICKS;
        self.cx.yielded = false;
        self.cx.tick_count += 1;
        self.cx.is_first_tick = self.status() != Status::Running;
        let status = self.root.tick(self.cx.observed, &mut self.cx).unwrap_or(Status::Running);
        if status.is_finished() {
            self.root.reset(self.cx.observed, &mut self.cx);
        }
        self.conclude().map(|()| status)
    }

    /// Ticks, and ticks again at once while a node has yielded or woken the tree, up to 100 times:
    /// BehaviorTree.CPP's `tickOnce`.
    pub fn tick_through_yields(&mut self, now: Duration) -> Result<Status, TickError> {
        self.tick_until(now, |_| false)
    }

    /// [`Self::tick_through_yields`], but it does not tick again once the tree `is_to_stop`.
    #[inline]
    pub(crate) fn tick_until(
        &mut self,
        now: Duration,
        is_to_stop: impl Fn(&Tree) -> bool,
    ) -> Result<Status, TickError> {
        self.take_wake_up();
        let mut status = self.tick(now)?;
        for _ in 0..MAX_EXTRA_TICKS {
            if status != Status::Running || is_to_stop(self) || !self.take_wake_up() {
                break;
            }
            status = self.tick(now)?;
        }
        Ok(status)
    }

    /// Moves the time on without a tick. Timers that are due fire, so a `Timeout` halts its child.
    #[inline]
    pub fn advance(&mut self, now: Duration) -> Result<(), TickError> {
        self.cx.now = now;
        self.cx.blackboard.set_now(now);
        if self.cx.timers.may_be_due(now) { self.fire_timers() } else { Ok(()) }
    }

    #[cold]
    fn fire_timers(&mut self) -> Result<(), TickError> {
        self.cx.node_ticks_left = MAX_NODE_TICKS;
        self.cx.timers.collect_due(self.cx.now);
        while let Some(index) = self.cx.timers.pop_due() {
            let node = self.root.find(index);
            self.cx.current = node.core.head;
            node.logic.timer_expired(&mut node.core, &mut self.cx);
            self.cx.yielded = true;
        }
        self.conclude()
    }

    /// Halts every running node, inner ones first. An error in an `_onHalted` script does not stop
    /// the rest from being halted.
    pub fn halt(&mut self) -> Result<(), TickError> {
        self.halt_nodes();
        self.conclude()
    }

    fn halt_nodes(&mut self) {
        self.cx.node_ticks_left = MAX_NODE_TICKS;
        self.cx.is_halting_tree = true;
        self.root.halt_all(&mut self.cx);
        self.cx.is_halting_tree = false;
    }

    /// Halts the tree if there was an error, and tells the observers what has changed.
    #[inline(always)]
    fn conclude(&mut self) -> Result<(), TickError> {
        if self.cx.error.is_some() {
            return self.conclude_with_error();
        }
        if self.cx.observed {
            self.cx.flush_transitions();
        }
        Ok(())
    }

    #[cold]
    fn conclude_with_error(&mut self) -> Result<(), TickError> {
        self.halt_nodes();
        self.cx.flush_transitions();
        self.cx.error.take().map_or(Ok(()), |error| Err(*error))
    }

    /// The ID of the main tree.
    pub fn id(&self) -> &str {
        &self.cx.outline.tree_id
    }

    /// Whether both are builds of one tree of one blueprint.
    pub(crate) fn has_same_outline(&self, other: &Tree) -> bool {
        let (own, other) = (&self.cx.outline, &other.cx.outline);
        Arc::ptr_eq(&own.elements, &other.elements)
            && own.nodes[0].element == other.nodes[0].element
    }

    /// RUNNING or IDLE.
    pub fn status(&self) -> Status {
        self.root.core.head.visible_status()
    }

    /// The root blackboard.
    #[inline]
    pub fn blackboard(&self) -> &Blackboard {
        &self.cx.blackboard
    }

    /// The root blackboard, to write between ticks.
    #[inline]
    pub fn blackboard_mut(&mut self) -> &mut Blackboard {
        &mut self.cx.blackboard
    }

    /// Every node with its status, in the order of their uids.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeInfo<'_>, Status)> {
        let mut waiting = vec![&self.root];
        std::iter::from_fn(move || {
            let core = &waiting.pop()?.core;
            waiting.extend(core.children.iter().rev());
            Some((self.cx.outline.node(core.head.index), core.head.visible_status()))
        })
    }

    /// The node with that uid.
    pub fn node(&self, uid: u32) -> Option<NodeInfo<'_>> {
        let index = uid.checked_sub(1)?;
        ((index as usize) < self.cx.outline.nodes.len()).then(|| self.cx.outline.node(index))
    }

    /// Each node of the Rust type `N`, to give it what it could not have when it was built.
    ///
    /// ```
    /// # use tickwood::prelude::*;
    /// #[derive(Default)]
    /// struct IsCalibrated { wheel_radius: Option<f64> }
    /// # impl Condition for IsCalibrated {
    /// #     fn check(&mut self, _: &Context) -> Result<bool> { Ok(self.wheel_radius.is_some()) }
    /// # }
    ///
    /// let mut registry = Registry::new();
    /// registry.condition_with("IsCalibrated", |()| Ok(IsCalibrated::default()))?;
    /// let mut tree = registry.load_str("<root><BehaviorTree><IsCalibrated/></BehaviorTree></root>")?;
    /// tree.nodes_mut::<IsCalibrated>().for_each(|node| node.wheel_radius = Some(0.1));
    /// assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    pub fn nodes_mut<N: Any>(&mut self) -> impl Iterator<Item = &mut N> {
        self.node_values().filter_map(<dyn Any>::downcast_mut)
    }

    /// Each node's own value, in the order of their uids.
    pub(crate) fn node_values(&mut self) -> impl Iterator<Item = &mut dyn Any> {
        let mut waiting = vec![&mut self.root];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.core.children.iter_mut().rev());
            Some(node.logic.user())
        })
    }

    /// Adds an observer.
    pub fn observe(&mut self, observer: impl Observer) {
        self.cx.transitions.add(observer);
        self.cx.observed = true;
    }

    /// Adds an observer that reads the blackboard. All then get each change as it happens.
    pub(crate) fn observe_at_once(&mut self, observer: impl Observer) {
        self.observe(observer);
        self.cx.transitions.stop_batching();
    }

    /// The first observer of type `O`.
    pub fn observer<O: Observer>(&self) -> Option<&O> {
        self.cx.transitions.find()
    }

    /// The first observer of type `O`, to change.
    pub fn observer_mut<O: Observer>(&mut self) -> Option<&mut O> {
        self.cx.transitions.find_mut()
    }

    /// A handle with which any thread can ask for a tick.
    pub fn wake_handle(&self) -> WakeHandle {
        self.cx.wake_handle()
    }

    /// Has `waker` called whenever a [`WakeHandle`] or an async action's future wakes the tree.
    pub fn set_waker(&mut self, waker: Waker) {
        self.cx.wake.set_host(waker);
    }

    /// Whether a node has yielded or woken the tree, which lowers the flag.
    pub fn take_wake_up(&mut self) -> bool {
        std::mem::take(&mut self.cx.yielded) | self.cx.wake.take()
    }

    /// When the earliest timer is due. A host that ticks then keeps `Sleep` and the like exact.
    pub fn next_timer(&self) -> Option<Duration> {
        self.cx.timers.next_deadline()
    }

    /// [`take_wake_up`](Self::take_wake_up), but a yield does not count.
    pub(crate) fn take_wake_up_from_outside(&mut self) -> bool {
        self.cx.yielded = false;
        self.cx.wake.take()
    }

    pub(crate) fn may_have_timer_due(&self, now: Duration) -> bool {
        self.cx.timers.may_be_due(now)
    }

    /// Has a node give `status` when it is next ticked, or with `None` its own result again.
    pub(crate) fn force(&mut self, uid: u32, status: Option<Status>) {
        self.root.find(uid - 1).force(status, &mut self.cx);
    }

    pub(crate) fn clear_forced(&mut self) {
        self.cx.forced.values_mut().for_each(|status| *status = None);
    }

    /// The nodes that have yet to give a forced result.
    pub(crate) fn forced(&self) -> impl Iterator<Item = (NodeInfo<'_>, Status)> {
        self.cx
            .forced
            .iter()
            .filter_map(|(index, status)| Some((self.cx.outline.node(*index), (*status)?)))
    }

    pub(crate) fn time_nodes(&mut self, stopwatch: Stopwatch) {
        self.root.time_all(stopwatch);
    }

    pub(crate) fn take_time_spent(&mut self) -> TimeSpent {
        std::mem::take(&mut self.cx.timing.spent)
    }

    pub(crate) fn context(&self) -> &Context {
        &self.cx
    }

    pub(crate) fn context_mut(&mut self) -> &mut Context {
        &mut self.cx
    }

    /// The place for what the host lends to its own nodes.
    pub(crate) fn resource(&mut self) -> &mut Option<Box<dyn Any + Send>> {
        &mut self.cx.resource
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if let Err(error) = self.halt() {
            log::error!("{error}");
        }
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tree").field("id", &self.id()).field("status", &self.status()).finish()
    }
}
