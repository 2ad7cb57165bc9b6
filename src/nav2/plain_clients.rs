//! The action clients that only map their ports to a goal and from a result.

use super::client::{self, ClientSpec, CommonPorts, GoalSender};
use super::fields::FieldKind::{Bool, Double, Float, Pose, Poses, Text};
use super::fields::{FieldMapping, FieldReaders, FieldValue, FieldValues, field_of, same};
use super::lenient::optional;
use super::types::part;
use crate::message::Message;
use crate::prelude::*;
use crate::{Direction, Model, NodeKind, Port, Ports, RegisterError, Setup};

/// Whether a start adds to `number_recoveries`.
#[derive(Clone, Copy, PartialEq)]
enum Recovery {
    Never,
    Always,
    ByPort,
}

struct PlainClient {
    spec: ClientSpec,
    description: &'static str,
    recovery: Recovery,
    required: &'static [&'static str],
    /// Each has the name of a field of the result.
    outputs: &'static [fn() -> Port],
}

const fn client(
    id: &'static str,
    action: &'static str,
    description: &'static str,
    goal: &'static [FieldMapping],
) -> PlainClient {
    let spec = ClientSpec { id, action, type_name: id, goal };
    PlainClient { spec, description, recovery: Recovery::Never, required: &[], outputs: &[] }
}

const TREE: FieldMapping = same("behavior_tree", Text).described("A file for the navigator to run");
const ALLOWANCE: FieldMapping = same("time_allowance", Double).or("10").described("In seconds");
const UNCHECKED: FieldMapping = same("disable_collision_checks", Bool).in_some_releases();
const SUCCESS: fn() -> Port = || Port::new::<bool>("success", Direction::Output);

const fn distance(port: &'static str) -> FieldMapping {
    field_of(port, "target.x", Double).or("0.15").described("In metres")
}

const fn speed(port: &'static str) -> FieldMapping {
    field_of(port, "speed", Double).or("0.025").described("In metres a second")
}

static CLIENTS: [PlainClient; 9] = [
    PlainClient {
        required: &["goal"],
        ..client(
            "NavigateToPose",
            "navigate_to_pose",
            "Has the navigator drive to a pose.",
            &[TREE, field_of("goal", "pose", Pose)],
        )
    },
    PlainClient {
        required: &["goals"],
        ..client(
            "NavigateThroughPoses",
            "navigate_through_poses",
            "Has the navigator drive through several poses.",
            &[TREE, field_of("goals", "poses", Poses)],
        )
    },
    PlainClient {
        recovery: Recovery::Always,
        ..client(
            "BackUp",
            "backup",
            "Drives straight back. It counts as a recovery.",
            &[distance("backup_dist"), speed("backup_speed"), ALLOWANCE, UNCHECKED],
        )
    },
    client(
        "DriveOnHeading",
        "drive_on_heading",
        "Drives straight on.",
        &[distance("dist_to_travel"), speed("speed"), ALLOWANCE, UNCHECKED],
    ),
    PlainClient {
        recovery: Recovery::ByPort,
        ..client(
            "Spin",
            "spin",
            "Turns on the spot.",
            &[
                field_of("spin_dist", "target_yaw", Double).or("1.57").described("In radians"),
                ALLOWANCE,
                UNCHECKED,
            ],
        )
    },
    PlainClient {
        recovery: Recovery::Always,
        ..client(
            "Wait",
            "wait",
            "Has the behavior server wait. It counts as a recovery.",
            &[field_of("wait_duration", WAITED, Double).or("1").described("In seconds")],
        )
    },
    PlainClient {
        outputs: &[SUCCESS, || Port::new::<u16>("num_retries", Direction::Output)],
        ..client(
            "DockRobot",
            "dock_robot",
            "Docks at a dock of the database, or at a pose.",
            &[
                same("use_dock_id", Bool).or("true"),
                same("dock_id", Text),
                same("dock_pose", Pose),
                same("dock_type", Text),
                same("max_staging_time", Float).or("1000").described("In seconds"),
                same("navigate_to_staging_pose", Bool).or("true"),
            ],
        )
    },
    PlainClient {
        outputs: &[SUCCESS],
        ..client(
            "UndockRobot",
            "undock_robot",
            "Leaves the dock.",
            &[
                same("dock_type", Text),
                same("max_undocking_time", Float).or("30").described("In seconds"),
            ],
        )
    },
    PlainClient {
        outputs: &[|| Port::new::<Value>("total_elapsed_time", Direction::Output)],
        ..client(
            "FollowObject",
            "follow_object",
            "Follows a pose on a topic, or a frame.",
            &[
                same("pose_topic", Text).or("dynamic_pose"),
                same("tracked_frame", Text),
                same("max_duration", Double).or("0").described("In seconds. 0 is no limit."),
            ],
        )
    },
];

/// The field of `Wait`, which takes a negative time as positive.
const WAITED: &str = "time";

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    CLIENTS.iter().try_for_each(|node| {
        registry.builder(node.model(), |setup| client::behavior(node.bind(setup), node.spec, setup))
    })
}

impl PlainClient {
    fn model(&self) -> Model {
        let is_recovery = Port::new::<bool>("is_recovery", Direction::Input).with_default(true);
        let ports = (self.spec.goal.iter().map(FieldMapping::port))
            .chain(self.outputs.iter().map(|output| output()))
            .chain((self.recovery == Recovery::ByPort).then_some(is_recovery))
            .chain(CommonPorts::ports());
        let model = Model::new(self.spec.id, NodeKind::Action).described(self.description);
        ports.fold(model, Model::with_port).requiring(self.required)
    }

    fn bind(&self, setup: &mut Setup) -> PortMapper {
        setup.refuse_blanks();
        let inputs = FieldReaders::new(self.spec.goal, setup);
        let outputs = self.outputs.iter().map(|output| output().name);
        PortMapper {
            inputs,
            outputs: outputs.map(|name| (setup.output(&name), name)).collect(),
            recoveries: (self.recovery != Recovery::Never).then(|| RecoveryCount::new(setup)),
            is_recovery: (self.recovery == Recovery::ByPort).then(|| setup.input("is_recovery")),
        }
    }
}

/// The root entry `number_recoveries`.
#[derive(Clone, Copy)]
pub struct RecoveryCount(InOut<i64>);

impl RecoveryCount {
    pub fn new(setup: &mut Setup) -> Self {
        RecoveryCount(setup.written_key("@number_recoveries"))
    }

    pub fn add(self, count: i64, cx: &mut Context) -> Result<()> {
        Ok(cx.set(self.0, optional(cx, self.0)?.unwrap_or(0).saturating_add(count))?)
    }
}

struct PortMapper {
    inputs: FieldReaders,
    outputs: Vec<(Out<Value>, String)>,
    recoveries: Option<RecoveryCount>,
    is_recovery: Option<In<bool>>,
}

impl GoalSender for PortMapper {
    const TAKES_ANY_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        self.outputs.iter().for_each(|(port, _)| cx.clear(*port));
        let mut goal = self.inputs.read(cx)?;
        if let Some((_, FieldValue::Plain(Value::Real(time)))) =
            goal.iter_mut().find(|(field, _)| *field == WAITED)
        {
            *time = time.abs();
        }
        let counts = self.is_recovery.map_or(Ok(true), |port| cx.get(port))?;
        self.recoveries.iter().try_for_each(|recoveries| recoveries.add(counts.into(), cx))?;
        Ok(goal)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        self.outputs.iter().try_for_each(|(port, name)| Ok(cx.set(*port, part(result, name)?)?))
    }
}
