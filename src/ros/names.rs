//! Names as the user wrote them, made into names on the graph.

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use r2r_rcl::*;

use super::arguments::Arguments;
use super::error::{Error, Result, rcl_cause};

// r2r_rcl links librcl but leaves these out of its bindings.
unsafe extern "C" {
    fn rcl_expand_topic_name(
        name: *const c_char,
        node: *const c_char,
        namespace: *const c_char,
        substitutions: *const rcutils_string_map_t,
        allocator: rcl_allocator_t,
        expanded: *mut *mut c_char,
    ) -> rcl_ret_t;

    fn rcl_remap_topic_name(
        local_arguments: *const rcl_arguments_t,
        global_arguments: *const rcl_arguments_t,
        name: *const c_char,
        node: *const c_char,
        namespace: *const c_char,
        allocator: rcl_allocator_t,
        remapped: *mut *mut c_char,
    ) -> rcl_ret_t;
}

/// The node's namespace and remapping rules.
pub(super) struct Names {
    arguments: Arguments,
    node: CString,
    namespace: CString,
}

impl Names {
    pub fn new(arguments: Arguments, node: &r2r::Node) -> Result<Self> {
        Ok(Names {
            arguments,
            node: c_name(&node.name()?)?,
            namespace: c_name(&node.namespace()?)?,
        })
    }

    /// The full name of a topic or an action, remapped. rcl does this for the topics and services
    /// that it opens, but not for graph queries, and before late Jazzy not for actions.
    pub fn resolve(&self, name: &str) -> Result<String> {
        let written = c_name(name)?;
        let (node, namespace) = (self.node.as_ptr(), self.namespace.as_ptr());
        let (mut expanded, mut remapped) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: all inputs outlive the calls. Each output stays null or is a C string of ours.
        let resolved = unsafe {
            let allocator = rcutils_get_default_allocator();
            let mut none = rcutils_get_zero_initialized_string_map();
            let (name, rules) = (written.as_ptr(), self.arguments.as_rcl());
            let succeeded = rcutils_string_map_init(&mut none, 0, allocator) == 0
                && rcl_expand_topic_name(name, node, namespace, &none, allocator, &mut expanded)
                    == 0
                && rcl_remap_topic_name(
                    ptr::null(),
                    rules,
                    expanded,
                    node,
                    namespace,
                    allocator,
                    &mut remapped,
                ) == 0;
            rcutils_string_map_fini(&mut none);
            let expanded = take_text(expanded, allocator);
            take_text(remapped, allocator).or(expanded).filter(|_| succeeded)
        };
        resolved.ok_or_else(|| Error::Name { cause: rcl_cause() })
    }
}

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|nul| Error::Name { cause: nul.to_string() })
}

/// # Safety
/// `text` is null, or a C string from `allocator` that nothing else will use.
unsafe fn take_text(text: *mut c_char, allocator: rcl_allocator_t) -> Option<String> {
    if text.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        allocator.deallocate?(text.cast(), allocator.state);
        Some(copy)
    }
}
