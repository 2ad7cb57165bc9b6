//! `RosTransform`.

use std::borrow::Cow;
use std::time::Duration;

use super::path_check;
use crate::engine::{
    Action, Behavior, Context, FieldPath, In, Model, NodeKind, Out, PortError, Result, Setup,
    Status, Value,
};
use crate::message::{FieldType, Literal, Message};
use crate::ports;
use crate::robot::{Endpoints, Transform, Transforms};

ports! {
    /// Writes the newest pose of one tf frame in another.
    struct TransformPorts {
        /// The frame whose pose is wanted.
        frame: In<String> = "base_link",
        /// A stamped pose to give in `reference`, in place of the origin of `frame`.
        of: In<Value>,
        /// The frame that it is wanted in.
        reference: In<String> = "map",
        /// A `geometry_msgs/msg/PoseStamped`.
        pose: Out<Value>,
        /// A transform with an older stamp does not count. 0 is no limit.
        max_age_ms: In<Duration> = 0,
        /// Whether to run until there is a transform, in place of failing.
        wait: In<bool> = false,
    }
}

pub(super) fn model() -> Model {
    Model::of::<TransformPorts>("RosTransform", NodeKind::Action)
}

struct RosTransform {
    ports: TransformPorts,
    transforms: Transforms,
    blank: Message,
    pose_type: FieldType,
    has_pose: bool,
}

pub(super) fn build(setup: &mut Setup) -> Result<Behavior> {
    let ports: TransformPorts = setup.ports();
    let schema = Endpoints::of(setup)?.interfaces.message("geometry_msgs/msg/PoseStamped")?;
    if ports.pose.is_connected() {
        setup.binder.note_type(ports.pose.0, path_check(&schema, &[]));
    }
    let (transforms, blank) = (Transforms::new(setup)?, Message::default(&schema));
    let (pose_type, has_pose) = (schema.field(&[])?, setup.is_given("of"));
    let mut behavior =
        Behavior::action(RosTransform { ports, transforms, blank, pose_type, has_pose });
    behavior.may_run = setup.is_given("wait");
    Ok(behavior)
}

impl RosTransform {
    /// The frame of `of`, and its pose there.
    fn given_pose(&self, cx: &Context) -> Result<(String, Transform), PortError> {
        let given = cx.get_ref(self.ports.of)?;
        let read = || -> Result<_> {
            let stamped = self.pose_type.convert(&given).or_else(|cause| match given.as_str() {
                Some(text) => self.pose_type.literal(text).map(|literal| literal.at(cx.ros_time())),
                None => Err(cause),
            })?;
            let part = |path: &str| stamped.get(&FieldPath::from(path));
            let number = |path: &str| {
                part(&format!("pose.{path}")).ok().and_then(|it| it.as_f64()).unwrap_or_default()
            };
            let frame =
                Some(part("header.frame_id")?.to_string()).filter(|frame| !frame.trim().is_empty());
            let translation = ["position.x", "position.y", "position.z"].map(number);
            let rotation =
                ["orientation.x", "orientation.y", "orientation.z", "orientation.w"].map(number);
            Ok((
                frame.ok_or("its `header.frame_id` is empty")?,
                Transform { translation, rotation, stamp: None },
            ))
        };
        read().map_err(|cause| {
            cx.blackboard.wrong_type(
                self.ports.of.0,
                &given,
                "stamped pose",
                Some(cause.to_string().into()),
            )
        })
    }

    fn look_up(&self, cx: &Context) -> Result<Message> {
        let given = self.has_pose.then(|| self.given_pose(cx)).transpose()?;
        let frame = match &given {
            Some((frame, _)) => Cow::Borrowed(frame),
            None => cx.get_ref(self.ports.frame)?,
        };
        let reference = cx.get_ref(self.ports.reference)?;
        let found = match &given {
            // It needs no tf, which may not know the frame.
            Some((_, pose)) if frame.trim() == reference.trim() => *pose,
            Some((_, pose)) => self.transforms.newest(cx, &frame, &reference)?.after(pose),
            None => self.transforms.newest(cx, &frame, &reference)?,
        };
        let Transform { translation: [x, y, z], rotation: [qx, qy, qz, qw], stamp } = found;
        let (stamp, max_age) = (stamp.unwrap_or(cx.ros_time()), cx.get(self.ports.max_age_ms)?);
        if !max_age.is_zero() && cx.ros_time().saturating_sub(stamp) > max_age {
            let limit = max_age.as_millis();
            return Err(
                format!("the pose of `{frame}` in `{reference}` is older than {limit} ms").into()
            );
        }
        let fields = [
            ("header.stamp", Literal::Now.at(stamp)),
            ("header.frame_id", reference.trim().into()),
            ("pose.position.x", x.into()),
            ("pose.position.y", y.into()),
            ("pose.position.z", z.into()),
            ("pose.orientation.x", qx.into()),
            ("pose.orientation.y", qy.into()),
            ("pose.orientation.z", qz.into()),
            ("pose.orientation.w", qw.into()),
        ];
        Ok(self.blank.with(&fields.map(|(path, value)| (FieldPath::from(path), value)))?)
    }
}

impl Action for RosTransform {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(match (self.look_up(cx), cx.get(self.ports.wait)) {
            (_, Err(unreadable)) => cx.fail(unreadable),
            (Ok(pose), _) => cx
                .set(self.ports.pose, pose.into())
                .map_or_else(|error| cx.fail(error), |()| Status::Success),
            (Err(cause), Ok(true)) if !cause.is::<PortError>() => Status::Running,
            (Err(cause), _) => cx.fail(cause),
        })
    }

    fn on_halted(&mut self, _: &mut Context) {}
}
