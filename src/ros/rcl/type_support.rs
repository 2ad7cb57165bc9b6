//! An interface package's C libraries, loaded at run time, and the middleware's conversion between
//! their structs and CDR. No code here knows the layout of a struct.

use std::any::type_name;
use std::error::Error as _;
use std::ffi::c_void;
use std::ptr;

use libloading::{Library, library_filename};
use r2r::{WrappedServiceTypeSupport, WrappedTypesupport};
use r2r_rcl::*;

use super::error::{RclError, rcl_cause};

/// What the middleware needs to send or receive one message type.
#[derive(Clone, Debug)]
pub(crate) struct MessageSupport {
    name: String,
    pub(super) handle: &'static rosidl_message_type_support_t,
    create: unsafe extern "C" fn() -> *mut c_void,
    destroy: unsafe extern "C" fn(*mut c_void),
}

// SAFETY: what it points at is constant, and lives as long as the process.
unsafe impl Send for MessageSupport {}

impl MessageSupport {
    /// `name` is such as `std_msgs/msg/String` or `nav2_msgs/action/Spin_FeedbackMessage`.
    pub fn load(name: &str) -> Result<Self, RclError> {
        let c_name = name.replace('/', "__");
        // SAFETY: these are the signatures that rosidl generates for these names.
        unsafe {
            Ok(MessageSupport {
                name: name.into(),
                handle: handle(name)?,
                create: function(name, "rosidl_generator_c", &format!("{c_name}__create"))?,
                destroy: function(name, "rosidl_generator_c", &format!("{c_name}__destroy"))?,
            })
        }
    }

    /// For a type that is compiled in.
    pub fn of<T: WrappedTypesupport>() -> Self {
        extern "C" fn create<T: WrappedTypesupport>() -> *mut c_void {
            T::create_msg().cast()
        }
        extern "C" fn destroy<T: WrappedTypesupport>(native: *mut c_void) {
            T::destroy_msg(native.cast());
        }
        let (name, handle) = (type_name::<T>().into(), T::get_ts());
        MessageSupport { name, handle, create: create::<T>, destroy: destroy::<T> }
    }
}

/// The same for a service.
#[derive(Clone, Debug)]
pub(crate) struct ServiceSupport {
    pub(super) handle: &'static rosidl_service_type_support_t,
    pub(super) request: MessageSupport,
    pub(super) response: MessageSupport,
}

// SAFETY: as for a message's.
unsafe impl Send for ServiceSupport {}

impl ServiceSupport {
    /// `name` is such as `std_srvs/srv/Trigger` or `nav2_msgs/action/Spin_SendGoal`.
    pub fn load(name: &str) -> Result<Self, RclError> {
        Ok(ServiceSupport {
            handle: handle(name)?,
            request: MessageSupport::load(&format!("{name}_Request"))?,
            response: MessageSupport::load(&format!("{name}_Response"))?,
        })
    }

    /// For a type that is compiled in.
    pub fn of<T: WrappedServiceTypeSupport>() -> Self {
        let (request, response) =
            (MessageSupport::of::<T::Request>(), MessageSupport::of::<T::Response>());
        ServiceSupport { handle: T::get_ts(), request, response }
    }
}

/// A kind of type support, as the names of rosidl's functions spell it.
trait SupportHandle {
    const KIND: &str;
}

impl SupportHandle for rosidl_message_type_support_t {
    const KIND: &str = "message";
}

impl SupportHandle for rosidl_service_type_support_t {
    const KIND: &str = "service";
}

fn handle<T: SupportHandle>(type_name: &str) -> Result<&'static T, RclError> {
    let (kind, c_name) = (T::KIND, type_name.replace('/', "__"));
    let getter = format!("rosidl_typesupport_c__get_{kind}_type_support_handle__{c_name}");
    // SAFETY: rosidl's function of this name takes nothing, and returns the address of a static `T`
    // in a library that is never unloaded.
    unsafe {
        let get: unsafe extern "C" fn() -> &'static T =
            function(type_name, "rosidl_typesupport_c", &getter)?;
        Ok(get())
    }
}

