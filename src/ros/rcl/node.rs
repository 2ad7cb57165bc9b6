//! The node, its names and what it knows of the graph.

use std::cell::UnsafeCell;
use std::ffi::{CStr, CString, c_int};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, ptr, slice};

use r2r::QosProfile;
use r2r_rcl::*;

use super::error::{RclError, check, rcl_cause};
use super::responses::Responses;
use super::wakeup::Wakeup;
use crate::ros::background::Mailbox;

/// It leaves the graph when the last copy is dropped. Each endpoint holds one.
#[derive(Clone)]
pub(crate) struct RclNode {
    handles: Arc<NodeHandles>,
    full_name: Arc<str>,
    log_settings: Arc<LogSettings>,
    responses: Arc<Mailbox<Responses>>,
}

/// The node points at its context, so neither may move.
struct NodeHandles {
    context: UnsafeCell<rcl_context_t>,
    node: UnsafeCell<rcl_node_t>,
    /// Held to open or close an endpoint, which rcl does not let two threads do at once.
    lock: Mutex<()>,
    wakeup: Arc<Wakeup>,
}

// SAFETY: rcl ties neither to a thread, and what changes them is done under `lock`.
unsafe impl Send for NodeHandles {}
// SAFETY: as for `Send`.
unsafe impl Sync for NodeHandles {}

pub(crate) struct PublisherInfo {
    pub id: Vec<u8>,
    pub type_name: String,
    pub qos: QosProfile,
}

/// How rcl's logging has been set up for a node.
pub(crate) struct LogSettings {
    pub name: String,
    pub lowest_severity: i32,
    pub has_rosout: bool,
}

impl RclNode {
    /// Starts ROS with a program's arguments, and joins the graph. `wakeup` hears of every message.
    pub fn new(name: &str, arguments: &[CString], wakeup: &Arc<Wakeup>) -> Result<Self, RclError> {
        let name = CString::new(name)?;
        let argv: Vec<_> = arguments.iter().map(|word| word.as_ptr()).collect();
        let start_error = || RclError::Start { cause: rcl_cause() };
        // SAFETY: all zeros is what rcl wants of a handle that it is to fill in. `argv` holds as many
        // C strings as rcl is told, and it copies what it keeps. `unknown` stays null, or points at
        // one index or more. A node that has been made has its names.
        unsafe {
            let handles = Arc::new(NodeHandles {
                context: mem::zeroed(),
                node: mem::zeroed(),
                lock: Mutex::new(()),
                wakeup: wakeup.clone(),
            });
            let (context, allocator) = (handles.context.get(), rcutils_get_default_allocator());
            let mut options = mem::zeroed();
            check(rcl_init_options_init(&mut options, allocator))?;
            let code = rcl_init(argv.len() as c_int, argv.as_ptr(), &options, context);
            let error = match code as u32 {
                RCL_RET_OK => None,
                RCL_RET_INVALID_ROS_ARGS => Some(RclError::Arguments { cause: rcl_cause() }),
                _ => Some(start_error()),
            };
            rcl_init_options_fini(&mut options);
            error.map_or(Ok(()), Err)?;

            let (parsed, mut unknown) = (&raw const (*context).global_arguments, ptr::null_mut());
            check(rcl_arguments_get_unparsed_ros(parsed, allocator, &mut unknown))?;
            if let Some(&index) = unknown.as_ref() {
                libc::free(unknown.cast());
                let word = arguments[index as usize].to_string_lossy();
                return Err(RclError::Arguments {
                    cause: format!("`{word}` is not a ROS argument"),
                });
            }
            // The node publishes `/rosout` itself.
            let options =
                rcl_node_options_t { enable_rosout: false, ..rcl_node_get_default_options() };
            if rcl_logging_configure(parsed, &allocator) != 0
                || rcl_node_init(handles.node.get(), name.as_ptr(), c"".as_ptr(), context, &options)
                    != 0
            {
                return Err(start_error());
            }
            let logger = rcl_node_get_logger_name(handles.node.get());
            let log_settings = Arc::new(LogSettings {
                name: text(CStr::from_ptr(logger)),
                lowest_severity: rcutils_logging_get_logger_effective_level(logger),
                has_rosout: rcl_logging_rosout_enabled(),
            });
            let full_name =
                text(CStr::from_ptr(rcl_node_get_fully_qualified_name(handles.node.get())));
            Ok(RclNode {
                handles,
                full_name: full_name.into(),
                log_settings,
                responses: Arc::default(),
            })
        }
    }

    pub(super) fn handle(&self) -> *mut rcl_node_t {
        self.handles.node.get()
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, ()> {
        self.handles.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn wakeup(&self) -> &Arc<Wakeup> {
        &self.handles.wakeup
    }

    pub fn responses(&self) -> &Arc<Mailbox<Responses>> {
        &self.responses
    }

    pub fn full_name(&self) -> &str {
        &self.full_name
    }

    pub fn log_settings(&self) -> &LogSettings {
        &self.log_settings
    }

    /// The full name of a topic or an action, remapped. rcl does this for the topics and services
    /// that it opens, but not for graph queries, and before late Jazzy not for actions.
    pub fn resolve(&self, name: &str) -> Result<String, RclError> {
        let (name, mut resolved) = (CString::new(name)?, ptr::null_mut());
        // SAFETY: on success `resolved` is a C string from `malloc`, which is ours to free.
        unsafe {
            let (node, allocator) = (self.handle(), rcutils_get_default_allocator());
            if rcl_node_resolve_name(node, name.as_ptr(), allocator, false, false, &mut resolved)
                != 0
            {
                return Err(RclError::Name { cause: rcl_cause() });
            }
            let copy = text(CStr::from_ptr(resolved));
            libc::free(resolved.cast());
            Ok(copy)
        }
    }

    /// `topic` is a full name.
    pub fn publishers_of(&self, topic: &str) -> Result<Vec<PublisherInfo>, RclError> {
        let topic = CString::new(topic)?;
        // SAFETY: rcl fills `found` with `size` items, each with its type's name, for us to free.
        unsafe {
            let (mut found, mut allocator) = (mem::zeroed(), rcutils_get_default_allocator());
            let (node, topic) = (self.handle(), topic.as_ptr());
            check(rcl_get_publishers_info_by_topic(
                node,
                &mut allocator,
                topic,
                false,
                &mut found,
            ))?;
            let items = if found.size == 0 {
                &[]
            } else {
                slice::from_raw_parts(found.info_array, found.size)
            };
            let publishers = Vec::from_iter(items.iter().map(|info| PublisherInfo {
                id: info.endpoint_gid.to_vec(),
                type_name: text(CStr::from_ptr(info.topic_type)),
                qos: info.qos_profile.into(),
            }));
            rmw_topic_endpoint_info_array_fini(&mut found, &mut allocator);
            Ok(publishers)
        }
    }
}

impl Drop for NodeHandles {
    fn drop(&mut self) {
        // SAFETY: every endpoint has been closed. rcl passes over a handle that it never filled in.
        unsafe {
            rcl_node_fini(self.node.get());
            rcl_shutdown(self.context.get());
            rcl_context_fini(self.context.get());
            rcutils_reset_error();
        }
    }
}

fn text(text: &CStr) -> String {
    text.to_string_lossy().into_owned()
}
