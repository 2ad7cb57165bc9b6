//! Tokens to a syntax tree, by precedence climbing.

use std::ops::Range;

use super::error::Mistake;
use super::functions::{ENTRY, Function};
use super::lexer::{Token, tokens};
use super::syntax::{Accessor, Assign, Binary, Expr, Relation, Unary, Variable, VariableBase};
use crate::engine::{did_you_mean, nearest};

const MAX_BYTES: usize = 64 * 1024;
const MAX_NESTING: usize = 128;

type Parsed<T> = Result<T, Mistake>;

/// The statements of a script.
pub(super) fn parse(text: &str) -> Parsed<Vec<Expr>> {
    if text.len() > MAX_BYTES {
        let message = format!("this script has {} bytes; the limit is 64 KiB", text.len());
        return Err(Mistake::new(0..0, message));
    }
    let mut parser = Parser { text, tokens: tokens(text)?, position: 0, nesting: 0 };
    let mut statements = Vec::with_capacity(1);
    while !matches!(parser.peek(), Token::End) {
        statements.push(parser.expression()?);
        while parser.take(";") {}
    }
    Ok(statements)
}

#[derive(Clone, Copy)]
enum Infix {
    Binary(Binary),
    Relation(Relation),
}

/// An operator and how tightly it binds. Unlike in C, `|` and `&` bind tighter than `==`.
fn infix(symbol: &str) -> Option<(Infix, u8)> {
    let (binary, relation) = (Infix::Binary, Infix::Relation);
    Some(match symbol {
        "||" => (binary(Binary::Or), 1),
        "&&" => (binary(Binary::And), 2),
        "==" => (relation(Relation::Equal), 3),
        "!=" => (relation(Relation::Unequal), 3),
        "<" => (relation(Relation::Less), 3),
        "<=" => (relation(Relation::AtMost), 3),
        ">" => (relation(Relation::Greater), 3),
        ">=" => (relation(Relation::AtLeast), 3),
        "|" => (binary(Binary::BitOr), 4),
        "^" => (binary(Binary::BitXor), 4),
        "&" => (binary(Binary::BitAnd), 5),
        "<<" => (binary(Binary::ShiftLeft), 6),
        ">>" => (binary(Binary::ShiftRight), 6),
        "+" => (binary(Binary::Add), 7),
        "-" => (binary(Binary::Subtract), 7),
        ".." => (binary(Binary::Join), 7),
        "*" => (binary(Binary::Multiply), 8),
        "/" => (binary(Binary::Divide), 8),
        "%" => (binary(Binary::Remainder), 8),
        _ => return None,
    })
}

