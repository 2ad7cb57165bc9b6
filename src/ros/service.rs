//! A service of a compiled-in type that is answered at once.

use r2r::{Node, ServiceRequest, WrappedServiceTypeSupport};

use super::error::{Result, sent};
use super::wire::{Inbox, SERVICE_QOS};

pub(super) struct Service<T: WrappedServiceTypeSupport> {
    name: &'static str,
    requests: Inbox<ServiceRequest<T>>,
}

impl<T: WrappedServiceTypeSupport + 'static> Service<T> {
    pub fn open(node: &mut Node, name: &'static str) -> Result<Self> {
        Ok(Service { name, requests: Inbox::new(node.create_service(name, SERVICE_QOS)?) })
    }

    /// Answers the requests that have come.
    pub fn serve(&mut self, mut answer: impl FnMut(&T::Request) -> T::Response) {
        while let Some(request) = self.requests.take() {
            let response = answer(&request.message);
            sent(self.name, request.respond(response));
        }
    }
}
