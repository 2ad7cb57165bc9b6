//! The leaves that clear a costmap, or ask it for costs.

use std::sync::Arc;

use super::caller::{CallPorts, ServiceCall, caller, client_for};
use super::fields::FieldKind::{Double, Pose, Texts};
use super::fields::{FieldMapping, FieldReaders, check_fields, filled, plain, same};
use super::plain_clients::RecoveryCount;
use super::types::{PoseStamped, Poses, field};
use super::waypoints::{StatusPorts, WaypointStatus};
use crate::message::{Message, Schema};
use crate::prelude::*;
use crate::{Model, NodeKind, RegisterError};

const COSTS: &str = "/global_costmap/get_cost_global_costmap";
const UNKNOWN_COST: f64 = 255.0;

const LAYERS: FieldMapping =
    same("plugins", Texts).in_some_releases().described("The layers to clear");
const REACH: FieldMapping = same("reset_distance", Double).or("1").described("In metres");

/// Each with the name of its service's type, what it clears, and its inputs.
static CLEARINGS: [(&str, &str, &[FieldMapping]); 4] = [
    ("ClearEntireCostmap", "a costmap", &[LAYERS]),
    ("ClearCostmapExceptRegion", "a costmap but for a square round the robot", &[REACH, LAYERS]),
    ("ClearCostmapAroundRobot", "a costmap round the robot", &[REACH, LAYERS]),
    ("ClearCostmapAroundPose", "a costmap round a pose", &[same("pose", Pose), REACH, LAYERS]),
];

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    for (id, what, inputs) in CLEARINGS {
        let model = Model::of::<CallPorts>(id, NodeKind::Action)
            .described(&format!("Clears {what}. It counts as a recovery."));
        // These services have no usual name, so the tree must give one.
        let required = inputs.iter().map(|it| it.port).filter(|port| *port == "pose");
        let model = (inputs.iter().map(FieldMapping::port))
            .fold(model, Model::with_port)
            .requiring(&Vec::from_iter(required.chain(["service_name"])));
        registry.builder(model, move |setup| {
            setup.refuse_blanks();
            let client = client_for(setup, "unnamed", id)?;
            check_fields(setup, &client.service_type().request, inputs);
            let (inputs, count) = (FieldReaders::new(inputs, setup), RecoveryCount::new(setup));
            Ok(caller(Clearing { inputs, count }, client, setup))
        })?;
    }
    type CollisionModel = ((CollisionPorts, StatusPorts), (CostPorts, CallPorts));
    let model = Model::of::<CollisionModel>("RemoveInCollisionGoals", NodeKind::Action);
    registry.builder(model, |setup| {
        let (((ports, statuses), costs), asked) = (setup.ports(), Poses::plain(Vec::new()));
        let client = client_for(setup, COSTS, "GetCosts")?;
        Ok(caller(RemoveInCollisionGoals { ports, statuses, costs, asked }, client, setup))
    })?;
    type OccupancyModel = (OccupancyPorts, (CostPorts, CallPorts));
    let model = Model::of::<OccupancyModel>("CheckPoseOccupancy", NodeKind::Action);
    registry.builder(model.requiring(&["pose"]), |setup| {
        let ((ports, costs), client) = (setup.ports(), client_for(setup, COSTS, "GetCosts")?);
        Ok(caller(CheckPoseOccupancy { ports, costs }, client, setup))
    })
}

ports! {
    struct CostPorts {
        cost_threshold: In<f64> = 254,
        use_footprint: In<bool> = true,
        consider_unknown_as_obstacle: In<bool> = false,
    }

    /// Drops the goals at which the costmap has an obstacle.
    struct CollisionPorts { input_goals: In<Poses>, output_goals: Out<Poses> }

    /// Succeeds if the costmap has an obstacle at a pose.
    struct OccupancyPorts { pose: In<PoseStamped> }
}

struct Clearing {
    inputs: FieldReaders,
    count: RecoveryCount,
}

impl ServiceCall for Clearing {
    fn request(&mut self, schema: &Arc<Schema>, cx: &mut Context) -> Result<Message> {
        self.count.add(1, cx)?;
        filled(schema, &self.inputs.read(cx)?)
    }

    fn judge(&mut self, response: &Message, _: &mut Context) -> Result<bool> {
        match field(response, "success") {
            Ok(false) => Err("the costmap could not be cleared".into()),
            _ => Ok(true),
        }
    }
}

impl CostPorts {
    fn request(&self, poses: Poses, schema: &Arc<Schema>, cx: &Context) -> Result<Message> {
        let footprint = plain(cx.get(self.use_footprint)?);
        filled(schema, &[("use_footprint", footprint), ("poses", plain(poses.into_value()))])
    }

    /// For each of the `count` poses that were asked about, whether it is blocked.
    fn blocked(&self, count: usize, response: &Message, cx: &Context) -> Result<Vec<bool>> {
        let costs: Vec<f64> = field(response, "costs")?;
        if !field::<bool>(response, "success")? || costs.len() != count {
            return Err("the costmap has not given a cost for each pose".into());
        }
        let (threshold, minds_unknown) =
            (cx.get(self.cost_threshold)?, cx.get(self.consider_unknown_as_obstacle)?);
        let is_blocked = |cost: f64| cost >= threshold && (cost != UNKNOWN_COST || minds_unknown);
        Ok(costs.into_iter().map(is_blocked).collect())
    }
}

struct CheckPoseOccupancy {
    ports: OccupancyPorts,
    costs: CostPorts,
}

impl ServiceCall for CheckPoseOccupancy {
    fn request(&mut self, schema: &Arc<Schema>, cx: &mut Context) -> Result<Message> {
        self.costs.request(Poses::plain(vec![cx.get(self.ports.pose)?]), schema, cx)
    }

    fn judge(&mut self, response: &Message, cx: &mut Context) -> Result<bool> {
        Ok(self.costs.blocked(1, response, cx)?[0])
    }
}

struct RemoveInCollisionGoals {
    ports: CollisionPorts,
    statuses: StatusPorts,
    costs: CostPorts,
    asked: Poses,
}

impl ServiceCall for RemoveInCollisionGoals {
    fn request(&mut self, schema: &Arc<Schema>, cx: &mut Context) -> Result<Message> {
        self.asked = cx.get(self.ports.input_goals)?;
        // So that a failure leaves the goals as they were.
        cx.set(self.ports.output_goals, self.asked.clone())?;
        if self.asked.poses.is_empty() {
            return Err("there are no goals".into());
        }
        self.costs.request(self.asked.clone(), schema, cx)
    }

    fn judge(&mut self, response: &Message, cx: &mut Context) -> Result<bool> {
        let Poses { header, poses } = self.asked.clone();
        let mut is_blocked = self.costs.blocked(poses.len(), response, cx)?.into_iter();
        let (blocked, poses): (Vec<_>, Vec<_>) =
            poses.into_iter().partition(|_| is_blocked.next() == Some(true));
        self.statuses.mark(&blocked, WaypointStatus::Skipped, cx)?;
        cx.set(self.ports.output_goals, Poses { header, poses })?;
        Ok(true)
    }
}
