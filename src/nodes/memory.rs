//! What built-in nodes remember from one run of their tree to the next.

use std::any::Any;

/// A node whose memory fits in a number, which is 0 for a node that is new.
pub(crate) trait NodeMemory: Any {
    fn save(&self) -> u64;
    fn restore(&mut self, saved: u64);
}

/// Finds the memory of a node, if it is of one type.
pub(super) type MemoryFinder = fn(&mut dyn Any) -> Option<&mut dyn NodeMemory>;

pub(super) fn memory_if<N: NodeMemory>(node: &mut dyn Any) -> Option<&mut dyn NodeMemory> {
    Some(node.downcast_mut::<N>()?)
}
