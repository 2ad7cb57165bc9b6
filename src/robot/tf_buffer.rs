//! tf: the frames of `/tf` and `/tf_static`, in one buffer for all nodes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use transforms::errors::RegistryError;
use transforms::geometry::{Quaternion, Vector3};
use transforms::time::{Stamp, Timestamp};

use crate::engine::{FieldPath, Result, Step, Value};
use crate::message::Message;
use crate::protocol::EndpointId;

/// As in tf2.
const HISTORY: Duration = Duration::from_secs(10);

/// A simulation that stands still lets no message grow old.
const MAX_RECENT: u64 = 10_000;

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

impl Transform {
    /// A point of the frame, as the reference has it.
    pub fn apply(&self, point: [f64; 3]) -> [f64; 3] {
        let ([x, y, z, w], vector) = (self.rotation, |[x, y, z]: [f64; 3]| Vector3::new(x, y, z));
        let moved = Quaternion::from_wxyz(w, x, y, z).rotate_vector(vector(point))
            + vector(self.translation);
        [moved.x, moved.y, moved.z]
    }

    /// A pose in the frame, as the reference has it.
    pub(crate) fn after(&self, pose: &Transform) -> Transform {
        let quaternion = |[x, y, z, w]: [f64; 4]| Quaternion::from_wxyz(w, x, y, z);
        let turn = quaternion(self.rotation) * quaternion(pose.rotation);
        Transform {
            translation: self.apply(pose.translation),
            rotation: [turn.x, turn.y, turn.z, turn.w],
            stamp: self.stamp,
        }
    }
}

/// A message that the buffer was filled from.
#[derive(Clone)]
pub(super) struct TfMessage {
    number: u64,
    pub is_static: bool,
    pub message: Message,
    pub ros_time: Duration,
}

pub(super) struct TfBuffer {
    /// `/tf` and `/tf_static`.
    pub subscriptions: [EndpointId; 2],
    buffer: transforms::Registry,
    moving: BTreeSet<String>,
    last_received: Duration,
    /// For a checkpoint: the messages of the last [`HISTORY`], and each frame's newest.
    recent: VecDeque<TfMessage>,
    newest: BTreeMap<String, TfMessage>,
    /// A bad publisher repeats itself many times a second.
    has_warned: bool,
}

impl TfBuffer {
    pub fn new(subscriptions: [EndpointId; 2]) -> Self {
        TfBuffer {
            subscriptions,
            buffer: transforms::Registry::with_max_age(HISTORY),
            moving: BTreeSet::new(),
            last_received: Duration::ZERO,
            recent: VecDeque::new(),
            newest: BTreeMap::new(),
            has_warned: false,
        }
    }

    /// Takes a message of any subscription.
    pub fn receive(&mut self, subscription: EndpointId, message: &Message, ros_time: Duration) {
        if !self.subscriptions.contains(&subscription) {
            return;
        }
        // After a simulation or a bag starts again, what is held lies in the future.
        if ros_time < std::mem::replace(&mut self.last_received, ros_time) {
            for frame in std::mem::take(&mut self.moving) {
                self.buffer.remove_frame(&frame);
            }
        }
        let is_static = subscription == self.subscriptions[1];
        let number = self.recent.back().map_or(0, |last| last.number + 1);
        let is_old = |kept: &mut TfMessage| {
            kept.ros_time.abs_diff(ros_time) > HISTORY || kept.number + MAX_RECENT < number
        };
        while self.recent.pop_front_if(is_old).is_some() {}
        self.recent.push_back(TfMessage { number, is_static, message: message.clone(), ros_time });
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
        self.newest.extend(self.recent.back().map(|message| (child.into(), message.clone())));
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

    /// What fills another buffer as this one is, oldest first.
    pub fn messages(&self) -> impl Iterator<Item = &TfMessage> {
        let all = self.newest.values().chain(&self.recent).map(|kept| (kept.number, kept));
        BTreeMap::from_iter(all).into_values()
    }

    /// With no `time`, at the latest that all links between the frames cover.
    pub fn lookup(
        &self,
        frame: &str,
        reference: &str,
        time: Option<Duration>,
    ) -> Result<Transform, RegistryError> {
        let (frame, reference) = (bare(frame), bare(reference));
        let time = match (self.buffer.latest_common_time(reference, frame)?, time) {
            (Stamp::Static, _) => None,
            (Stamp::At(_), Some(time)) => Some(Timestamp::from_nanos(time.as_nanos() as u64)),
            (Stamp::At(latest), None) => Some(latest),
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
