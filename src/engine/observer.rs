//! Watching a tree's nodes change status.
//!
//! A tick only notes each change in a buffer. Observers get them in order, in batches, by the time
//! the tick or halt returns.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};
use std::time::Duration;

use super::{Blackboard, NodeInfo, Outline, Status};

/// Is told of every change of a node's status. Add one with [`Tree::observe`](super::Tree::observe).
///
/// ```
/// use tickwood::prelude::*;
/// use tickwood::{Observer, Transition};
///
/// #[derive(Default)]
/// struct Failures(Vec<String>);
///
/// impl Observer for Failures {
///     fn on_transition(&mut self, change: &Transition) {
///         if change.status == Status::Failure {
///             self.0.push(change.node.path());
///         }
///     }
/// }
///
/// let xml = r#"<root><BehaviorTree><AlwaysFailure name="never"/></BehaviorTree></root>"#;
/// let mut tree = Registry::new().load_str(xml)?;
/// tree.observe(Failures::default());
/// tree.tick(Duration::ZERO)?;
/// assert_eq!(tree.observer::<Failures>().unwrap().0, ["never"]);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait Observer: Send + 'static {
    /// Called for each change, returns to IDLE included. A skip is no change.
    fn on_transition(&mut self, transition: &Transition);
}

/// A change of one node's status.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Transition<'a> {
    /// The node.
    pub node: NodeInfo<'a>,
    /// Its status before.
    pub previous: Status,
    /// Its status now.
    pub status: Status,
    /// Whether it went from RUNNING to IDLE because it was halted.
    pub halted: bool,
    /// Why it failed, if it [said](super::Context::explain) or its script was false.
    pub reason: Option<&'a str>,
    /// The time of the tick.
    pub time: Duration,
    pub(crate) form: ReasonForm,
    /// It is as the node left it only for [`Tree::observe_at_once`](super::Tree::observe_at_once).
    pub(crate) blackboard: &'a Blackboard,
}

impl fmt::Debug for Transition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Transition { node, previous, status, halted, reason, time, .. } = self;
        (f.debug_struct("Transition").field("node", node).field("previous", previous))
            .field("status", status)
            .field("halted", halted)
            .field("reason", reason)
            .field("time", time)
            .finish()
    }
}

/// What is known of a reason beside its text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReasonForm {
    /// Whether it is only a false condition, by which trees make their choices.
    pub is_condition: bool,
    /// How many bytes at its end give values, which may differ in each tick.
    pub value_bytes: usize,
}

/// Writes to the [`log`] crate: failures with a reason as warnings, unless that is only a false
/// condition, and the rest at debug level.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LogObserver {}

