//! Watching a tree's nodes change status.
//!
//! A tick only notes each change in a buffer. Observers get them in order, in batches, by the time
//! the tick or halt returns.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};
use std::time::Duration;

use super::{NodeInfo, Outline, Status};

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
#[derive(Clone, Copy, Debug)]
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
    /// Why it failed, if it [said](super::Context::explain).
    pub reason: Option<&'a str>,
    /// The time of the tick.
    pub time: Duration,
}

/// Writes to the [`log`] crate: failures with a reason as warnings, and the rest at debug level.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct LogObserver {}

impl Observer for LogObserver {
    fn on_transition(&mut self, transition: &Transition) {
        let Transition { node, previous, status, .. } = transition;
        match transition.reason {
            Some(reason) => log::warn!("{}: {previous} -> {status}: {reason}", node.path()),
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

const REASON_WAITS: usize = 1 << 31;

/// One dynamic call for a batch, and the observer's own method inlined in the loop.
trait Batched: Any + Send {
    fn deliver(
        &mut self,
        changes: &[StatusChange],
        reason: Option<&str>,
        outline: &Outline,
        time: Duration,
    );
}

impl<O: Observer> Batched for O {
    fn deliver(
        &mut self,
        changes: &[StatusChange],
        reason: Option<&str>,
        outline: &Outline,
        time: Duration,
    ) {
        for &StatusChange { node, previous, status, halted } in changes {
            let node = outline.node(node);
            self.on_transition(&Transition { node, previous, status, halted, reason, time });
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
    explained: Cell<Option<u32>>,
    reason: RefCell<String>,
}

impl TransitionBuffer {
    pub fn add(&mut self, observer: impl Observer) {
        let blank =
            StatusChange { node: 0, previous: Status::Idle, status: Status::Idle, halted: false };
        self.changes = [blank; BATCH].into();
        self.observers.push(Box::new(observer));
    }

    pub fn find<O: Observer>(&self) -> Option<&O> {
        self.observers.iter().find_map(|observer| (&**observer as &dyn Any).downcast_ref())
    }

    pub fn find_mut<O: Observer>(&mut self) -> Option<&mut O> {
        self.observers
            .iter_mut()
            .find_map(|observer| (&mut **observer as &mut dyn Any).downcast_mut())
    }

    pub fn explain(&self, node: u32, reason: &dyn fmt::Display) {
        let mut text = self.reason.borrow_mut();
        text.clear();
        self.explained.set(write!(text, "{reason}").ok().map(|()| node));
        self.used.update(|used| used | REASON_WAITS);
    }

    #[inline(always)]
    pub fn note(&mut self, change: StatusChange, outline: &Outline, time: &Duration) {
        let used = self.used.get_mut();
        match self.changes.get_mut(*used) {
            Some(free) => (*free, *used) = (change, *used + 1),
            None => self.note_slowly(change, outline, time),
        }
    }

    #[cold]
    #[inline(never)]
    fn note_slowly(&mut self, change: StatusChange, outline: &Outline, &time: &Duration) {
        self.deliver(outline, time);
        let is_explained = self.explained.get() == Some(change.node);
        if is_explained {
            self.explained.set(None);
        } else if self.explained.get().is_some() {
            self.used.set(REASON_WAITS);
        }
        let reason = self.reason.get_mut().as_str();
        let reason = (is_explained && change.status == Status::Failure).then_some(reason);
        for observer in &mut self.observers {
            observer.deliver(&[change], reason, outline, time);
        }
    }

    fn deliver(&mut self, outline: &Outline, time: Duration) {
        let changes = &self.changes[..self.used.take() & !REASON_WAITS];
        for observer in &mut self.observers {
            observer.deliver(changes, None, outline, time);
        }
    }

    /// Ends a tick or a halt.
    pub fn flush(&mut self, outline: &Outline, time: Duration) {
        self.deliver(outline, time);
        self.explained.set(None);
    }
}
