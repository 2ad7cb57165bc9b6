//! Controls that try their children in order: the sequences, the fallbacks and `TryCatch`.

use std::hint::cold_path;

use super::built_in::{BuiltIn, Origin};
use super::memory::{MemoryFinder, NodeMemory, memory_if};
use crate::engine::{
    Behavior, Child, Children, Context, Control, Dialect, In, NodeKind, Result, Setup, Status,
};
use crate::ports;

pub(super) const MEMORIES: &[MemoryFinder] =
    &[memory_if::<InTurn<SEQUENCE, true>>, memory_if::<InTurn<SEQUENCE, false>>];

pub(super) fn all() -> Vec<BuiltIn> {
    let control = |id, origin, build, text| {
        BuiltIn::new::<()>(id, NodeKind::Control, origin, build).described(text)
    };
    vec![
        control(
            "Sequence",
            Origin::Both,
            |_| in_turn::<SEQUENCE, false>(Memory::None),
            "Runs its children in order until one fails.",
        ),
        control(
            "Fallback",
            Origin::Both,
            |_| in_turn::<FALLBACK, false>(Memory::None),
            "Runs its children in order until one succeeds.",
        ),
        control(
            "AsyncSequence",
            Origin::V4,
            |_| in_turn::<SEQUENCE, true>(Memory::None),
            "A Sequence that returns RUNNING after a child that finishes at once, so that a reactive parent can check its conditions. The next tick follows immediately.",
        ),
        control(
            "AsyncFallback",
            Origin::V4,
            |_| in_turn::<FALLBACK, true>(Memory::None),
            "A Fallback that returns RUNNING after a child that finishes at once, as an AsyncSequence does.",
        ),
        control(
            "SequenceWithMemory",
            Origin::V4,
            with_memory,
            "An AsyncSequence that resumes at the child that failed or was halted.",
        ),
        control(
            "SequenceStar",
            Origin::V3("`SequenceWithMemory`"),
            |setup| match setup.dialect() {
                Dialect::V3 => in_turn::<SEQUENCE, false>(Memory::UntilHalted),
                Dialect::V4 => with_memory(setup),
            },
            "A Sequence that resumes at the child that failed.",
        ),
        control(
            "ReactiveSequence",
            Origin::Both,
            |_| Behavior::control(Reactive::<SEQUENCE> { running: 0 }),
            "A Sequence that starts at its first child on every tick. When a child returns RUNNING, any other running child is halted.",
        ),
        control(
            "ReactiveFallback",
            Origin::Both,
            |_| Behavior::control(Reactive::<FALLBACK> { running: 0 }),
            "A Fallback that starts at its first child on every tick. When a child returns RUNNING, any other running child is halted.",
        ),
        BuiltIn::new::<TryCatchPorts>("TryCatch", NodeKind::Control, Origin::V4, |setup| {
            let catch_on_halt = setup.ports::<TryCatchPorts>().catch_on_halt;
            Behavior::control(TryCatch {
                catch_on_halt,
                attempt: Cursor::default(),
                is_catching: false,
            })
        })
        .with(|model| model.with_children(2..=usize::MAX)),
    ]
}

// Whether SUCCESS is the result that moves on to the next child.
const SEQUENCE: bool = true;
const FALLBACK: bool = false;

fn in_turn<const MOVES_ON: bool, const YIELDS: bool>(memory: Memory) -> Behavior {
    Behavior::control(InTurn::<MOVES_ON, YIELDS> { progress: Cursor::default(), memory })
}

pub(crate) fn sequence() -> impl Control {
    InTurn::<SEQUENCE, false> { progress: Cursor::default(), memory: Memory::None }
}

fn with_memory(_: &mut Setup) -> Behavior {
    in_turn::<SEQUENCE, true>(Memory::UntilDone)
}

/// How long a sequence keeps its place after a child has failed.
#[derive(Clone, Copy, PartialEq)]
enum Memory {
    None,
    UntilHalted,
    UntilDone,
}

#[derive(Default)]
struct Cursor {
    position: usize,
    skipped: usize,
}