impl Observer for LogObserver {
    fn on_transition(&mut self, transition: &Transition) {
        let Transition { node, previous, status, .. } = transition;
        let level = if transition.form.is_condition { log::Level::Debug } else { log::Level::Warn };
        match transition.reason {
            Some(reason) => log::log!(level, "{}: {previous} -> {status}: {reason}", node.path()),
            None if transition.halted => log::debug!("{}: halted", node.path()),
            None => log::debug!("{}: {previous} -> {status}", node.path()),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct StatusChange {
    pub node: u32,
    pub previous: Status,
    pub status: Status,
    pub halted: bool,
}

/// The buffer is handed over once it holds this many changes, so that a long tick cannot grow it.
const BATCH: usize = 128;

/// Room for the reason of any false condition, so that the first one allocates nothing.
const REASON_BYTES: usize = 2048;

const REASON_WAITS: usize = 1 << 31;

/// The tree in which changes have happened.
#[derive(Clone, Copy)]
pub(super) struct TreeAt<'a> {
    pub outline: &'a Outline,
    pub blackboard: &'a Blackboard,
    pub time: &'a Duration,
}

/// One dynamic call for a batch, and the observer's own method inlined in the loop.
trait Batched: Any + Send {
    fn deliver(
        &mut self,
        changes: &[StatusChange],
        reason: Option<(&str, ReasonForm)>,
        tree: TreeAt,
    );
}

impl<O: Observer> Batched for O {
    fn deliver(
        &mut self,
        changes: &[StatusChange],
        reason: Option<(&str, ReasonForm)>,
        tree: TreeAt,
    ) {
        let (TreeAt { outline, blackboard, time: &time }, (reason, form)) = (tree, reason.unzip());
        let form = form.unwrap_or_default();
        for &StatusChange { node, previous, status, halted } in changes {
            let node = outline.node(node);
            self.on_transition(&Transition {
                node,
                previous,
                status,
                halted,
                reason,
                time,
                form,
                blackboard,
            });
        }
    }
}

#[derive(Default)]
pub(super) struct TransitionBuffer {
    /// As long as a batch, once there is an observer.
    changes: Box<[StatusChange]>,
    /// How many of them are in use. While a reason waits it is past the end, so that one test finds
    /// both a full buffer and a reason.
    used: Cell<usize>,
    observers: Vec<Box<dyn Batched>>,
    /// The node that `reason` is from. Cells, as a condition has only a shared context.
    explained: Cell<Option<(u32, ReasonForm)>>,
    reason: RefCell<String>,
}

impl TransitionBuffer {
    pub fn add(&mut self, observer: impl Observer) {
        let blank =
            StatusChange { node: 0, previous: Status::Idle, status: Status::Idle, halted: false };
        if self.observers.is_empty() {
            self.changes = [blank; BATCH].into();
            self.reason.get_mut().reserve(REASON_BYTES);
        }
        self.observers.push(Box::new(observer));
    }

    /// With no room in the buffer, each change is delivered as it happens.
    pub fn stop_batching(&mut self) {
        self.changes = Box::default();
    }

    pub fn find<O: Observer>(&self) -> Option<&O> {
        self.observers.iter().find_map(|observer| (&**observer as &dyn Any).downcast_ref())
    }

    pub fn find_mut<O: Observer>(&mut self) -> Option<&mut O> {
        self.observers
            .iter_mut()
            .find_map(|observer| (&mut **observer as &mut dyn Any).downcast_mut())
    }

    pub fn explain(
        &self,
        node: u32,
        is_condition: bool,
        reason: &dyn fmt::Display,
        values: &dyn fmt::Display,
    ) {
        let mut text = self.reason.borrow_mut();
        text.clear();
        let form = write!(text, "{reason}").and_then(|()| {
            let start = text.len();
            write!(text, "{values}")?;
            Ok(ReasonForm { is_condition, value_bytes: text.len() - start })
        });
        self.explained.set(form.ok().map(|form| (node, form)));
        self.used.update(|used| used | REASON_WAITS);
    }

    /// Says whether there was room. If not, it needs [`Self::note_slowly`].
    #[inline(always)]
    pub fn note(&mut self, change: StatusChange) -> bool {
        let used = self.used.get_mut();
        self.changes.get_mut(*used).map(|free| (*free, *used) = (change, *used + 1)).is_some()
    }

    pub fn note_slowly(&mut self, change: StatusChange, tree: TreeAt) {
        self.deliver(tree);
        let own = self.explained.get_mut().take_if(|(node, _)| *node == change.node);
        if self.explained.get().is_some() {
            self.used.set(REASON_WAITS);
        }
        let text = self.reason.get_mut().as_str();
        let reason = own.filter(|_| change.status == Status::Failure).map(|(_, form)| (text, form));
        for observer in &mut self.observers {
            observer.deliver(&[change], reason, tree);
        }
    }

    fn deliver(&mut self, tree: TreeAt) {
        let changes = &self.changes[..self.used.take() & !REASON_WAITS];
        for observer in &mut self.observers {
            observer.deliver(changes, None, tree);
        }
    }

    /// Ends a tick or a halt.
    pub fn flush(&mut self, tree: TreeAt) {
        self.deliver(tree);
        self.explained.set(None);
    }
}
