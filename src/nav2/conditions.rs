//! The conditions on goals, time and error codes.

use super::goal_watch::{GoalPorts, GoalWatch, Streak};
use super::lenient::{condition, optional};
use super::types::NavPath;
use crate::RegisterError;
use crate::prelude::*;

/// The error codes after which another try may go better.
const RECOVERABLE: [(&str, &[i32]); 4] = [
    // Unknown, out of patience, no progress, no valid control.
    ("WouldAControllerRecoveryHelp", &[100, 104, 105, 106]),
    // Unknown, time-out and no path, to one pose and through several.
    ("WouldAPlannerRecoveryHelp", &[200, 207, 208, 300, 307, 308]),
    // Unknown, time-out, a collision, no result.
    ("WouldASmootherRecoveryHelp", &[500, 502, 503, 504]),
    // Unknown, time-out, no route.
    ("WouldARouteRecoveryHelp", &[400, 404, 405]),
];

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    condition(registry, "GoalUpdated", |(Updated {}, ports): (_, GoalPorts), setup| {
        Ok(GoalUpdated { watch: GoalWatch::new(ports, setup), streak: Streak::default() })
    })?;
    condition(
        registry,
        "GlobalUpdatedGoal",
        |(GloballyUpdated {}, ports): (_, GoalPorts), setup| {
            Ok(GlobalUpdatedGoal(GoalWatch::new(ports, setup)))
        },
    )?;
    condition(registry, "TimeExpired", |ports, _| {
        Ok(TimeExpired { ports, since: Duration::ZERO, streak: Streak::default() })
    })?;
    condition(registry, "PathExpiringTimer", |ports, _| {
        Ok(PathExpiringTimer { ports, timed: None })
    })?;
    condition(registry, "InitialPoseReceived", |ports, setup| {
        Ok(InitialPoseReceived { ports, entry: setup.key("initial_pose_received") })
    })?;
    condition(registry, "AreErrorCodesPresent", |node: AreErrorCodesPresent, _| Ok(node))?;
    condition(registry, "IsWithinPathTrackingBounds", |node: TrackingBounds, _| Ok(node))?;
    for (id, codes) in RECOVERABLE {
        condition(registry, id, move |ports, _| Ok(WouldRecoveryHelp { ports, codes }))?;
    }
    Ok(())
}

ports! {
    /// Succeeds when the goal changes while it watches.
    struct Updated {}

    /// Succeeds on its first tick, and whenever the goal has changed since its last.
    struct GloballyUpdated {}

    /// Succeeds once in each period. A break in its ticks starts the period again.
    struct TimePorts { seconds: In<f64> = 1 }

    /// Succeeds once in each period for which the path stays the same.
    struct ExpiryPorts { seconds: In<f64> = 1, path: In<NavPath> }

    /// Succeeds if the robot has been told where it starts.
    struct InitialPosePorts {
        /// By default the entry of this name.
        initial_pose_received: In<bool>,
    }

    /// Succeeds while the robot is close to its path, and before the controller has said.
    struct TrackingBounds {
        tracking_feedback: In<Value>,
        /// In metres.
        max_error_left: In<f64> = 0.5,
        /// In metres.
        max_error_right: In<f64> = 0.5,
        /// In radians.
        max_error_heading: In<f64> = "3.14",
    }

    /// Succeeds if the error code is one of those listed.
    struct AreErrorCodesPresent { error_code: In<u16>, error_codes_to_check: In<Vec<i32>> }

    /// Succeeds if the error code is one that a recovery may help with.
    #[allow(dead_code)] // Nav2 takes the list too, and ignores it.
    struct WouldHelpPorts {
        error_code: In<u16>,
        /// Ignored.
        error_codes_to_check: In<Vec<i32>>,
    }
}

struct GoalUpdated {
    watch: GoalWatch,
    streak: Streak,
}

impl Condition for GoalUpdated {
    /// The stock trees have it first in a `ReactiveFallback`, which resets it on every tick. If
    /// that made it forget, as it does in Nav2, no new goal could interrupt a recovery.
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let was_watching = self.streak.goes_on(cx);
        Ok(self.watch.has_changed(cx) && was_watching)
    }
}

struct GlobalUpdatedGoal(GoalWatch);

impl Condition for GlobalUpdatedGoal {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        Ok(self.0.has_changed(cx))
    }
}

/// Whether `seconds` have passed `since`, which then starts again.
pub fn laps(since: &mut Duration, seconds: f64, cx: &Context) -> bool {
    let is_over = cx.now().saturating_sub(*since).as_secs_f64() >= seconds;
    if is_over {
        *since = cx.now();
    }
    is_over
}

struct TimeExpired {
    ports: TimePorts,
    streak: Streak,
    since: Duration,
}

impl Condition for TimeExpired {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        if !self.streak.goes_on(cx) {
            self.since = cx.now();
            return Ok(false);
        }
        Ok(laps(&mut self.since, cx.get(self.ports.seconds)?, cx))
    }
}

struct PathExpiringTimer {
    ports: ExpiryPorts,
    timed: Option<(Option<NavPath>, Duration)>,
}

impl Condition for PathExpiringTimer {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let path = optional(cx, self.ports.path)?;
        match &mut self.timed {
            Some((timed, since)) if *timed == path => {
                Ok(laps(since, cx.get(self.ports.seconds)?, cx))
            }
            _ => {
                self.timed = Some((path, cx.now()));
                Ok(false)
            }
        }
    }
}

struct InitialPoseReceived {
    ports: InitialPosePorts,
    entry: InOut<bool>,
}

impl Condition for InitialPoseReceived {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        match optional(cx, self.ports.initial_pose_received)? {
            Some(given) => Ok(given),
            None => Ok(optional(cx, self.entry)?.unwrap_or(false)),
        }
    }
}

impl Condition for TrackingBounds {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let Some(tracking) = optional(cx, self.tracking_feedback)? else { return Ok(true) };
        let error = |name: &str| -> Result<f64> {
            Ok(tracking.get(&[name.into()])?.as_f64().ok_or("a tracking error is no number")?)
        };
        let (aside, heading) =
            (error("position_tracking_error")?, error("heading_tracking_error")?);
        let limit = cx.get(if aside < 0.0 { self.max_error_right } else { self.max_error_left })?;
        Ok(aside.abs() <= limit.abs() && heading.abs() <= cx.get(self.max_error_heading)?.abs())
    }
}

fn is_among(error_code: In<u16>, codes: &[i32], cx: &Context) -> Result<bool> {
    Ok(optional(cx, error_code)?.is_some_and(|code| codes.contains(&code.into())))
}

impl Condition for AreErrorCodesPresent {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        is_among(self.error_code, &cx.get(self.error_codes_to_check)?, cx)
    }
}

struct WouldRecoveryHelp {
    ports: WouldHelpPorts,
    codes: &'static [i32],
}

impl Condition for WouldRecoveryHelp {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        is_among(self.ports.error_code, self.codes, cx)
    }
}
