//! Clients and servers of services. rcl takes only C structs here, so their bytes are converted.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::mem;
use std::sync::Arc;

use r2r::{QosProfile, WrappedServiceTypeSupport, WrappedTypesupport};
use r2r_rcl::*;

use super::entity::Entity;
use super::error::{RclError, check};
use super::node::RclNode;
use super::responses::Response;
use super::topics::has_taken;
use super::type_support::{MessageSupport, Native, ServiceSupport};

/// Deeper than the usual 10, since a tree may start or halt many goals in one tick.
const SERVICE_QOS: QosProfile = QosProfile::services_default().keep_last(256);

/// The way back to the client that sent one request.
pub(crate) type RequestHeader = rmw_request_id_t;

type Take<H> =
    unsafe extern "C" fn(*const H, *mut RequestHeader, *mut std::ffi::c_void) -> rcl_ret_t;

/// Each request has a tag, which comes back with its response.
pub(crate) struct RclClient<Tag> {
    entity: Entity<rcl_client_t>,
    support: ServiceSupport,
    /// By sequence number.
    awaited: BTreeMap<i64, Tag>,
    max_awaited: usize,
}

impl<Tag> RclClient<Tag> {
    pub fn open(node: &RclNode, name: &str, support: ServiceSupport) -> Result<Self, RclError> {
        let entity = Entity::open(node, name, support.handle, SERVICE_QOS)?;
        Ok(RclClient { entity, support, awaited: BTreeMap::new(), max_awaited: usize::MAX })
    }

    /// For requests that are repeated until they are answered. The middleware keeps only the last.
    ///
    /// With a longer queue, a repeat waits behind the request that was lost until Fast DDS's next
    /// heartbeat, 3 s later. With this one, a heartbeat goes along with each request.
    pub fn open_for_repeats(
        node: &RclNode,
        name: &str,
        support: ServiceSupport,
    ) -> Result<Self, RclError> {
        let entity = Entity::open(node, name, support.handle, SERVICE_QOS.keep_last(1))?;
        Ok(RclClient { entity, support, awaited: BTreeMap::new(), max_awaited: 256 })
    }

    pub fn is_server_available(&self) -> bool {
        let (Entity { handle, node, .. }, mut is_available) = (&self.entity, false);
        // SAFETY: the client is open on that node.
        let code =
            unsafe { rcl_service_server_is_available(node.handle(), handle, &mut is_available) };
        check(code).is_ok() && is_available
    }

    pub fn send(&mut self, tag: Tag, cdr: &[u8]) -> Result<(), RclError> {
        let (request, mut number) = (Native::from_cdr(&self.support.request, cdr)?, 0);
        // SAFETY: the struct is of this service's request type.
        check(unsafe { rcl_send_request(&self.entity.handle, request.as_ptr(), &mut number) })?;
        self.awaited.insert(number, tag);
        if self.awaited.len() > self.max_awaited {
            self.awaited.pop_first();
        }
        Ok(())
    }

    /// Stops waiting for the responses to some requests.
    pub fn forget(&mut self, is_unwanted: impl Fn(&Tag) -> bool) {
        self.awaited.retain(|_, tag| !is_unwanted(tag));
    }

    pub fn awaits_any(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub fn take(&mut self) -> Option<(Tag, Vec<u8>)> {
        let (handle, response) = (&self.entity.handle, &self.support.response);
        self.entity.pending.take_one(|| {
            let (header, cdr) =
                take(rcl_take_response, handle, response, RCL_RET_CLIENT_TAKE_FAILED)?;
            Some((self.awaited.remove(&header.sequence_number)?, cdr))
        })
    }
}

pub(crate) struct RclService {
    name: Arc<str>,
    entity: Arc<Entity<rcl_service_t>>,
    support: ServiceSupport,
}

impl RclService {
    pub fn open(node: &RclNode, name: &str, support: ServiceSupport) -> Result<Self, RclError> {
        let entity = Arc::new(Entity::open(node, name, support.handle, SERVICE_QOS)?);
        Ok(RclService { name: name.into(), entity, support })
    }

    pub fn take(&self) -> Option<(RequestHeader, Vec<u8>)> {
        let (handle, request) = (&self.entity.handle, &self.support.request);
        self.entity
            .pending
            .take_one(|| take(rcl_take_request, handle, request, RCL_RET_SERVICE_TAKE_FAILED))
    }

    /// It goes out from the node's [responder](super::start_responder).
    pub fn respond(&self, mut header: RequestHeader, cdr: &[u8]) {
        let (entity, support, cdr) =
            (self.entity.clone(), self.support.response.clone(), cdr.to_vec());
        let send = move || {
            let response = Native::from_cdr(&support, &cdr)?;
            // SAFETY: the struct is of this service's response type.
            let code = unsafe { rcl_send_response(&entity.handle, &mut header, response.as_ptr()) };
            check(code).map(|()| true).or_else(|error| {
                if code as u32 == RCL_RET_TIMEOUT { Ok(false) } else { Err(error) }
            })
        };
        let response = Response { service: self.name.clone(), send: Box::new(send) };
        self.entity.node.responses().post(|queue| queue.push(response, 1));
    }
}

/// `support` is the type that `handle` receives.
fn take<H>(
    take: Take<H>,
    handle: &H,
    support: &MessageSupport,
    none: u32,
) -> Option<(RequestHeader, Vec<u8>)> {
    let native = Native::new(support);
    // SAFETY: all zeros is a valid header, and the struct is of the type that the handle receives.
    let (code, header) = unsafe {
        let mut header = mem::zeroed();
        (take(handle, &mut header, native.as_ptr()), header)
    };
    let cdr = has_taken(code, none).then(|| native.to_cdr())?;
    Some((header, cdr.map_err(|cause| log::error!("dropped a message: {cause}")).ok()?))
}

/// A service of a compiled-in type.
pub(crate) struct TypedService<T> {
    service: RclService,
    service_type: PhantomData<fn(T)>,
}

impl<T: WrappedServiceTypeSupport> TypedService<T> {
    pub fn open(node: &RclNode, name: &str) -> Result<Self, RclError> {
        let service = RclService::open(node, name, ServiceSupport::of::<T>())?;
        Ok(TypedService { service, service_type: PhantomData })
    }

    /// Answers the oldest request, and says whether there was one.
    pub fn serve(&self, answer: impl FnOnce(&T::Request) -> T::Response) -> bool {
        self.take().map(|(header, request)| self.respond(header, &answer(&request))).is_some()
    }

    pub fn take(&self) -> Option<(RequestHeader, T::Request)> {
        let (header, cdr) = self.service.take()?;
        let request = T::Request::from_serialized_bytes(&cdr);
        let complain = |cause| log::error!("dropped a request on `{}`: {cause}", self.service.name);
        Some((header, request.map_err(complain).ok()?))
    }

    pub fn respond(&self, header: RequestHeader, response: &T::Response) {
        match response.to_serialized_bytes() {
            Ok(cdr) => self.service.respond(header, &cdr),
            Err(cause) => log::error!("cannot send on `{}`: {cause}", self.service.name),
        }
    }
}
