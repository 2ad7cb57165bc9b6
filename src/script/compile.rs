//! A syntax tree to closures, with every name resolved to a slot.

use std::cell::RefCell;
use std::ops::Range;

use super::assign::assignment;
use super::calls;
use super::code::{Code, Operand, read};
use super::error::Mistake;
use super::functions::{Function, FunctionKind};
use super::operators::{binary, compare, comparison, unary};
use super::parts::EntryPart;
use super::syntax::{Accessor, Assign, Binary, Expr, Relation, Variable};
use crate::engine::{
    Access, Blackboard, FieldPath, ScopeId, Slot, Status, Step, Value, did_you_mean, nearest,
};

/// A longer chain of operators runs as a loop, so that its length cannot overflow the stack.
const MAX_NESTED_OPERATIONS: usize = 8;

/// Names that one script sees before those of the blackboard.
#[derive(Clone, Copy, Default)]
pub(crate) struct Locals<'a> {
    pub slots: &'a [(&'a str, Slot)],
    pub constants: &'a [(String, Value)],
}

pub(super) struct Compiler<'a> {
    blackboard: &'a mut Blackboard,
    scope: ScopeId,
    locals: Locals<'a>,
    /// Private slots left by an earlier script.
    spare: Vec<Slot>,
    taken: Vec<Slot>,
    pub accesses: Vec<(Slot, Access, Range<usize>)>,
    /// The parts named by a path that no entry's key spells, as far as the path is fixed.
    pub parts: Vec<(Slot, FieldPath, Access, Range<usize>)>,
    /// What is legal, but unlikely to be meant.
    pub doubts: Vec<Mistake>,
}

impl<'a> Compiler<'a> {
    pub fn new(
        blackboard: &'a mut Blackboard,
        scope: ScopeId,
        locals: Locals<'a>,
        spare: Vec<Slot>,
    ) -> Self {
        Compiler {
            blackboard,
            scope,
            locals,
            spare,
            taken: Vec::new(),
            accesses: Vec::new(),
            parts: Vec::new(),
            doubts: Vec::new(),
        }
    }

    /// The private slots that it took, and the spare ones that it did not need.
    pub fn take_scratch(&mut self) -> Box<[Slot]> {
        self.taken.drain(..).chain(self.spare.drain(..)).collect()
    }

    fn scratch(&mut self) -> Slot {
        let slot = self.spare.pop().unwrap_or_else(|| self.blackboard.add_private(None));
        self.taken.push(slot);
        slot
    }

    pub fn expression(&mut self, expression: &Expr) -> Code {
        match expression {
            Expr::Literal(value) => self.constant(value.clone()),
            Expr::Variable(place) => self.read(place),
            Expr::Call(function, arguments) => self.call(*function, arguments),
            Expr::Unary(operator, operand) => unary(*operator, self.expression(operand)),
            Expr::Chain(first, operations) => self.chain(first, operations),
            Expr::Comparison(first, operations) => self.comparison(first, operations),
            Expr::Choice(parts) => self.choice(parts),
            Expr::Assignment(place, operator, value) => self.assignment(place, *operator, value),
        }
    }

    fn constant(&mut self, value: Value) -> Code {
        match (Operand::of(&value, Slot::NOWHERE), value.as_f64()) {
            (Operand::Held(_), _) | (_, None) => {
                let slot = self.scratch();
                *self.blackboard.held_mut(slot) = Some(value);
                Code::Slot(slot)
            }
            (operand, Some(number)) => Code::Constant { number, operand },
        }
    }

    fn named_constant(&self, name: &str) -> Option<Value> {
        let local = self.locals.constants.iter().find(|(found, _)| found == name);
        // A scripting enum is a real, like all that an operator gives.
        let global = || {
            let value = self.blackboard.constants.get(name)?;
            Some(if let Value::Int(int) = value { Value::Real(*int as f64) } else { value.clone() })
        };
        local.map(|(_, value)| value.clone()).or_else(global)
    }

    fn local(&self, name: &str) -> Option<Slot> {
        self.locals.slots.iter().find(|(found, _)| *found == name).map(|(_, slot)| *slot)
    }

    /// The slot of the entry that `place` begins with.
    fn slot(&mut self, place: &Variable, access: Access) -> Slot {
        self.local(&place.name).unwrap_or_else(|| self.entry(&place.name, place, access))
    }

    fn entry(&mut self, key: &str, place: &Variable, access: Access) -> Slot {
        let slot = self.blackboard.resolve(self.scope, key);
        self.accesses.push((slot, access, place.span.clone()));
        slot
    }

    fn part(&mut self, place: &Variable, access: Access) -> EntryPart {
        let (mut path, mut indexes) = (Vec::new(), Vec::new());
        for selector in &place.selectors {
            match selector {
                Accessor::Field(field) => path.push(Step::from(&**field)),
                Accessor::Index(index) => {
                    indexes.push((path.len(), self.expression(index)));
                    path.push(Step::Index(0));
                }
            }
        }
        let has_key = !path.is_empty() && indexes.is_empty() && self.local(&place.name).is_none();
        let own_entry = has_key.then(|| {
            let key =
                path.iter().fold(place.name.to_string(), |key, step| key + "." + &step.to_string());
            self.entry(&key, place, access)
        });
        let is_read_whole = matches!(access, Access::Read | Access::Overwrite) && !has_key;
        let whole = self.slot(place, if is_read_whole { Access::Read } else { Access::Probe });
        if !has_key {
            let fixed = indexes.first().map_or(path.len(), |(position, _)| *position);
            self.parts.push((whole, FieldPath::from(&path[..fixed]), access, place.span.clone()));
        }
        EntryPart { whole, own_entry, path: RefCell::new(path), indexes, scratch: self.scratch() }
    }

