//! The services by which an operator starts, halts, pauses, resumes and steps the tree.

use std::collections::VecDeque;

use r2r::std_srvs::srv::Trigger;

use super::error::Result;
use super::logging::c_safe;
use super::rcl::{RclNode, RequestHeader, TypedService};
use crate::mission::Operation;

const SERVICES: [(&str, Operation); 5] = [
    ("~/start", Operation::Start),
    ("~/halt", Operation::Halt),
    ("~/pause", Operation::Pause),
    ("~/resume", Operation::Resume),
    ("~/step", Operation::Step),
];

/// A request that has been taken, and not answered.
pub(super) struct OperationRequest {
    pub operation: Operation,
    service: usize,
    header: RequestHeader,
}

pub(super) struct Operations {
    services: Vec<TypedService<Trigger::Service>>,
    pub waiting: VecDeque<OperationRequest>,
}

impl Operations {
    pub fn open(node: &RclNode) -> Result<Self> {
        let services = SERVICES.iter().map(|(name, _)| TypedService::open(node, name));
        Ok(Operations { services: services.collect::<Result<_, _>>()?, waiting: VecDeque::new() })
    }

    /// Takes a request of each service that has none waiting.
    pub fn receive(&mut self) {
        for (index, (service, (_, operation))) in self.services.iter().zip(SERVICES).enumerate() {
            if !self.is_asked(operation)
                && let Some((header, _)) = service.take()
            {
                self.waiting.push_back(OperationRequest { operation, service: index, header });
            }
        }
    }

    pub fn is_asked(&self, operation: Operation) -> bool {
        self.waiting.iter().any(|request| request.operation == operation)
    }

    pub fn respond(&self, request: OperationRequest, outcome: Result<(), impl ToString>) {
        self.services[request.service].respond(request.header, &trigger_response(outcome));
    }
}

pub(super) fn trigger_response(outcome: Result<(), impl ToString>) -> Trigger::Response {
    let message = outcome.as_ref().err().map(|cause| c_safe(&cause.to_string()));
    Trigger::Response { success: outcome.is_ok(), message: message.unwrap_or_default() }
}
