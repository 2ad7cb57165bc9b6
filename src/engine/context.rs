//! What a node can reach while it is ticked.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use super::error::Aborted;
use super::forcing::ForcedResults;
use super::node::Head;
use super::observer::{StatusChange, TransitionBuffer, TreeAt};
use super::timers::Timers;
use super::timing::Timing;
use super::{
    Blackboard, Error, In, NodeInfo, Out, Outline, PortError, PortValue, Stamp, Status, TickError,
    WakeHandle,
};

/// A node's view of its tree during a tick: its ports, the time, and its own name and status.
pub struct Context {
    pub(crate) blackboard: Blackboard,
    /// The node being ticked, with its status as the tick began.
    pub(super) current: Head,
    pub(super) node_ticks_left: u32,
    pub(crate) observed: bool,
    pub(super) yielded: bool,
    pub(super) now: Duration,
    pub(super) tick_count: u64,
    pub(super) is_first_tick: bool,
    /// Whether a loop above the node has just gone on to another item.
    pub(crate) has_new_item: bool,
    /// Whether the whole tree is being halted, and not one branch.
    pub(crate) is_halting_tree: bool,
    /// Whether the node is being told of a halt or a timer, and not ticked.
    pub(crate) is_notifying: bool,
    pub(super) error: Option<Box<TickError>>,
    pub(super) forced: ForcedResults,
    pub(super) timers: Timers,
    pub(super) timing: Timing,
    pub(super) transitions: TransitionBuffer,
    pub(super) outline: Outline,
    pub(super) wake: WakeHandle,
    /// What the host lends to its own nodes, such as the access to the robot.
    pub(super) resource: Option<Box<dyn Any + Send>>,
}

impl Context {
    pub(super) fn new(blackboard: Blackboard, outline: Outline) -> Self {
        Context {
            now: blackboard.now(),
            blackboard,
            current: Head { index: 0, status: Status::Idle, sends_goals: false },
            node_ticks_left: 0,
            tick_count: 0,
            is_first_tick: true,
            has_new_item: false,
            is_halting_tree: false,
            is_notifying: false,
            observed: false,
            yielded: false,
            error: None,
            forced: ForcedResults::new(),
            timers: Timers::default(),
            timing: Timing::default(),
            transitions: TransitionBuffer::default(),
            outline,
            wake: WakeHandle::default(),
            resource: None,
        }
    }

    /// Reads an input. `?` makes a failed read an error that halts the tree; match on it to choose
    /// otherwise.
    ///
    /// ```
    /// use tickwood::PortError;
    /// use tickwood::prelude::*;
    ///
    /// ports! { struct IsCharged { level: In<f64> } }
    ///
    /// impl Condition for IsCharged {
    ///     fn check(&mut self, cx: &Context) -> Result<bool> {
    ///         match cx.get(self.level) {
    ///             Err(PortError::Unset { .. }) => Ok(false), // No reading yet.
    ///             level => Ok(level? > 0.8),
    ///         }
    ///     }
    /// }
    /// # let mut registry = Registry::new();
    /// # registry.condition::<IsCharged>("IsCharged")?;
    /// # let xml = r#"<root><BehaviorTree><IsCharged level="{battery}"/></BehaviorTree></root>"#;
    /// # assert_eq!(registry.load_str(xml)?.tick(Duration::ZERO)?, Status::Failure);
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    #[inline]
    pub fn get<T: PortValue>(&self, port: impl Into<In<T>>) -> Result<T, PortError> {
        self.blackboard.copy_slot(port.into().0)
    }

