//! Run-time types dressed as the compile-time types that r2r wants.
//!
//! r2r asks for a C struct through a static function, without saying for which entity. When we send,
//! it does so inside our own call, so a thread-local can answer: that is [`Outgoing`]. When a
//! message arrives it does so inside `spin_once`, and only the Rust type can tell. So each type
//! that is received is bound for good to a numbered slot, and [`Incoming`] carries the number.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;
use std::sync::OnceLock;

use r2r::{WrappedServiceTypeSupport, WrappedTypesupport};
use r2r_rcl::{rosidl_message_type_support_t, rosidl_service_type_support_t};
use serde::{Deserialize, Serialize};

use super::type_support::MessageSupport;
use crate::ros::error::{Error, Result};

/// The slots set aside for one kind of entity. Each costs compile time for that kind alone.
pub(super) struct Pool {
    pub slots: Range<usize>,
    purpose: &'static str,
}

pub(super) const SUBSCRIPTIONS: Pool =
    Pool { slots: 0..64, purpose: "subscriptions (one for each action type that it calls)" };
pub(super) const CLIENTS: Pool =
    Pool { slots: 64..144, purpose: "service clients (two for each action type that it calls)" };
pub(super) const SERVERS: Pool =
    Pool { slots: 144..168, purpose: "service servers (two for each action type that it serves)" };

static SLOTS: [OnceLock<MessageSupport>; SERVERS.slots.end] = [const { OnceLock::new() }; _];

impl Pool {
    /// The place in this pool of the slot that `support` has, or now gets.
    pub fn bind(&self, support: &MessageSupport) -> Result<usize> {
        let holds_it = |slot: &OnceLock<MessageSupport>| {
            slot.get_or_init(|| support.clone()).name == support.name
        };
        SLOTS[self.slots.clone()].iter().position(holds_it).ok_or_else(|| Error::OutOfSlots {
            type_name: support.name.clone(),
            limit: self.slots.len(),
            purpose: self.purpose,
        })
    }
}

fn bound(slot: usize) -> &'static MessageSupport {
    SLOTS[slot].get().expect("a slot is bound before an entity uses it")
}

/// A received message of the type in slot `N`, as CDR. Absent if it could not be serialized.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Incoming<const N: usize>(pub Option<Vec<u8>>);

impl<const N: usize> WrappedTypesupport for Incoming<N> {
    type CStruct = Opaque;

    fn get_ts() -> &'static rosidl_message_type_support_t {
        bound(N).handle
    }

    fn create_msg() -> *mut Opaque {
        bound(N).create().cast()
    }

    fn destroy_msg(native: *mut Opaque) {
        // SAFETY: r2r passes what `create_msg` gave it, once.
        unsafe { bound(N).destroy(native.cast()) }
    }

    fn from_native(native: &Opaque) -> Self {
        Incoming(received(N, native))
    }

    fn copy_to_native(&self, _: &mut Opaque) {
        unreachable!("only `Outgoing` is sent")
    }
}

fn received(slot: usize, native: &Opaque) -> Option<Vec<u8>> {
    // SAFETY: r2r passes what this slot's `create_msg` gave it.
    let cdr = unsafe { bound(slot).serialize(ptr::from_ref(native).cast()) };
    cdr.inspect_err(|error| log::error!("dropped a message: {error}")).ok()
}

/// A C struct whose fields only the middleware touches.
#[repr(C)]
pub(super) struct Opaque([u8; 0]);

thread_local! {
    static MESSAGE_TYPE: Cell<Option<&'static rosidl_message_type_support_t>> =
        const { Cell::new(None) };
    static SERVICE_TYPE: Cell<Option<&'static rosidl_service_type_support_t>> =
        const { Cell::new(None) };
    static STAGED: Cell<Option<*mut c_void>> = const { Cell::new(None) };
}

/// Stands for the message that [`sending`] has staged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outgoing;

impl WrappedTypesupport for Outgoing {
    type CStruct = Opaque;

    fn get_ts() -> &'static rosidl_message_type_support_t {
        MESSAGE_TYPE.take().expect("a publisher is opened after `next_publisher_has`")
    }

    fn create_msg() -> *mut Opaque {
        STAGED.take().expect("a message is sent within `sending`").cast()
    }

    /// [`sending`] owns the struct.
    fn destroy_msg(_: *mut Opaque) {}

    fn from_native(_: &Opaque) -> Self {
        unreachable!("only `Incoming` is received")
    }

    /// [`sending`] has filled the struct, where a failure can be reported.
    fn copy_to_native(&self, _: &mut Opaque) {}
}

/// Sets the type of the publisher that this thread opens next.
pub(super) fn next_publisher_has(handle: &'static rosidl_message_type_support_t) {
    MESSAGE_TYPE.set(Some(handle));
}

/// Sets the type of the client or server that this thread opens next.
pub(super) fn next_service_has(handle: &'static rosidl_service_type_support_t) {
    SERVICE_TYPE.set(Some(handle));
}

/// Runs `send`, in which an [`Outgoing`] stands for `cdr`.
///
/// # Safety
/// `send` passes it only to an entity that sends the type of `support`.
pub(super) unsafe fn sending<T>(
    support: &MessageSupport,
    cdr: &[u8],
    send: impl FnOnce() -> r2r::Result<T>,
) -> Result<T> {
    let native = support.create();
    // SAFETY: `native` is of this type, and r2r lets go of it before `send` returns.
    unsafe {
        let sent = support.deserialize(cdr, native).and_then(|()| {
            STAGED.set(Some(native));
            Ok(send()?)
        });
        STAGED.set(None);
        support.destroy(native);
        sent
    }
}

/// A service that we call, whose response has slot `N`.
#[derive(Clone, Debug)]
pub(super) struct Called<const N: usize>;

impl<const N: usize> WrappedServiceTypeSupport for Called<N> {
    type Request = Outgoing;
    type Response = Incoming<N>;

    fn get_ts() -> &'static rosidl_service_type_support_t {
        service_type()
    }
}

/// A service that we serve, whose request has slot `N`.
#[derive(Clone, Debug)]
pub(super) struct Served<const N: usize>;

impl<const N: usize> WrappedServiceTypeSupport for Served<N> {
    type Request = Incoming<N>;
    type Response = Outgoing;

    fn get_ts() -> &'static rosidl_service_type_support_t {
        service_type()
    }
}

fn service_type() -> &'static rosidl_service_type_support_t {
    SERVICE_TYPE.take().expect("a client or server is opened after `next_service_has`")
}
