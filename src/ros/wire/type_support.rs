//! An interface package's C libraries, loaded at run time, and the middleware's conversion between
//! their structs and CDR. No code here knows the layout of a struct.

use std::error::Error as _;
use std::ffi::{CStr, c_void};

use libloading::{Library, library_filename};
use r2r_rcl::*;

use crate::ros::error::{Error, Result, rcl_cause};

/// What the middleware needs to send or receive one message type.
#[derive(Clone, Debug)]
pub(super) struct MessageSupport {
    pub name: String,
    pub handle: &'static rosidl_message_type_support_t,
    /// The handle for conversions to and from CDR.
    codec: &'static rosidl_message_type_support_t,
    create: unsafe extern "C" fn() -> *mut c_void,
    destroy: unsafe extern "C" fn(*mut c_void),
}

// SAFETY: the handles are static data of their libraries, which every ROS client shares between threads.
unsafe impl Send for MessageSupport {}
// SAFETY: as for `Send`.
unsafe impl Sync for MessageSupport {}

impl MessageSupport {
    /// `name` is such as `std_msgs/msg/String` or `nav2_msgs/action/Spin_FeedbackMessage`.
    pub fn load(name: &str) -> Result<Self> {
        let c_name = name.replace('/', "__");
        let getter = format!("rosidl_typesupport_c__get_message_type_support_handle__{c_name}");
        // SAFETY: these are the signatures that rosidl generates for these names.
        unsafe {
            let handle = handle(name, &getter)?;
            Ok(MessageSupport {
                name: name.into(),
                handle,
                codec: fast_dds_handle(handle).unwrap_or(handle),
                create: function(name, "rosidl_generator_c", &format!("{c_name}__create"))?,
                destroy: function(name, "rosidl_generator_c", &format!("{c_name}__destroy"))?,
            })
        }
    }

    /// A new C struct with default values, for [`destroy`](Self::destroy) to free.
    pub fn create(&self) -> *mut c_void {
        // SAFETY: it takes nothing and only allocates.
        let native = unsafe { (self.create)() };
        assert!(!native.is_null(), "out of memory for a {}", self.name);
        native
    }

    /// # Safety
    /// `native` came from this type's `create`, and is not used again.
    pub unsafe fn destroy(&self, native: *mut c_void) {
        // SAFETY: the caller's promise.
        unsafe { (self.destroy)(native) }
    }

    /// # Safety
    /// `native` came from this type's `create`.
    pub unsafe fn deserialize(&self, cdr: &[u8], native: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise. The middleware only reads the buffer, within its length.
        let code = unsafe {
            let serialized = rmw_serialized_message_t {
                buffer: cdr.as_ptr().cast_mut(),
                buffer_length: cdr.len(),
                buffer_capacity: cdr.len(),
                allocator: rcutils_get_default_allocator(),
            };
            rmw_deserialize(&serialized, self.codec, native)
        };
        self.check(code)
    }

    /// # Safety
    /// `native` came from this type's `create`.
    pub unsafe fn serialize(&self, native: *const c_void) -> Result<Vec<u8>> {
        let mut cdr = Vec::new();
        let mut serialized = rmw_serialized_message_t {
            buffer: std::ptr::null_mut(),
            buffer_length: 0,
            buffer_capacity: 0,
            allocator: allocator_in(&mut cdr),
        };
        // SAFETY: the caller's promise, and `cdr` outlives the call that allocates in it.
        self.check(unsafe { rmw_serialize(native, self.codec, &mut serialized) })?;
        cdr.truncate(serialized.buffer_length);
        Ok(cdr)
    }

    fn check(&self, code: rmw_ret_t) -> Result<()> {
        match code {
            0 => Ok(()),
            _ => Err(Error::Mismatch { type_name: self.name.clone(), cause: rcl_cause() }),
        }
    }
}

/// The same for a service.
#[derive(Clone, Debug)]
pub(super) struct ServiceSupport {
    pub handle: &'static rosidl_service_type_support_t,
    pub request: MessageSupport,
    pub response: MessageSupport,
}

impl ServiceSupport {
    /// `name` is such as `std_srvs/srv/Trigger` or `nav2_msgs/action/Spin_SendGoal`.
    pub fn load(name: &str) -> Result<Self> {
        let c_name = name.replace('/', "__");
        let getter = format!("rosidl_typesupport_c__get_service_type_support_handle__{c_name}");
        Ok(ServiceSupport {
            // SAFETY: rosidl generates a function of this name that returns a service's handle.
            handle: unsafe { handle(name, &getter)? },
            request: MessageSupport::load(&format!("{name}_Request"))?,
            response: MessageSupport::load(&format!("{name}_Response"))?,
        })
    }
}

/// # Safety
/// `getter` takes nothing and returns the address of a static `T`.
unsafe fn handle<T>(type_name: &str, getter: &str) -> Result<&'static T> {
    // SAFETY: the caller's promise, and the library is never unloaded.
    unsafe {
        let get: unsafe extern "C" fn() -> &'static T =
            function(type_name, "rosidl_typesupport_c", getter)?;
        Ok(get())
    }
}

/// Fast DDS's own handle for a type, if that is the middleware. Given the general one, it searches
/// the type's library for its own again with every message.
fn fast_dds_handle(
    general: &'static rosidl_message_type_support_t,
) -> Option<&'static rosidl_message_type_support_t> {
    // SAFETY: the identifier is null or a static string. `func` is the lookup that the middleware
    // itself calls, and gives null or a static of a library that is never unloaded.
    unsafe {
        let middleware = rmw_get_implementation_identifier();
        if middleware.is_null() || CStr::from_ptr(middleware) != c"rmw_fastrtps_cpp" {
            return None;
        }
        general.func?(general, c"rosidl_typesupport_fastrtps_c".as_ptr()).as_ref()
    }
}

/// Finds `symbol` in the `library` of the type's package.
///
/// # Safety
/// `F` is the type of that function.
unsafe fn function<F: Copy>(type_name: &str, library: &str, symbol: &str) -> Result<F> {
    let package = type_name.split('/').next().unwrap_or_default();
    let missing = |error: libloading::Error| Error::TypeSupport {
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

/// An allocator whose one block is `buffer`, which saves a copy. It is zeroed as it grows, since
/// the middleware leaves padding unwritten, and equal messages should have equal bytes.
fn allocator_in(buffer: &mut Vec<u8>) -> rcutils_allocator_t {
    unsafe extern "C" fn allocate(size: usize, state: *mut c_void) -> *mut c_void {
        // SAFETY: `state` is the buffer below, which nothing else uses meanwhile.
        let buffer = unsafe { &mut *state.cast::<Vec<u8>>() };
        if buffer.is_empty() {
            *buffer = vec![0; size];
        }
        buffer.resize(size, 0);
        buffer.as_mut_ptr().cast()
    }
    unsafe extern "C" fn grow(_: *mut c_void, size: usize, state: *mut c_void) -> *mut c_void {
        // SAFETY: as above.
        unsafe { allocate(size, state) }
    }
    unsafe extern "C" fn zeroed(count: usize, size: usize, state: *mut c_void) -> *mut c_void {
        // SAFETY: as above.
        unsafe { allocate(count * size, state) }
    }
    extern "C" fn keep(_: *mut c_void, _: *mut c_void) {}

    rcutils_allocator_t {
        allocate: Some(allocate),
        deallocate: Some(keep),
        reallocate: Some(grow),
        zero_allocate: Some(zeroed),
        state: std::ptr::from_mut(buffer).cast(),
    }
}