    /// Reads an input without copying it, unless it has to be converted.
    #[inline]
    pub fn get_ref<T: PortValue>(&self, port: impl Into<In<T>>) -> Result<Cow<'_, T>, PortError> {
        self.blackboard.read_slot(port.into().0)
    }

    /// Writes an output. If the XML names no entry for it, nothing happens.
    #[inline]
    pub fn set<T: PortValue>(
        &mut self,
        port: impl Into<Out<T>>,
        value: T,
    ) -> Result<(), PortError> {
        self.blackboard.write_slot(port.into().0, value)
    }

    /// [`set`](Self::set) for text, which reuses the entry's buffer.
    #[inline]
    pub fn set_str(&mut self, port: impl Into<Out<String>>, text: &str) -> Result<(), PortError> {
        self.blackboard.write_text(port.into().0, text)
    }

    /// Makes the entry of an output unset again.
    pub fn clear<T>(&mut self, port: impl Into<Out<T>>) {
        *self.blackboard.held_mut(port.into().0) = None;
    }

    /// When the entry of an input was last written, if it holds a value.
    pub fn stamp<T>(&self, port: impl Into<In<T>>) -> Option<Stamp> {
        self.blackboard.stamp_of(port.into().0)
    }

    /// The time that the host gave for this tick.
    #[inline]
    pub fn now(&self) -> Duration {
        self.now
    }

    /// How many ticks the tree has begun. A node that a reactive parent resets on every tick can
    /// tell by it whether it has been ticked without a break.
    pub fn tick_count(&self) -> u64 {
        self.tick_count
    }

    /// Whether this tick starts a run: the tree is new, or has finished or been halted since its
    /// last tick.
    pub fn is_first_tick(&self) -> bool {
        self.is_first_tick
    }

    /// This node's name, ID, path and attributes.
    pub fn node(&self) -> NodeInfo<'_> {
        self.outline.node(self.current.index)
    }

    /// This node's status as this tick or halt began: IDLE if it is starting afresh.
    #[inline]
    pub fn status(&self) -> Status {
        self.current.visible_status()
    }

    /// Says why this node is about to fail. Observers get it with the transition, and the ROS node
    /// shows it in `~/nodes` and the log. With no observer it is not even formatted.
    pub fn explain(&self, reason: impl fmt::Display) {
        self.explain_with_values(false, reason, "");
    }

    /// [`explain`](Self::explain) for a reason that ends with the values which the node read.
    #[inline]
    pub(crate) fn explain_with_values(
        &self,
        is_condition: bool,
        reason: impl fmt::Display,
        values: impl fmt::Display,
    ) {
        if self.observed {
            self.transitions.explain(self.current.index, is_condition, &reason, &values);
        }
    }

    /// [`explain`](Self::explain), and FAILURE to return.
    pub fn fail(&self, reason: impl fmt::Display) -> Status {
        self.explain(reason);
        Status::Failure
    }

    /// RUNNING to return, with a request to be ticked again at once. It lets reactive ancestors
    /// check their conditions at no cost in time.
    #[inline]
    pub fn yield_now(&mut self) -> Status {
        self.yielded = true;
        Status::Running
    }

    /// Asks for a tick at `deadline`, in place of any that this node asked for before. A decorator
    /// also gets [`on_timer`](super::Decorator::on_timer) then. A halt cancels it.
    pub fn set_timer(&mut self, deadline: Duration) {
        self.timers.set(self.current.index, deadline);
    }

    /// Takes back [`set_timer`](Self::set_timer).
    pub fn cancel_timer(&mut self) {
        self.timers.cancel(self.current.index);
    }

    /// A handle with which another thread can ask for a tick.
    pub fn wake_handle(&self) -> WakeHandle {
        self.wake.clone()
    }

    pub(crate) fn resource<R: Any>(&self) -> Option<&R> {
        self.resource.as_ref()?.downcast_ref()
    }

    pub(crate) fn resource_mut<R: Any>(&mut self) -> Option<&mut R> {
        self.resource.as_mut()?.downcast_mut()
    }

    #[cold]
    #[inline(never)]
    pub(super) fn note_slowly(&mut self, change: StatusChange) {
        let Context { transitions, outline, blackboard, now, .. } = self;
        transitions.note_slowly(change, TreeAt { outline, blackboard, time: now });
    }

    pub(super) fn flush_transitions(&mut self) {
        let Context { transitions, outline, blackboard, now, .. } = self;
        transitions.flush(TreeAt { outline, blackboard, time: now });
    }

    /// An error in a method that cannot return one, such as a halt.
    pub(crate) fn raise(&mut self, cause: Error) {
        self.abort(self.current.index, cause);
    }

    /// Keeps the first error of a tick: later ones follow from it.
    #[cold]
    #[inline(never)]
    pub(super) fn abort(&mut self, node: u32, cause: Error) -> Aborted {
        if self.error.is_none() {
            self.error = Some(Box::new(TickError::new(self.outline.node(node), cause)));
        }
        Aborted
    }
}
