//! What a page lists among the transitions, though it is none: an error, a reload, an operator's act.

use std::collections::VecDeque;
use std::sync::Arc;

pub(crate) struct Notice {
    /// From 1.
    pub number: u64,
    /// How many ticks had begun.
    pub tick: u64,
    pub word: &'static str,
    /// The uid and the path.
    pub node: Option<(u32, Arc<str>)>,
    pub text: String,
}

pub(super) type Notices = VecDeque<Notice>;
