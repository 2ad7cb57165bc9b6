//! tf: the frames of `/tf` and `/tf_static`, in one buffer for all nodes.

use std::collections::BTreeSet;
use std::time::Duration;

use transforms::errors::RegistryError;
use transforms::geometry::{Quaternion, Vector3};
use transforms::time::{Stamp, Timestamp};

use super::Qos;
use super::handles::NO_HOST;
use super::link::Link;
use super::protocol::{EndpointId, Role};
use crate::engine::{Context, FieldPath, Result, Setup, Step, Value};
use crate::message::Message;

/// As in tf2.
const HISTORY: Duration = Duration::from_secs(10);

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

/// The pose of one frame in another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// x, y and z.
    pub translation: [f64; 3],
    /// x, y, z and w.
    pub rotation: [f64; 4],
    /// The ROS time at which it held, or `None` if every link between the frames is static.
    pub stamp: Option<Duration>,
}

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
        let link = setup.resource::<Link>().ok_or(NO_HOST)?;
        if link.frames.is_none() {
            let schema = link.interfaces.message("tf2_msgs/msg/TFMessage")?;
            let moving = link.endpoint("/tf", Role::Subscription(schema.clone(), Qos::Auto))?;
            let fixed = link.endpoint("/tf_static", Role::Subscription(schema, Qos::Latched))?;
            link.frames = Some(Frames::new([moving, fixed]));
        }
        Ok(Transforms {})
    }

    /// The pose of `frame` in `reference`, at the latest time that all links between them cover.
    pub fn newest(
        &self,
        cx: &Context,
        frame: &str,
        reference: &str,
    ) -> Result<Transform, TransformError> {
        let found = match cx.resource::<Link>().and_then(|link| link.frames.as_ref()) {
            Some(frames) => {
                frames.newest(bare(frame), bare(reference)).map_err(|cause| cause.to_string())
            }
            None => Err(NO_HOST.into()),
        };
        found.map_err(|cause| TransformError {
            frame: frame.into(),
            reference: reference.into(),
            cause,
        })
    }
}

impl Transform {
    /// A point of the frame, as the reference has it.
    pub fn apply(&self, point: [f64; 3]) -> [f64; 3] {
        let ([x, y, z, w], vector) = (self.rotation, |[x, y, z]: [f64; 3]| Vector3::new(x, y, z));
        let moved = Quaternion::from_wxyz(w, x, y, z).rotate_vector(vector(point))
            + vector(self.translation);
        [moved.x, moved.y, moved.z]
    }
}

pub(super) struct Frames {
    /// `/tf` and `/tf_static`.
    pub subscriptions: [EndpointId; 2],
    buffer: transforms::Registry,
    moving: BTreeSet<String>,
    last_heard: Duration,
    /// A bad publisher repeats itself many times a second.
    has_warned: bool,
}

impl Frames {
    fn new(subscriptions: [EndpointId; 2]) -> Self {
        Frames {
            subscriptions,
            buffer: transforms::Registry::with_max_age(HISTORY),
            moving: BTreeSet::new(),
            last_heard: Duration::ZERO,
            has_warned: false,
        }
    }

    /// Takes a message of any subscription.
    pub fn hear(&mut self, subscription: EndpointId, message: &Message, ros_time: Duration) {
        if !self.subscriptions.contains(&subscription) {
            return;
        }
        // After a simulation or a bag starts again, what is held lies in the future.
        if ros_time < std::mem::replace(&mut self.last_heard, ros_time) {
            for frame in std::mem::take(&mut self.moving) {
                self.buffer.remove_frame(&frame);
            }
        }
        let is_static = subscription == self.subscriptions[1];
        let Ok(items) = message.get(&FieldPath::from("transforms")) else { return };
        for index in 0..items.item_count().unwrap_or(0) {
            let mut add = || self.add(decode(&*items.get(&[Step::Index(index)])?, is_static)?);
            if let Err(cause) = add()
                && !std::mem::replace(&mut self.has_warned, true)
            {
                log::warn!("ignoring a transform, and any other bad one from now on: {cause}");
            }
        }
    }

    fn add(&mut self, transform: transforms::Transform) -> Result<()> {
        let child = transform.child();
        if transform.timestamp() == Stamp::Static {
            self.moving.remove(child);
        } else if !self.moving.contains(child) {
            self.moving.insert(child.into());
        }
        match self.buffer.add_transform(transform.clone()) {
            // tf2 lets a frame change its parent, as an object does when it is picked up.
            Err(
                RegistryError::ReparentingNotSupported { .. }
                | RegistryError::StaticDynamicConflict,
            ) => {
                self.buffer.remove_frame(child);
                Ok(self.buffer.add_transform(transform)?)
            }
            added => Ok(added?),
        }
    }

    fn newest(&self, frame: &str, reference: &str) -> Result<Transform, RegistryError> {
        let time = match self.buffer.latest_common_time(reference, frame)? {
            Stamp::At(time) => Some(time),
            Stamp::Static => None,
        };
        let found =
            self.buffer.get_transform(reference, frame, time.unwrap_or(Timestamp::zero()))?;
        let (Vector3 { x, y, z }, turn) = (found.translation(), found.rotation());
        Ok(Transform {
            translation: [x, y, z],
            rotation: [turn.x, turn.y, turn.z, turn.w],
            stamp: time.map(|time| Duration::from_nanos(time.as_nanos())),
        })
    }
}

/// tf2 drops the slash that ROS 1 put before a frame's name.
fn bare(frame: &str) -> &str {
    frame.trim().trim_start_matches('/')
}

fn decode(stamped: &Value, is_static: bool) -> Result<transforms::Transform> {
    let part = |path: &str| stamped.get(&FieldPath::from(path));
    let number = |whole: &Value, name: &str| -> Result<f64> {
        Ok(whole.get(&[name.into()])?.as_f64().ok_or("a part of it is no number")?)
    };
    let (parent, child) = (part("header.frame_id")?, part("child_frame_id")?);
    let (parent, child) =
        (bare(parent.as_str().unwrap_or_default()), bare(child.as_str().unwrap_or_default()));
    if parent.is_empty() || child.is_empty() {
        return Err("it lacks the name of a frame".into());
    }
    let (time, shift, turn) =
        (part("header.stamp")?, part("transform.translation")?, part("transform.rotation")?);
    let nanos = number(&time, "sec")? as u64 * 1_000_000_000 + number(&time, "nanosec")? as u64;
    let stamp = if is_static { Stamp::Static } else { Stamp::At(Timestamp::from_nanos(nanos)) };
    let shift = Vector3::new(number(&shift, "x")?, number(&shift, "y")?, number(&shift, "z")?);
    let turn = Quaternion::from_wxyz(
        number(&turn, "w")?,
        number(&turn, "x")?,
        number(&turn, "y")?,
        number(&turn, "z")?,
    );
    // Rotations that people type, such as 0.707, are not quite of unit length.
    let made = || -> Result<_> {
        Ok(transforms::Transform::new(parent, child, shift, turn.normalize()?, stamp)?)
    };
    made().map_err(|cause| format!("`{child}` in `{parent}`: {cause}").into())
}
