//! The built-in nodes, a file for each family.

mod branches;
mod built_in;
mod decorators;
mod entries;
mod loops;
mod memory;
mod parallel;
mod repeat;
mod scripts;
mod sequences;
mod timed;

use std::any::Any;

pub(crate) use built_in::{BuiltIn, Origin};
pub(crate) use decorators::PassThrough;
pub(crate) use loops::number_or_text;
use memory::NodeMemory;
pub(crate) use scripts::{ScriptAction, ScriptCondition};
pub(crate) use sequences::sequence;

pub(crate) fn built_ins() -> impl Iterator<Item = BuiltIn> {
    let families = [
        sequences::all,
        parallel::all,
        branches::all,
        decorators::all,
        repeat::all,
        timed::all,
        loops::all,
        scripts::all,
        entries::all,
    ];
    families.into_iter().flat_map(|family| family())
}

/// `node` is the value of a node of any type.
pub(crate) fn memory_of(node: &mut dyn Any) -> Option<&mut dyn NodeMemory> {
    let families = [sequences::MEMORIES, decorators::MEMORIES, repeat::MEMORIES, entries::MEMORIES];
    families.into_iter().flatten().find(|find| find(node).is_some())?(node)
}
