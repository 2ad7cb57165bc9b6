//! How large a tree would be, and the limits on that.

use crate::xml::MAX_NESTING;

const MAX_NODES: u64 = 1_000_000;
// Each instance has its own compiled scripts and its own keys, so these bound its memory.
const MAX_SCRIPT_BYTES: u64 = 16 << 20;
const MAX_ATTRIBUTES: u64 = 4_000_000;
const MAX_ATTRIBUTE_BYTES: u64 = 128 << 20;

/// A node and all below it, subtrees expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct TreeSize {
    pub nodes: u64,
    pub depth: usize,
    pub script_bytes: u64,
    pub attributes: u64,
    pub attribute_bytes: u64,
}

impl TreeSize {
    pub fn add_child(&mut self, child: TreeSize) {
        self.nodes = self.nodes.saturating_add(child.nodes);
        self.depth = self.depth.max(child.depth + 1);
        self.script_bytes = self.script_bytes.saturating_add(child.script_bytes);
        self.attributes = self.attributes.saturating_add(child.attributes);
        self.attribute_bytes = self.attribute_bytes.saturating_add(child.attribute_bytes);
    }

    pub fn past_limit(self) -> Option<String> {
        if self.depth > MAX_NESTING {
            Some(format!("is nested more than {MAX_NESTING} deep"))
        } else if self.nodes > MAX_NODES {
            Some("has more than 1,000,000 nodes".into())
        } else if self.script_bytes > MAX_SCRIPT_BYTES {
            Some("has more than 16 MiB of scripts".into())
        } else if self.attributes > MAX_ATTRIBUTES {
            Some("has more than 4,000,000 attributes".into())
        } else {
            (self.attribute_bytes > MAX_ATTRIBUTE_BYTES)
                .then(|| "has more than 128 MiB of attributes".into())
        }
    }
}