impl Cursor {
    /// Ticks children from the position up to `end`, and rewinds if it gets there.
    #[inline(always)]
    fn advance<const MOVES_ON: bool, const YIELDS: bool>(
        &mut self,
        end: usize,
        children: &mut Children,
        cx: &mut Context,
    ) -> Result<Status> {
        if cx.status() == Status::Idle {
            self.skipped = 0;
        }
        loop {
            // One that yields has to look at each child.
            let stop = if YIELDS { end.min(self.position + 1) } else { end };
            let mut yields = YIELDS && children.status(self.position) == Status::Idle;
            let on_skip = |_: &mut Child, _: &mut Context| {
                count_up(&mut self.skipped);
                yields = false;
            };
            let (range, moves_on) = ((&mut self.position, stop), Status::from(MOVES_ON));
            if let Some(status) = children.tick_while::<false>(range, moves_on, on_skip, cx)? {
                return Ok(status);
            }
            if stop == end {
                break;
            }
            if yields {
                return Ok(cx.yield_now());
            }
        }
        self.position = 0;
        if self.skipped == end {
            cold_path();
            children.halt_all(cx);
            return Ok(Status::Skipped);
        }
        Ok(Status::from(MOVES_ON))
    }
}

/// Apart, so that the count of skips takes no register in the loop over the children.
#[cold]
#[inline(never)]
fn count_up(count: &mut usize) {
    *count += 1;
}

struct InTurn<const MOVES_ON: bool, const YIELDS: bool> {
    progress: Cursor,
    memory: Memory,
}

impl<const YIELDS: bool> NodeMemory for InTurn<SEQUENCE, YIELDS> {
    fn save(&self) -> u64 {
        self.progress.position as u64
    }

    fn restore(&mut self, saved: u64) {
        self.progress.position = saved as usize;
    }
}

impl<const MOVES_ON: bool, const YIELDS: bool> Control for InTurn<MOVES_ON, YIELDS> {
    const RESETS_CHILDREN: bool = true;

    #[inline(always)]
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let status = self.progress.advance::<MOVES_ON, YIELDS>(children.count(), children, cx)?;
        if status == Status::from(MOVES_ON) {
            children.halt_all(cx);
        } else if status == Status::from(!MOVES_ON) {
            // Those after it have not been ticked.
            children.halt_first(self.progress.position + 1, cx);
            if self.memory == Memory::None {
                self.progress.position = 0;
            }
        }
        Ok(status)
    }

    fn on_halted(&mut self, _: &mut Children, _: &mut Context) {
        self.on_tree_halted();
    }

    fn on_tree_halted(&mut self) {
        if self.memory != Memory::UntilDone {
            self.progress.position = 0;
        }
    }
}

struct Reactive<const MOVES_ON: bool> {
    /// The only child that may not be idle between ticks.
    running: usize,
}

impl<const MOVES_ON: bool> Control for Reactive<MOVES_ON> {
    const RESETS_CHILDREN: bool = true;

    #[inline(always)]
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let (count, mut index, mut skipped) = (children.count(), 0, 0);
        let on_skip = |child: &mut Child, cx: &mut Context| {
            child.halt(cx);
            skipped += 1;
        };
        let moves_on = Status::from(MOVES_ON);
        let Some(status) =
            children.tick_while::<true>((&mut index, count), moves_on, on_skip, cx)?
        else {
            children.forget(count, cx);
            return Ok(if skipped == count { Status::Skipped } else { moves_on });
        };
        children.forget(index, cx);
        if status == Status::Running && self.running == index {
            return Ok(Status::Running);
        }
        if status != Status::Running {
            children.halt(index, cx);
        }
        let before = std::mem::replace(&mut self.running, index);
        if before > index {
            children.halt(before, cx);
        }
        Ok(if status == Status::Running { status } else { Status::from(!MOVES_ON) })
    }
}

ports! {
    /// Runs all children but the last as a Sequence. If one fails, runs the last and then fails.
    struct TryCatchPorts {
        /// Whether to tick the last child once if the node is halted while the others run.
        catch_on_halt: In<bool> = false,
    }
}

struct TryCatch {
    catch_on_halt: In<bool>,
    attempt: Cursor,
    is_catching: bool,
}

impl Control for TryCatch {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let catch = children.count() - 1;
        if !self.is_catching {
            match self.attempt.advance::<SEQUENCE, false>(catch, children, cx)? {
                Status::Failure => children.halt_all(cx),
                status => return Ok(status),
            }
            self.attempt.position = 0;
        }
        self.is_catching = children.tick(catch, cx)? == Status::Running;
        Ok(if self.is_catching { Status::Running } else { Status::Failure })
    }

    fn on_halted(&mut self, children: &mut Children, cx: &mut Context) {
        let was_trying = cx.status() == Status::Running && !self.is_catching;
        (self.attempt.position, self.is_catching) = (0, false);
        if was_trying && cx.get(self.catch_on_halt).unwrap_or(false) {
            children.halt_all(cx);
            // The engine reports an error in it once the halt is over.
            let _ = children.tick(children.count() - 1, cx);
        }
    }
}
