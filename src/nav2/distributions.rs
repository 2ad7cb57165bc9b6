//! What differs between Nav2's releases, beyond the fields that their types show by themselves.
//!
//! The nodes and ports are those of all releases together. A port whose field the installed type
//! lacks is a load error if a tree gives it.

use crate::Setup;
use crate::message::Interfaces;
use crate::robot::Distribution::{self, Humble, Jazzy, Kilted, Lyrical};
use crate::robot::Endpoints;

/// A change, as the release that brought it.
#[derive(Clone, Copy)]
pub struct Since(Distribution);

/// `GoalReached` and `RemovePassedGoals` look the robot up in the goal's frame, not the global one.
pub const LOCATES_IN_GOAL_FRAME: Since = Since(Jazzy);
/// Of equally near poses, `TruncatePathLocal` takes the last.
pub const TAKES_LAST_OF_EQUALS: Since = Since(Jazzy);
/// A goal is aborted unless tf has the robot's pose and the goal's frame.
pub const GOALS_NEED_TF: Since = Since(Jazzy);
/// A list of goals is a `nav_msgs/Goals`.
pub const HAS_GOALS_MESSAGE: Since = Since(Kilted);
/// A client that gets no answer writes the action's code for a time-out.
pub const WRITES_TIMEOUT_CODE: Since = Since(Kilted);
/// For `GoalUpdater`, an update with the goal's own stamp is newer.
pub const EQUAL_STAMP_WINS: Since = Since(Kilted);
/// The navigator reads `error_code_name_prefixes`, and needs the robot's pose for several goals too.
pub const HAS_ERROR_PREFIXES: Since = Since(Kilted);
/// `RoundRobin` fails after its last child unless it has `wrap_around`.
pub const STOPS_AFTER_LAST_TURN: Since = Since(Lyrical);
/// A negative `distance_forward` is the whole rest of the path.
pub const NEGATIVE_IS_ALL: Since = Since(Lyrical);
/// `FollowPath` ignores any new path that has no poses.
pub const IGNORES_PATHS_WITHOUT_POSES: Since = Since(Lyrical);
/// A goal for one navigator is rejected while the other has one, and `path` is emptied at each goal.
pub const REJECTS_WHEN_BUSY: Since = Since(Lyrical);
/// The search for the robot's place on the path goes forward from the last.
pub const HAS_SEARCH_WINDOW: Since = Since(Lyrical);

/// A release, and a line that an action's goal or result has from that one on. The newest is first.
const MARKS: [(Distribution, &str, &str); 3] = [
    (Lyrical, "FollowPath", "string path_handler_id"),
    (Kilted, "ComputePathThroughPoses", "nav_msgs/Goals goals"),
    (Jazzy, "FollowPath", "uint16 error_code"),
];

impl Since {
    pub fn holds(self, setup: &mut Setup) -> bool {
        Endpoints::of(setup).is_ok_and(|endpoints| self.holds_in(endpoints))
    }

    pub fn holds_in(self, endpoints: &mut Endpoints) -> bool {
        *endpoints.distribution.get_or_insert_with(|| installed(&endpoints.interfaces)) >= self.0
    }
}

/// Jazzy if there is no `nav2_msgs`.
fn installed(interfaces: &Interfaces) -> Distribution {
    let text_of = |name: &str| {
        let action = interfaces.action(&format!("nav2_msgs/action/{name}")).ok()?;
        Some(action.goal.ros2msg() + &action.result.ros2msg())
    };
    let is_marked = |(_, action, line): &&(_, &str, &str)| {
        text_of(action).is_some_and(|text| text.lines().any(|own| own == *line))
    };
    let unmarked = || if text_of("FollowPath").is_some() { Humble } else { Jazzy };
    MARKS.iter().find(is_marked).map_or_else(unmarked, |(distribution, ..)| *distribution)
}