/// Finds `symbol` in the `library` of the type's package.
///
/// # Safety
/// `F` is the type of that function.
unsafe fn function<F: Copy>(type_name: &str, library: &str, symbol: &str) -> Result<F, RclError> {
    let package = type_name.split('/').next().unwrap_or_default();
    let missing = |error: libloading::Error| RclError::TypeSupport {
        type_name: type_name.into(),
        cause: error.source().map_or(error.to_string(), ToString::to_string),
    };
    // SAFETY: the caller's promise. A generated library does nothing on load but set up its own
    // statics, and is never unloaded, so the function outlives the borrow.
    unsafe {
        let library = Library::new(library_filename(format!("{package}__{library}")));
        let library = std::mem::ManuallyDrop::new(library.map_err(missing)?);
        Ok(*library.get::<F>(symbol).map_err(missing)?)
    }
}

/// A C struct whose fields only the middleware touches.
pub(super) struct Native<'a> {
    support: &'a MessageSupport,
    pointer: *mut c_void,
}

impl<'a> Native<'a> {
    pub fn new(support: &'a MessageSupport) -> Self {
        // SAFETY: it takes nothing and only allocates.
        let pointer = unsafe { (support.create)() };
        assert!(!pointer.is_null(), "out of memory for a {}", support.name);
        Native { support, pointer }
    }

    pub fn from_cdr(support: &'a MessageSupport, cdr: &[u8]) -> Result<Self, RclError> {
        let native = Native::new(support);
        // SAFETY: the struct is of this type. The middleware only reads the bytes, within their length.
        native.check(unsafe { rmw_deserialize(&borrowed(cdr), support.handle, native.pointer) })?;
        Ok(native)
    }

    pub fn to_cdr(&self) -> Result<Vec<u8>, RclError> {
        // SAFETY: the struct is of this type, and the buffer has the allocator to grow with.
        let (code, cdr) =
            written(|buffer| unsafe { rmw_serialize(self.pointer, self.support.handle, buffer) });
        self.check(code).map(|()| cdr)
    }

    pub fn as_ptr(&self) -> *mut c_void {
        self.pointer
    }

    fn check(&self, code: rmw_ret_t) -> Result<(), RclError> {
        match code {
            0 => Ok(()),
            _ => {
                Err(RclError::Mismatch { type_name: self.support.name.clone(), cause: rcl_cause() })
            }
        }
    }
}

impl Drop for Native<'_> {
    fn drop(&mut self) {
        // SAFETY: it came from this type's `create`, and is not used again.
        unsafe { (self.support.destroy)(self.pointer) }
    }
}

/// `cdr` for the middleware to read. It has no allocator, so nothing can resize or free it.
pub(super) fn borrowed(cdr: &[u8]) -> rmw_serialized_message_t {
    let allocator = rcutils_allocator_t {
        allocate: None,
        deallocate: None,
        reallocate: None,
        zero_allocate: None,
        state: ptr::null_mut(),
    };
    let (buffer, length) = (cdr.as_ptr().cast_mut(), cdr.len());
    rmw_serialized_message_t { buffer, buffer_length: length, buffer_capacity: length, allocator }
}

/// What `write` returns, and the bytes that it has had the middleware write. The allocator that the
/// middleware is given grows the vector itself, so a large message is not copied again. Each call
/// gives that one block: a serialized message uses its allocator only to resize its own buffer.
pub(super) fn written<T>(write: impl FnOnce(*mut rmw_serialized_message_t) -> T) -> (T, Vec<u8>) {
    type Memory = *mut c_void;
    unsafe extern "C" fn allocate(size: usize, state: Memory) -> Memory {
        // SAFETY: `state` is the vector below, which nothing else touches while `write` runs.
        let cdr = unsafe { &mut *state.cast::<Vec<u8>>() };
        cdr.resize(size, 0); // The middleware leaves padding unwritten.
        cdr.as_mut_ptr().cast()
    }
    unsafe extern "C" fn reallocate(_: Memory, size: usize, state: Memory) -> Memory {
        // SAFETY: it is the same state.
        unsafe { allocate(size, state) }
    }
    unsafe extern "C" fn zero_allocate(count: usize, size: usize, state: Memory) -> Memory {
        // SAFETY: it is the same state.
        unsafe { allocate(count * size, state) }
    }
    extern "C" fn deallocate(_: Memory, _: Memory) {}

    let mut cdr = Vec::new();
    let allocator = rcutils_allocator_t {
        allocate: Some(allocate),
        deallocate: Some(deallocate),
        reallocate: Some(reallocate),
        zero_allocate: Some(zero_allocate),
        state: (&raw mut cdr).cast(),
    };
    let mut message =
        rmw_serialized_message_t { buffer: ptr::null_mut(), allocator, ..borrowed(&[]) };
    let outcome = write(&mut message);
    cdr.truncate(message.buffer_length);
    (outcome, cdr)
}