    fn read(&mut self, place: &Variable) -> Code {
        if !place.selectors.is_empty() {
            let part = self.part(place, Access::Read);
            return Code::any(move |b| part.read(b));
        }
        if let Some(value) = self.named_constant(&place.name) {
            return self.constant(value);
        }
        if place.looks_like_call {
            let advice = did_you_mean(nearest(&place.name, Function::names()));
            let message =
                format!("there is no function `{}`, so this reads an entry{advice}", place.name);
            self.doubts.push(Mistake::new(place.span.clone(), message));
            return Code::Slot(self.slot(place, Access::Probe));
        }
        // An entry called `SUCCESS` keeps its meaning.
        if let Some(status) = Status::named(&place.name) {
            let (slot, number) = (self.slot(place, Access::Probe), f64::from(status as u8));
            return Code::any(move |b| {
                if b.exists(slot) { read(slot, b) } else { Ok(Operand::Real(number)) }
            });
        }
        Code::Slot(self.slot(place, Access::Read))
    }

    /// The arguments have passed [`Function::check`].
    fn call(&mut self, function: Function, arguments: &[Expr]) -> Code {
        match (function.form, &arguments[0]) {
            (FunctionKind::Has, Expr::Variable(place)) if place.selectors.is_empty() => {
                calls::has_entry(self.slot(place, Access::Probe))
            }
            (FunctionKind::Has, Expr::Variable(place)) => {
                calls::has_part(self.part(place, Access::Probe))
            }
            (FunctionKind::Age, Expr::Variable(place)) => {
                calls::age(self.part(place, Access::Probe))
            }
            (_, first) => {
                let first = self.expression(first);
                let rest = arguments[1..].iter().map(|next| self.expression(next)).collect();
                calls::of_values(function, first, rest)
            }
        }
    }

    /// An operand may be an entry's slot. If what runs next can write that, take a copy first.
    fn shielded(&mut self, code: Code, next: &Expr) -> Code {
        if code.is_number() || !next.assigns() {
            return code;
        }
        let copy = self.scratch();
        Code::any(move |b| match code.operand(b)? {
            Operand::Held(slot) => b.copy(slot, copy).map(|()| Ok(Operand::Held(copy)))?,
            small => Ok(small),
        })
    }

    fn chain(&mut self, first: &Expr, operations: &[(Binary, Expr)]) -> Code {
        let mut so_far = self.expression(first);
        // One buffer for the whole chain, to which each `..` appends.
        let mut buffer = None;
        let mut earlier = Vec::new();
        for (position, (operator, next)) in operations.iter().enumerate() {
            if position % MAX_NESTED_OPERATIONS == MAX_NESTED_OPERATIONS - 1 {
                let carried = *buffer.get_or_insert_with(|| self.scratch());
                earlier.push(std::mem::replace(&mut so_far, Code::Slot(carried)));
            }
            // Later operations have their left side in the buffer, which nothing else can write.
            let left = if position == 0 { self.shielded(so_far, next) } else { so_far };
            let right = self.expression(next);
            so_far =
                binary(*operator, left, right, || *buffer.get_or_insert_with(|| self.scratch()));
        }
        let Some(buffer) = buffer.filter(|_| !earlier.is_empty()) else { return so_far };
        Code::any(move |b| {
            for stretch in &earlier {
                let operand = stretch.operand(b)?;
                if operand != Operand::Held(buffer) {
                    *b.held_mut(buffer) = Some(operand.value(b)?.into_owned());
                }
            }
            so_far.operand(b)
        })
    }

    fn comparison(&mut self, first: &Expr, operations: &[(Relation, Expr)]) -> Code {
        let first = self.expression(first);
        let first = self.shielded(first, &operations[0].1);
        if let [(relation, second)] = operations {
            return comparison(*relation, first, self.expression(second));
        }
        let mut rest = Vec::new();
        for (position, (relation, operand)) in operations.iter().enumerate() {
            let mut code = self.expression(operand);
            if let Some((_, next)) = operations.get(position + 1) {
                code = self.shielded(code, next);
            }
            rest.push((*relation, code));
        }
        Code::truth(move |b| {
            let mut left = first.operand(b)?;
            for (relation, right) in &rest {
                let right = right.operand(b)?;
                if !compare(*relation, left, right, b)? {
                    return Ok(false);
                }
                left = right;
            }
            Ok(true)
        })
    }

    fn choice(&mut self, parts: &[Expr; 3]) -> Code {
        let (condition, chosen, otherwise) =
            (self.expression(&parts[0]), self.expression(&parts[1]), self.expression(&parts[2]));
        match (condition.into_test("`?`"), chosen, otherwise) {
            (test, Code::Real(chosen), Code::Real(otherwise)) => {
                Code::real(move |b| if test(b)? { chosen(b) } else { otherwise(b) })
            }
            (test, chosen, otherwise) => {
                Code::any(move |b| if test(b)? { &chosen } else { &otherwise }.operand(b))
            }
        }
    }

    fn assignment(&mut self, place: &Variable, operator: Assign, value: &Expr) -> Code {
        let value = self.expression(value);
        let access = match operator {
            // `+=` cannot give an entry its first value.
            Assign::Compound(_) => Access::Read,
            Assign::Existing => Access::Overwrite,
            Assign::Create => Access::Write,
        };
        if place.selectors.is_empty() {
            let target = self.slot(place, access);
            return assignment(target, operator, value, || self.scratch());
        }
        let (part, joined) = (self.part(place, access), self.scratch());
        Code::any(move |b| part.assign(operator, value.operand(b)?, joined, b))
    }
}
