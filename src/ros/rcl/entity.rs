//! Opening and closing, which are the same for publishers, subscriptions, clients and services.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;
use std::{mem, ptr};

use r2r::QosProfile;
use r2r_rcl::*;

use super::error::{RclError, check};
use super::node::RclNode;
use super::wakeup::Pending;

type Init<H, S, O> =
    unsafe extern "C" fn(*mut H, *const rcl_node_t, *const S, *const c_char, *const O) -> rcl_ret_t;
type Listen<H> = unsafe extern "C" fn(*const H, rcl_event_callback_t, *const c_void) -> rcl_ret_t;

/// rcl's functions for one kind of handle.
pub(super) trait RclHandle: Sized {
    type Support: 'static;
    type Options;

    const OPTIONS: unsafe extern "C" fn() -> Self::Options;
    const INIT: Init<Self, Self::Support, Self::Options>;
    const FINI: unsafe extern "C" fn(*mut Self, *mut rcl_node_t) -> rcl_ret_t;
    /// `None` for the kind that receives nothing.
    const LISTEN: Option<Listen<Self>>;

    fn qos(options: &mut Self::Options) -> &mut rmw_qos_profile_t;
}

macro_rules! rcl_handle {
    ($handle:ty, $support:ty, $options:ty: $default:ident, $init:ident, $fini:ident, $listen:expr) => {
        impl RclHandle for $handle {
            type Support = $support;
            type Options = $options;

            const OPTIONS: unsafe extern "C" fn() -> $options = $default;
            const INIT: Init<Self, $support, $options> = $init;
            const FINI: unsafe extern "C" fn(*mut Self, *mut rcl_node_t) -> rcl_ret_t = $fini;
            const LISTEN: Option<Listen<Self>> = $listen;

            fn qos(options: &mut $options) -> &mut rmw_qos_profile_t {
                &mut options.qos
            }
        }
    };
}

rcl_handle!(rcl_publisher_t, rosidl_message_type_support_t, rcl_publisher_options_t:
    rcl_publisher_get_default_options, rcl_publisher_init, rcl_publisher_fini, None);
rcl_handle!(rcl_subscription_t, rosidl_message_type_support_t, rcl_subscription_options_t:
    rcl_subscription_get_default_options, rcl_subscription_init, rcl_subscription_fini,
    Some(rcl_subscription_set_on_new_message_callback));
rcl_handle!(rcl_client_t, rosidl_service_type_support_t, rcl_client_options_t:
    rcl_client_get_default_options, rcl_client_init, rcl_client_fini,
    Some(rcl_client_set_on_new_response_callback));
rcl_handle!(rcl_service_t, rosidl_service_type_support_t, rcl_service_options_t:
    rcl_service_get_default_options, rcl_service_init, rcl_service_fini,
    Some(rcl_service_set_on_new_request_callback));

pub(super) struct Entity<H: RclHandle> {
    pub handle: H,
    pub node: RclNode,
    pub pending: Arc<Pending>,
}

// SAFETY: rcl ties no handle to a thread.
unsafe impl<H: RclHandle> Send for Entity<H> {}
// SAFETY: the middleware lets threads share a handle to send and to take.
unsafe impl<H: RclHandle> Sync for Entity<H> {}

impl<H: RclHandle> Entity<H> {
    pub fn open(
        node: &RclNode,
        name: &str,
        support: &'static H::Support,
        qos: QosProfile,
    ) -> Result<Self, RclError> {
        let (name, pending) = (CString::new(name)?, Pending::new(node.wakeup()));
        // SAFETY: all zeros is what rcl wants of a handle that it is to fill in, and it copies the
        // name and the options. `pending` lives until `drop` has taken the callback away.
        unsafe {
            let (mut handle, mut options) = (mem::zeroed(), H::OPTIONS());
            *H::qos(&mut options) = qos.into();
            let lock = node.lock();
            check(H::INIT(&mut handle, node.handle(), support, name.as_ptr(), &options))?;
            drop(lock);
            let entity = Entity { handle, node: node.clone(), pending };
            if let Some(listen) = H::LISTEN {
                check(listen(
                    &entity.handle,
                    Some(on_arrival),
                    Arc::as_ptr(&entity.pending).cast(),
                ))?;
            }
            Ok(entity)
        }
    }
}

impl<H: RclHandle> Drop for Entity<H> {
    fn drop(&mut self) {
        let _lock = self.node.lock();
        // SAFETY: the handle is open, and is not used again.
        let closed = unsafe {
            H::LISTEN.map(|listen| listen(&self.handle, None, ptr::null()));
            H::FINI(&mut self.handle, self.node.handle())
        };
        check(closed).unwrap_or_else(|cause| log::warn!("cannot close an endpoint: {cause}"));
    }
}

/// Runs on a thread of the middleware.
unsafe extern "C" fn on_arrival(pending: *const c_void, count: usize) {
    // SAFETY: it is the address that `open` gave with this callback.
    unsafe { &*pending.cast::<Pending>() }.add(count);
}
