//! The syntax tree of a script.

use std::ops::Range;

use super::functions::Function;
use crate::engine::Value;

#[derive(Debug)]
pub(super) enum Expr<'a> {
    Literal(Value),
    Place(Place<'a>),
    Call(Function, Vec<Expr<'a>>),
    Unary(Unary, Box<Expr<'a>>),
    /// Applied left to right. A list, so that a long sum is not a deep tree.
    Chain(Box<Expr<'a>>, Vec<(Binary, Expr<'a>)>),
    /// `a < b < c`: true if every link is.
    Comparison(Box<Expr<'a>>, Vec<(Relation, Expr<'a>)>),
    Choice(Box<[Expr<'a>; 3]>),
    Assignment(Place<'a>, Assign, Box<Expr<'a>>),
}

/// An entry, or a part of one: `a`, `a.b`, `a[i].c`.
#[derive(Debug)]
pub(super) struct Place<'a> {
    pub name: &'a str,
    pub selectors: Vec<Selector<'a>>,
    pub span: Range<usize>,
    /// `name(`, which is two statements unless it is a slip for a function.
    pub looks_like_call: bool,
}

#[derive(Debug)]
pub(super) enum Selector<'a> {
    Field(&'a str),
    Index(Expr<'a>),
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

impl Expr<'_> {
    /// Whether running this may write an entry.
    pub fn assigns(&self) -> bool {
        match self {
            Expr::Literal(_) => false,
            Expr::Place(place) => place.selectors.iter().any(|selector| match selector {
                Selector::Field(_) => false,
                Selector::Index(index) => index.assigns(),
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
