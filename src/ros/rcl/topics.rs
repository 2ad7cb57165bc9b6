//! Publishers and subscriptions. Their bytes pass to and from the middleware as they are.

use std::time::Duration;
use std::{mem, ptr};

use r2r::{QosProfile, WrappedTypesupport};
use r2r_rcl::*;

use super::entity::Entity;
use super::error::{RclError, check};
use super::node::RclNode;
use super::type_support::{MessageSupport, borrowed, written};
use super::wakeup::Pending;

/// Reliable, and the last message is kept for those who come late.
pub(crate) const LATCHED_QOS: QosProfile = QosProfile::default().keep_last(1).transient_local();

/// How long the last messages of an endpoint get to arrive before it closes. To wait for their
/// acknowledgement would take up to a heartbeat, which is 3 s in Fast DDS.
pub(crate) const LINGER: Duration = Duration::from_millis(100);

/// Whether the middleware lets such a publisher and subscription connect. Zenoh always does.
pub(crate) fn can_connect(offered: QosProfile, asked: QosProfile) -> bool {
    let mut verdict = rmw_qos_compatibility_type_t::RMW_QOS_COMPATIBILITY_OK;
    let (offered, asked) = (offered.into(), asked.into());
    // SAFETY: it writes only the verdict, since it is given no room for a reason.
    let code = unsafe {
        rmw_qos_profile_check_compatible(offered, asked, &mut verdict, ptr::null_mut(), 0)
    };
    check(code).is_ok() && verdict != rmw_qos_compatibility_type_t::RMW_QOS_COMPATIBILITY_ERROR
}

pub(crate) struct RclPublisher(Entity<rcl_publisher_t>);

impl RclPublisher {
    pub fn open(
        node: &RclNode,
        name: &str,
        support: &MessageSupport,
        qos: QosProfile,
    ) -> Result<Self, RclError> {
        Entity::open(node, name, support.handle, qos).map(RclPublisher)
    }

    /// For a type that is compiled in.
    pub fn of<T: WrappedTypesupport>(
        node: &RclNode,
        name: &str,
        qos: QosProfile,
    ) -> Result<Self, RclError> {
        Entity::open(node, name, T::get_ts(), qos).map(RclPublisher)
    }

    pub fn publish_cdr(&self, cdr: &[u8]) -> Result<(), RclError> {
        // SAFETY: the middleware only copies the bytes.
        check(unsafe {
            rcl_publish_serialized_message(&self.0.handle, &borrowed(cdr), ptr::null_mut())
        })
    }

    pub fn publish(&self, message: &impl WrappedTypesupport) -> Result<(), RclError> {
        self.publish_cdr(&message.to_serialized_bytes()?)
    }

    pub fn has_subscribers(&self) -> bool {
        let mut count = 0;
        // SAFETY: the handle is open.
        let code = unsafe { rcl_publisher_get_subscription_count(&self.0.handle, &mut count) };
        check(code).is_ok() && count > 0
    }
}

/// A message, with what tells it from an equal one.
pub(crate) struct ReceivedMessage {
    pub cdr: Vec<u8>,
    pub publisher: Vec<u8>,
    /// Grows with each message of that publisher.
    pub number: u64,
}

pub(crate) struct RclSubscription(Entity<rcl_subscription_t>);

impl RclSubscription {
    pub fn open(
        node: &RclNode,
        name: &str,
        support: &MessageSupport,
        qos: QosProfile,
    ) -> Result<Self, RclError> {
        Entity::open(node, name, support.handle, qos).map(RclSubscription)
    }

    pub fn pending(&self) -> &Pending {
        &self.0.pending
    }

    /// The oldest message that has come. A backlog stays in the middleware, which drops the oldest.
    pub fn take(&mut self) -> Option<ReceivedMessage> {
        self.0.pending.take_one(|| {
            // SAFETY: all zeros is a valid `info`, and the buffer has the allocator to grow with.
            let ((code, info), cdr) = written(|buffer| unsafe {
                let mut info = mem::zeroed();
                (
                    rcl_take_serialized_message(&self.0.handle, buffer, &mut info, ptr::null_mut()),
                    info,
                )
            });
            has_taken(code, RCL_RET_SUBSCRIPTION_TAKE_FAILED).then(|| ReceivedMessage {
                cdr,
                publisher: info.publisher_gid.data.to_vec(),
                number: match info.publication_sequence_number {
                    // The middleware does not number its messages.
                    0 | u64::MAX => info.source_timestamp as u64,
                    number => number,
                },
            })
        })
    }
}

/// Whether the take that has returned `code` found something. `none` is its code for nothing.
pub(super) fn has_taken(code: rcl_ret_t, none: u32) -> bool {
    code as u32 != none
        && check(code).map_err(|cause| log::error!("dropped a message: {cause}")).is_ok()
}
