//! A syntax tree to closures, with every name resolved to a slot.

use std::cell::RefCell;
use std::ops::Range;

use super::assign::assignment;
use super::calls;
use super::code::{Code, Operand, read};
use super::explanation::{Terms, kept_in};
use super::functions::{Function, FunctionKind};
use super::lists;
use super::operators::{arithmetic, binary, compare, comparison, unary};
use super::parts::{EntryPart, Whole};
use super::syntax::{Accessor, Assign, Binary, Expr, Relation, Unary, Variable, VariableBase};
use crate::engine::{Access, Blackboard, FieldPath, ScopeId, Slot, Status, Step, Value};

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
    /// Whether it assigns to an entry whose name is not known yet.
    pub has_unknown_writes: bool,
    /// For a condition that is to explain itself.
    pub terms: Option<Terms<'a>>,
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
            accesses: Vec::with_capacity(8),
            parts: Vec::new(),
            has_unknown_writes: false,
            terms: None,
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
            Expr::Call(function, arguments, span) => {
                self.term(span, |this| this.call(*function, arguments))
            }
            Expr::List(items) => self.list(items),
            Expr::Unary(operator, operand) => unary(*operator, self.expression(operand)),
            Expr::Chain(first, operations) => self.chain(first, operations),
            Expr::Comparison(first, operations) => self.comparison(first, operations),
            Expr::Choice(parts) => self.choice(parts),
            Expr::Assignment(place, operator, value) => self.assignment(place, *operator, value),
        }
    }

    /// Compiles what a condition computes, and may have to show.
    fn term(&mut self, span: &Range<usize>, compile: impl FnOnce(&mut Self) -> Code) -> Code {
        let mut terms = self.terms.take();
        let slot = terms.as_mut().and_then(|terms| terms.add(span, true, || self.scratch()));
        self.terms = terms;
        let code = compile(self);
        match slot {
            Some(slot) => kept_in(slot, code),
            None => code,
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

    /// The slot of `name`, which `place` begins with.
    fn slot(&mut self, name: &str, place: &Variable, access: Access) -> Slot {
        self.local(name).unwrap_or_else(|| self.entry(name, place, access))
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
        let (whole, own_entry) = match &place.base {
            VariableBase::Name(name) => {
                let fixed = indexes.first().map_or(path.len(), |(position, _)| *position);
                self.named_whole(name, &path[..fixed], indexes.is_empty(), place, access)
            }
            VariableBase::Entry(name) => {
                self.has_unknown_writes |= access == Access::Write;
                (Whole::Named(self.expression(name), self.scope), None)
            }
            VariableBase::Value(value) => {
                let value = self.expression(value);
                let value = if place.assigns() { self.copied(value) } else { value };
                (Whole::Value(value, self.scratch()), None)
            }
        };
        EntryPart { whole, own_entry, path: RefCell::new(path), indexes, scratch: self.scratch() }
    }

    /// The entry `name`, and the one whose key spells the whole path if that `is_fixed`.
    fn named_whole(
        &mut self,
        name: &str,
        fixed: &[Step],
        is_fixed: bool,
        place: &Variable,
        access: Access,
    ) -> (Whole, Option<Slot>) {
        let has_key = !fixed.is_empty() && is_fixed && self.local(name).is_none();
        let own_entry = has_key.then(|| {
            let key = fixed.iter().fold(name.to_owned(), |key, step| key + "." + &step.to_string());
            self.entry(&key, place, access)
        });
        let is_read_whole = matches!(access, Access::Read | Access::Overwrite) && !has_key;
        let whole =
            self.slot(name, place, if is_read_whole { Access::Read } else { Access::Probe });
        if !has_key {
            self.parts.push((whole, FieldPath::from(fixed), access, place.span.clone()));
        }
        (Whole::Entry(whole), own_entry)
    }

    fn read(&mut self, place: &Variable) -> Code {
        let Some(name) = place.plain_name() else {
            return self.term(&place.span, |this| {
                let part = this.part(place, Access::Read);
                Code::any(move |b| part.read(b))
            });
        };
        if let Some(value) = self.named_constant(name) {
            return self.constant(value);
        }
        // An entry called `SUCCESS` keeps its meaning.
        if let Some(status) = Status::named(name) {
            let (slot, number) = (self.slot(name, place, Access::Probe), f64::from(status as u8));
            return Code::any(move |b| {
                if b.exists(slot) { read(slot, b) } else { Ok(Operand::Real(number)) }
            });
        }
        let slot = self.slot(name, place, Access::Read);
        if let Some(terms) = &mut self.terms {
            terms.add(&place.span, false, || slot);
        }
        Code::Slot(slot)
    }

    /// The arguments have passed [`Function::check`].
    fn call(&mut self, Function { name, form }: Function, arguments: &[Expr]) -> Code {
        match (form, arguments) {
            (FunctionKind::Has, [Expr::Variable(place)]) => match place.plain_name() {
                Some(name) => calls::has_entry(self.slot(name, place, Access::Probe)),
                None => calls::has_part(self.part(place, Access::Probe)),
            },
            (FunctionKind::Age, [Expr::Variable(place)]) => {
                calls::age(self.part(place, Access::Probe))
            }
            (FunctionKind::OfOne(compute), [only]) => {
                let only = self.expression(only);
                Code::real(move |b| only.number(b, name).map(compute))
            }
            (FunctionKind::OfTwo(compute), [first, second]) => {
                arithmetic(self.expression(first), self.expression(second), name, compute)
            }
            (FunctionKind::OfTwoOrMore(compute), _) => {
                calls::folded(name, compute, self.arguments(arguments))
            }
            (FunctionKind::OfValues(.., compute), _) => {
                calls::of_values(name, compute, self.arguments(arguments), self.scratch())
            }
            _ => unreachable!("the parser checks a call, and makes `entry` a variable"),
        }
    }

    fn arguments(&mut self, arguments: &[Expr]) -> Vec<Code> {
        let last_to_assign = arguments.iter().rposition(Expr::assigns).unwrap_or(0);
        let compiled = arguments.iter().enumerate().map(|(position, argument)| {
            let code = self.expression(argument);
            if position < last_to_assign { self.copied(code) } else { code }
        });
        compiled.collect()
    }

    /// One of literals is made now, and not in each run.
    fn list(&mut self, items: &[Expr]) -> Code {
        match self.fixed_list(items) {
            Some(list) => self.constant(list),
            None => calls::of_values("[]", lists::list, self.arguments(items), self.scratch()),
        }
    }

    fn fixed_list(&self, items: &[Expr]) -> Option<Value> {
        let fixed = |item: &Expr| match item {
            Expr::Literal(value) => Some(value.clone()),
            Expr::Variable(place) => self.named_constant(place.plain_name()?),
            Expr::List(items) => self.fixed_list(items),
            Expr::Unary(Unary::Minus, inner) if let Expr::Literal(value) = &**inner => {
                Some(Value::Real(-value.as_f64()?))
            }
            _ => None,
        };
        items.iter().map(fixed).collect::<Option<Vec<_>>>().map(Value::from)
    }

    /// An operand may be an entry's slot. If what runs next can write that, take a copy first.
    fn shielded(&mut self, code: Code, next: &Expr) -> Code {
        if !code.is_number() && next.assigns() { self.copied(code) } else { code }
    }

    fn copied(&mut self, code: Code) -> Code {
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
        if let Some(name) = place.plain_name() {
            let target = self.slot(name, place, access);
            return assignment(target, operator, value, || self.scratch());
        }
        let value = if place.assigns() { self.copied(value) } else { value };
        let (part, joined) = (self.part(place, access), self.scratch());
        Code::any(move |b| part.assign(operator, value.operand(b)?, joined, b))
    }
}
