//! All that a managed node has beyond another.

use std::time::Duration;

use super::bond::Bond;
use super::services::{LifecycleServices, TransitionRequest};
use super::states::LifecycleStep;
use crate::message::Interfaces;
use crate::ros::error::Result;
use crate::ros::rcl::RclNode;

pub(crate) struct ManagedNode {
    pub services: LifecycleServices,
    bond: Option<Bond>,
    pub under_way: Option<TransitionRequest>,
    /// The steady time at which an activation stops waiting for servers.
    pub servers_due: Option<Duration>,
}

impl ManagedNode {
    /// With no `heartbeat` there is no bond.
    pub fn open(node: &RclNode, heartbeat: Option<Duration>, starts_itself: bool) -> Result<Self> {
        let interfaces = Interfaces::from_env(&[])?;
        let bond = heartbeat.and_then(|period| {
            let complain = |cause| {
                log::warn!("there is no bond, so Nav2's manager needs `bond_timeout: 0`: {cause}")
            };
            Bond::open(node, &interfaces, period).map_err(complain).ok()
        });
        let services = LifecycleServices::open(node, &interfaces, starts_itself)?;
        Ok(ManagedNode { services, bond, under_way: None, servers_due: None })
    }

    /// Whether it has work that no message will prompt.
    pub fn is_busy(&self) -> bool {
        self.under_way.is_some() || self.services.has_own_steps()
    }

    /// After a transition that has succeeded, and at the exit.
    pub fn follow_with_bond(&mut self, step: LifecycleStep) -> Result<()> {
        match &mut self.bond {
            Some(bond) if step == LifecycleStep::Activate => bond.form()?,
            Some(bond) => bond.end(),
            None => {}
        }
        Ok(())
    }
}
