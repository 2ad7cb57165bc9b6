//! Nav2 carries on after an input that it cannot read, so here that is a FAILURE with a reason, and
//! not an error that halts the tree.

use crate::RegisterError;
use crate::prelude::*;
use crate::robot::TransformError;
use crate::{Behavior, Error, Model, NodeKind, PortError, Ports, Setup};

/// How long a tree that has just started gives tf to deliver a node's first transform.
const TF_WAIT: Duration = Duration::from_secs(5);

/// An input that may be left out, or name an entry that is not set.
pub fn optional<T: PortValue>(
    cx: &Context,
    port: impl Into<In<T>>,
) -> Result<Option<T>, PortError> {
    match cx.get(port) {
        Err(PortError::Absent { .. } | PortError::Unset { .. }) => Ok(None),
        read => read.map(Some),
    }
}

/// A name that is read at load. One that is absent or blank is `usual`.
pub fn name(setup: &mut Setup, port: &str, usual: &str) -> String {
    let given = setup.literal::<String>(port).map(|name| name.trim().to_owned());
    given.filter(|name| !name.is_empty()).unwrap_or_else(|| usual.into())
}

pub fn condition<P: Ports, N: Condition>(
    registry: &mut Registry,
    id: &str,
    build: impl Fn(P, &mut Setup) -> Result<N> + Send + Sync + 'static,
) -> Result<(), RegisterError> {
    registry.builder(Model::of::<P>(id, NodeKind::Condition), move |setup| {
        Ok(Behavior::condition(Lenient(build(setup.ports(), setup)?)))
    })
}

/// An action that is done in one tick, unless it has to wait for its first transform.
pub fn action<P: Ports, N: SyncAction>(
    registry: &mut Registry,
    id: &str,
    build: impl Fn(P, &mut Setup) -> Result<N> + Send + Sync + 'static,
) -> Result<(), RegisterError> {
    registry.builder(Model::of::<P>(id, NodeKind::Action), move |setup| {
        Ok(Behavior::action(Local { node: build(setup.ports(), setup)?, tf: TfWait::default() }))
    })
}

struct Lenient<N>(N);

impl<N: Condition> Condition for Lenient<N> {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        Ok(self.0.check(cx).inspect_err(|error| cx.explain(error)).unwrap_or(false))
    }
}

/// Nav2's navigator has listened to tf since long before a goal. A tree that starts with its
/// process has not.
#[derive(Default)]
pub struct TfWait {
    until: Option<Duration>,
}

impl TfWait {
    pub fn end(&mut self) {
        self.until = Some(Duration::ZERO);
    }

    /// RUNNING if tf may yet deliver what `error` is about, and FAILURE otherwise.
    pub fn status(&mut self, error: Error, cx: &Context) -> Status {
        if error.is::<TransformError>() && cx.now() < *self.until.get_or_insert(cx.now() + TF_WAIT)
        {
            Status::Running
        } else {
            cx.fail(error)
        }
    }
}

struct Local<N> {
    node: N,
    tf: TfWait,
}

impl<N: SyncAction> Action for Local<N> {
    const RESTARTS: bool = true;

    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let done = self.node.run(cx).inspect(|_| self.tf.end());
        Ok(done.map_or_else(|error| self.tf.status(error, cx), Status::from))
    }

    fn on_halted(&mut self, _: &mut Context) {}
}
