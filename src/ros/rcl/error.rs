//! Why a call of rcl failed.

use std::ffi::{CStr, NulError};

use r2r_rcl::{rcl_ret_t, rcutils_error_is_set, rcutils_get_error_state, rcutils_reset_error};

#[derive(Debug, thiserror::Error)]
pub(crate) enum RclError {
    #[error("bad arguments: {cause}")]
    Arguments { cause: String },
    #[error("cannot start ROS: {cause}")]
    Start { cause: String },
    #[error("not a valid ROS name: {cause}")]
    Name { cause: String },
    #[error(
        "no type support for `{type_name}`; is its package built and its workspace sourced? \
         ({cause})"
    )]
    TypeSupport { type_name: String, cause: String },
    #[error("the message does not match the installed `{type_name}`: {cause}")]
    Mismatch { type_name: String, cause: String },
    #[error("{cause}")]
    Middleware { cause: String },
}

impl From<r2r::Error> for RclError {
    fn from(error: r2r::Error) -> Self {
        RclError::Middleware { cause: take_rcl_error().unwrap_or_else(|| error.to_string()) }
    }
}

impl From<NulError> for RclError {
    fn from(nul: NulError) -> Self {
        RclError::Name { cause: nul.to_string() }
    }
}

/// The outcome of the call that has just returned `code`.
pub(super) fn check(code: rcl_ret_t) -> Result<(), RclError> {
    if code == 0 { Ok(()) } else { Err(RclError::Middleware { cause: rcl_cause() }) }
}

/// Why the rcl call that just failed on this thread did.
pub(super) fn rcl_cause() -> String {
    take_rcl_error().unwrap_or_else(|| "rcl gave no reason".into())
}

/// rcl's return codes say little. The words are in a thread-local, which must be cleared after use.
fn take_rcl_error() -> Option<String> {
    // SAFETY: the state is this thread's own, and its message is NUL-terminated while it is set.
    let text = unsafe {
        if !rcutils_error_is_set() {
            return None;
        }
        let message = CStr::from_ptr((*rcutils_get_error_state()).message.as_ptr());
        let text = message.to_string_lossy().into_owned();
        rcutils_reset_error();
        text
    };
    Some(without_source_location(&text).into())
}

/// Drops the `, at file.c:123` with which rcl ends an error that it wraps in another.
fn without_source_location(text: &str) -> &str {
    let is_location = |place: &str| place.contains(".c:") || place.contains(".cpp:");
    let location = text
        .match_indices(", at ")
        .map(|(start, _)| start)
        .find(|&start| text[start..].split_whitespace().nth(2).is_some_and(is_location));
    text[..location.unwrap_or(text.len())].trim_end()
}

#[test]
fn rcl_source_locations_are_dropped_and_other_places_kept() {
    let text = "Error: bad value, at line 3, at /build/rcl/parse.c:274, at ./arguments.c:406";
    assert_eq!(without_source_location(text), "Error: bad value, at line 3");
}
