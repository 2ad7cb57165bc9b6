//! What a node holds to look up tf frames.

use std::time::Duration;

use super::endpoints::NoHost;
use super::{Endpoints, Robot, Transform};
use crate::engine::{Context, Result, Setup};

/// Looks up where one frame is in another. All of them share one buffer, which fills from when the
/// first tree that has one loads. Make it in a node's [builder](crate::Registry::builder).
///
/// ```
/// use tickwood::prelude::*;
/// use tickwood::robot::Transforms;
/// use tickwood::{Behavior, Model, NodeKind};
///
/// struct ArmIsLow(Transforms);
///
/// impl Condition for ArmIsLow {
///     fn check(&mut self, cx: &Context) -> Result<bool> {
///         Ok(self.0.newest(cx, "tool", "base_link").is_ok_and(|tool| tool.translation[2] < 0.5))
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.builder(Model::new("ArmIsLow", NodeKind::Condition), |setup| {
///     Ok(Behavior::condition(ArmIsLow(Transforms::new(setup)?)))
/// })?;
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transforms {}

/// Why there is no transform between two frames.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("tf has no pose of `{frame}` in `{reference}`: {cause}")]
#[non_exhaustive]
pub struct TransformError {
    /// The frame whose pose was wanted.
    pub frame: String,
    /// The frame that it was wanted in.
    pub reference: String,
    /// What is missing.
    pub cause: String,
}

impl Transforms {
    /// Subscribes to `/tf` and `/tf_static`, unless another node has.
    pub fn new(setup: &mut Setup) -> Result<Self> {
        Endpoints::of(setup)?.declare_tf()?;
        Ok(Transforms {})
    }

    /// The pose of `frame` in `reference`, at the latest time that all links between them cover.
    pub fn newest(
        &self,
        cx: &Context,
        frame: &str,
        reference: &str,
    ) -> Result<Transform, TransformError> {
        match cx.resource::<Robot>() {
            Some(robot) => robot.transform(frame, reference, None),
            None => Err(TransformError::new(frame, reference, NoHost)),
        }
    }
}

impl TransformError {
    fn new(frame: &str, reference: &str, cause: impl ToString) -> Self {
        TransformError {
            frame: frame.into(),
            reference: reference.into(),
            cause: cause.to_string(),
        }
    }
}

impl Robot {
    /// The pose of `frame` in `reference` at `time`, or with none the newest.
    pub fn transform(
        &self,
        frame: &str,
        reference: &str,
        time: Option<Duration>,
    ) -> Result<Transform, TransformError> {
        let buffer =
            self.tf.as_ref().ok_or_else(|| TransformError::new(frame, reference, NoHost))?;
        buffer
            .lookup(frame, reference, time)
            .map_err(|cause| TransformError::new(frame, reference, cause))
    }
}
