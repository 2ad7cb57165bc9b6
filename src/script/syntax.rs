//! The syntax tree of a script.

use std::ops::Range;

use compact_str::CompactString;

use super::functions::Function;
use crate::engine::Value;

#[derive(Debug)]
pub(super) enum Expr {
    Literal(Value),
    Variable(Variable),
    Call(Function, Vec<Expr>),
    Unary(Unary, Box<Expr>),
    /// Applied left to right. A list, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Binary, Expr)>),
    /// `a < b < c`: true if every comparison is.
    Comparison(Box<Expr>, Vec<(Relation, Expr)>),
    Choice(Box<[Expr; 3]>),
    Assignment(Variable, Assign, Box<Expr>),
}

/// An entry, or a part of one: `a`, `a.b`, `a[i].c`.
#[derive(Debug)]
pub(super) struct Variable {
    pub name: CompactString,
    pub selectors: Vec<Accessor>,
    pub span: Range<usize>,
    /// `name(`, which is two statements unless it is a slip for a function.
    pub looks_like_call: bool,
}

#[derive(Debug)]
pub(super) enum Accessor {
    Field(CompactString),
    Index(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Binary {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Join,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assign {
    /// `:=`
    Create,
    /// `=`
    Existing,
    /// `+=` and the like.
    Compound(Binary),
}

impl Expr {
    /// Whether running this may write an entry.
    pub fn assigns(&self) -> bool {
        match self {
            Expr::Literal(_) => false,
            Expr::Variable(place) => place.selectors.iter().any(|selector| match selector {
                Accessor::Field(_) => false,
                Accessor::Index(index) => index.assigns(),
            }),
            Expr::Call(_, arguments) => arguments.iter().any(Expr::assigns),
            Expr::Unary(_, operand) => operand.assigns(),
            Expr::Chain(first, rest) => {
                first.assigns() || rest.iter().any(|(_, next)| next.assigns())
            }
            Expr::Comparison(first, rest) => {
                first.assigns() || rest.iter().any(|(_, next)| next.assigns())
            }
            Expr::Choice(parts) => parts.iter().any(Expr::assigns),
            Expr::Assignment(..) => true,
        }
    }
}
