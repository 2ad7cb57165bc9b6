//! What a condition says when it fails its node: its text, and the values that it read.

use std::fmt;
use std::ops::Range;

use compact_str::CompactString;

use super::code::{Code, Operand};
use crate::engine::{Blackboard, Slot, Value, named_scalars};

// These keep a reason to a few lines.
const MAX_TERMS: usize = 8;
const LONGEST_TERM: usize = 80;
const LONGEST_SCRIPT: usize = 300;

/// An entry, a part of one, or a call.
struct Term {
    text: CompactString,
    slot: Slot,
    /// Whether the slot is private, and holds what the last run computed if that got so far.
    is_computed: bool,
}

pub(super) struct Explanation {
    text: CompactString,
    terms: Box<[Term]>,
}

impl Explanation {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn values(&self, blackboard: &Blackboard) -> impl fmt::Display {
        let was_reached = |term: &&Term| {
            !term.is_computed || blackboard.stamp_of(term.slot).is_some_and(|it| it.writes > 0)
        };
        let terms = self.terms.iter().filter(was_reached);
        named_scalars(terms.map(|term| (&*term.text, term.slot)), blackboard)
    }

    /// What must run first, so that a term which a run skips does not show an older value.
    pub fn opening(&self) -> Option<Code> {
        let computed = self.terms.iter().filter(|term| term.is_computed);
        let slots: Box<[Slot]> = computed.map(|term| term.slot).collect();
        (!slots.is_empty()).then(|| {
            Code::truth(move |b| Ok(slots.iter().fold(false, |_, slot| b.forget_writes(*slot))))
        })
    }
}

/// The terms of a script that is being compiled.
pub(super) struct Terms<'a> {
    source: &'a str,
    terms: Vec<Term>,
}

impl<'a> Terms<'a> {
    pub fn of(source: &'a str) -> Self {
        Terms { source, terms: Vec::new() }
    }

    /// The slot of the term at `span`, unless that is not to be shown.
    pub fn add(
        &mut self,
        span: &Range<usize>,
        is_computed: bool,
        new_slot: impl FnOnce() -> Slot,
    ) -> Option<Slot> {
        let text = &self.source[span.clone()];
        if let Some(known) = self.terms.iter().find(|term| term.text == text) {
            return Some(known.slot);
        }
        (self.terms.len() < MAX_TERMS
            && text.len() <= LONGEST_TERM
            && !(is_computed && text.contains('\n')))
        .then(|| {
            self.terms.push_mut(Term { text: text.into(), slot: new_slot(), is_computed }).slot
        })
    }

    pub fn finish(self) -> Explanation {
        let mut text = CompactString::from(self.source.trim());
        if text.contains('\n') {
            text = Vec::from_iter(text.lines().map(str::trim)).join(" ").into();
        }
        if text.len() > LONGEST_SCRIPT {
            text.truncate(text.floor_char_boundary(LONGEST_SCRIPT));
            text.push('…');
        }
        Explanation { text, terms: self.terms.into() }
    }
}

/// `code`, which also leaves its value in `slot`. A list or a struct is not kept, since a second
/// owner would make the next change to it a copy.
pub(super) fn kept_in(slot: Slot, code: Code) -> Code {
    match code {
        Code::Real(compute) => {
            Code::real(move |b| compute(b).inspect(|real| keep_real(slot, *real, b)))
        }
        Code::Truth(test) => {
            Code::truth(move |b| test(b).inspect(|flag| b.replace(slot, Value::Bool(*flag))))
        }
        other => Code::any(move |b| {
            let operand = other.operand(b)?;
            match operand {
                Operand::Held(source) if operand.text(b).is_some() => b.copy(source, slot)?,
                Operand::Held(_) => {}
                Operand::Real(real) => keep_real(slot, real, b),
                small => b.replace(slot, small.value(b)?.into_owned()),
            }
            Ok(operand)
        }),
    }
}

/// Most terms are reals, and were in the last run too.
#[inline(always)]
fn keep_real(slot: Slot, real: f64, blackboard: &mut Blackboard) {
    let in_place = |held: &mut Value| match held {
        Value::Real(held) => Some(std::mem::replace(held, real)),
        _ => None,
    };
    if blackboard.overwrite(slot, in_place).is_none() {
        blackboard.replace(slot, Value::Real(real));
    }
}