fn assign(symbol: &str) -> Option<Assign> {
    Some(match symbol {
        ":=" => Assign::Create,
        "=" => Assign::Existing,
        "+=" => Assign::Compound(Binary::Add),
        "-=" => Assign::Compound(Binary::Subtract),
        "*=" => Assign::Compound(Binary::Multiply),
        "/=" => Assign::Compound(Binary::Divide),
        _ => return None,
    })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    position: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.position].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.position].1.clone()
    }

    /// From `start` to the end of the last token taken.
    fn span_from(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.position - 1].1.end
    }

    /// The next token if it is a symbol, or else nothing.
    fn symbol(&self) -> &'static str {
        if let Token::Symbol(symbol) = self.peek() { symbol } else { "" }
    }

    #[inline(always)] // So that a known symbol is compared in place.
    fn take(&mut self, symbol: &str) -> bool {
        let is_next = self.symbol() == symbol;
        self.position += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> Mistake {
        let found = match self.peek() {
            Token::End => "the end of the script".into(),
            _ => format!("`{}`", &self.text[self.span()]),
        };
        Mistake::new(self.span(), format!("expected {wanted}, found {found}"))
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        if self.nesting == MAX_NESTING {
            let message = format!("this script is nested more than {MAX_NESTING} deep");
            return Err(Mistake::new(self.span(), message));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn expression(&mut self) -> Parsed<Expr> {
        let start = self.span().start;
        let first = self.operand()?;
        let mut left = self.operations(first, 0)?;
        if self.take("?") {
            left = self.choice(left)?;
        }
        let Some(operator) = assign(self.symbol()) else { return Ok(left) };
        let Expr::Variable(
            place @ Variable { base: VariableBase::Name(_) | VariableBase::Entry(_), .. },
        ) = left
        else {
            return Err(Mistake::new(
                self.span_from(start),
                "only an entry or a part of one can be assigned to",
            ));
        };
        self.position += 1;
        Ok(Expr::Assignment(place, operator, Box::new(self.nested(Self::expression)?)))
    }

    fn choice(&mut self, condition: Expr) -> Parsed<Expr> {
        let chosen = self.nested(Self::expression)?;
        self.expect(":")?;
        Ok(Expr::Choice(Box::new([condition, chosen, self.nested(Self::expression)?])))
    }

    /// Takes the operators after `left` that bind tighter than `floor`.
    fn operations(&mut self, mut left: Expr, floor: u8) -> Parsed<Expr> {
        // `(a < b) < c` is not `a < b < c`, so only a comparison begun here may grow.
        let mut is_comparing = false;
        while let Some((operator, binding)) =
            infix(self.symbol()).filter(|(_, binding)| *binding > floor)
        {
            self.position += 1;
            let mut right = self.operand()?;
            if infix(self.symbol()).is_some_and(|(_, next)| next > binding) {
                right = self.nested(|parser| parser.operations(right, binding))?;
            }
            left = extend(left, operator, right, is_comparing);
            is_comparing = matches!(operator, Infix::Relation(_));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let unary = match *self.peek() {
            Token::Literal(ref value) => {
                let literal = Expr::Literal(value.clone());
                self.position += 1;
                return Ok(literal);
            }
            Token::Name(name) => return self.named(name),
            Token::Symbol("(" | "[") => return self.bracketed(),
            Token::Symbol("+") => Unary::Plus,
            Token::Symbol("-") => Unary::Minus,
            Token::Symbol("!") => Unary::Not,
            Token::Symbol("~") => Unary::Complement,
            _ => return Err(self.expected("a value")),
        };
        self.position += 1;
        Ok(Expr::Unary(unary, Box::new(self.nested(Self::operand)?)))
    }

    /// `(a)` or `[a, b]`, or a part of either.
    fn bracketed(&mut self) -> Parsed<Expr> {
        let start = self.span().start;
        let inner = if self.take("[") {
            Expr::List(self.items("]")?)
        } else {
            self.position += 1;
            let inner = self.nested(Self::expression)?;
            self.expect(")").map(|()| inner)?
        };
        self.selected(VariableBase::Value(Box::new(inner)), start)
    }

    fn named(&mut self, name: &'a str) -> Parsed<Expr> {
        let Range { start, end } = self.span();
        self.position += 1;
        // `;` is optional, so `min (a)` has always been two statements.
        let is_call = self.span().start == end && self.take("(");
        let base =
            if is_call { self.call(name, start..end)? } else { VariableBase::Name(name.into()) };
        self.selected(base, start)
    }

    /// Takes the fields and indexes that follow `base`.
    fn selected(&mut self, base: VariableBase, start: usize) -> Parsed<Expr> {
        let mut selectors = Vec::new();
        loop {
            if let Token::Field(field) = *self.peek() {
                self.position += 1;
                selectors.push(Accessor::Field(field.into()));
            } else if self.take("[") {
                selectors.push(Accessor::Index(self.nested(Self::expression)?));
                self.expect("]")?;
            } else {
                return Ok(match base {
                    VariableBase::Value(whole) if selectors.is_empty() => *whole,
                    _ => Expr::Variable(Variable { base, selectors, span: self.span_from(start) }),
                });
            }
        }
    }

    /// The rest of a call, from after its `(`.
    fn call(&mut self, name: &str, name_span: Range<usize>) -> Parsed<VariableBase> {
        let function = Function::named(name).ok_or_else(|| {
            let advice = did_you_mean(nearest(name, Function::names()));
            Mistake::new(name_span.clone(), format!("there is no function `{name}`{advice}"))
        })?;
        let mut arguments = self.items(")")?;
        let span = self.span_from(name_span.start);
        function
            .check(arguments.len(), matches!(*arguments, [Expr::Variable(_)]))
            .map_err(|error| Mistake::new(span.clone(), error.to_string()))?;
        Ok(match name {
            ENTRY => VariableBase::Entry(Box::new(arguments.remove(0))),
            _ => VariableBase::Value(Box::new(Expr::Call(function, arguments, span))),
        })
    }

    fn items(&mut self, closing: &str) -> Parsed<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.take(closing) {
            if !items.is_empty() && !self.take(",") {
                return Err(self.expected(&format!("`,` or `{closing}`")));
            }
            items.push(self.nested(Self::expression)?);
        }
        Ok(items)
    }
}

fn extend(mut left: Expr, operator: Infix, right: Expr, is_comparing: bool) -> Expr {
    match (&mut left, operator) {
        (Expr::Chain(_, operations), Infix::Binary(binary)) => operations.push((binary, right)),
        (Expr::Comparison(_, operations), Infix::Relation(relation)) if is_comparing => {
            operations.push((relation, right))
        }
        (_, Infix::Binary(binary)) => return Expr::Chain(Box::new(left), vec![(binary, right)]),
        (_, Infix::Relation(relation)) => {
            return Expr::Comparison(Box::new(left), vec![(relation, right)]);
        }
    }
    left
}
