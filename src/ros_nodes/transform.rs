//! `RosTransform`.

use std::time::Duration;

use super::path_check;
use crate::engine::{
    Action, Behavior, Context, FieldPath, In, Model, NodeKind, Out, Result, Setup, Status, Value,
};
use crate::message::{Literal, Message};
use crate::ports;
use crate::robot::{Endpoints, Transform, Transforms};

ports! {
    /// Writes the newest pose of one tf frame in another.
    struct TransformPorts {
        /// The frame whose pose is wanted.
        frame: In<String> = "base_link",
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
}

pub(super) fn build(setup: &mut Setup) -> Result<Behavior> {
    let ports: TransformPorts = setup.ports();
    let schema = Endpoints::of(setup)?.interfaces.message("geometry_msgs/msg/PoseStamped")?;
    if ports.pose.is_connected() {
        setup.binder.note_type(ports.pose.0, path_check(&schema, &[]));
    }
    let (transforms, blank) = (Transforms::new(setup)?, Message::default(&schema));
    Ok(Behavior::action(RosTransform { ports, transforms, blank }))
}

impl RosTransform {
    fn look_up(&self, cx: &Context) -> Result<Message> {
        let (frame, reference) = (cx.get_ref(self.ports.frame)?, cx.get_ref(self.ports.reference)?);
        let Transform { translation: [x, y, z], rotation: [qx, qy, qz, qw], stamp } =
            self.transforms.newest(cx, &frame, &reference)?;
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
            (Err(cause), Ok(true)) if !cause.is::<crate::PortError>() => Status::Running,
            (Err(cause), _) => cx.fail(cause),
        })
    }

    fn on_halted(&mut self, _: &mut Context) {}
}
