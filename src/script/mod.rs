//! The script language of `Script`, `ScriptCondition` and the pre- and postconditions.
//!
//! Text goes through the lexer and the parser to a syntax tree, which compiles to closures over
//! blackboard slots. Text, lists and messages stay in slots, so a run allocates nothing
//! unless it builds a list.

mod arguments;
mod assign;
mod calls;
mod code;
mod compile;
mod error;
mod explanation;
mod functions;
mod lexer;
mod lists;
mod names;
mod numbers;
mod numeric;
mod operators;
mod parser;
mod parts;
mod probes;
mod syntax;
mod texts;
mod values;

use std::fmt;
use std::rc::Rc;

use crate::engine::{
    Access, Blackboard, Context, Expression, FieldPath, Place, Result, ScopeId, Setup, Slot, Value,
};
use code::Code;
use compile::Compiler;
pub(crate) use compile::Locals;
pub(crate) use error::Mistake;
use error::QuestionError;
use explanation::{Explanation, Terms};
pub(crate) use names::{NameUse, UsedNames};
pub(crate) use probes::Probe;
use syntax::{Assign, Expr};
pub(crate) use values::{EPSILON, text_as_number};

/// What a script is run for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Effects,
    Condition,
    /// A condition that may be left empty.
    OptionalCondition {
        can_fail: bool,
    },
}

impl Use {
    /// What a script needs if it may have to say why its node fails.
    fn terms(self, text: &str) -> Option<Terms<'_>> {
        matches!(self, Use::Condition | Use::OptionalCondition { can_fail: true })
            .then(|| Terms::of(text))
    }
}

const EMPTY_CONDITION: &str = "a condition needs a script, and this one is empty";

/// The default is the empty script, which does nothing.
#[derive(Default)]
pub(crate) struct Script {
    statements: Box<[Code]>,
    /// The private slots that it uses, for a script that replaces it to use again.
    scratch: Box<[Slot]>,
    explanation: Option<Box<Explanation>>,
}

impl Script {
    /// Compiles the text of `port`, to run for its effects, and reports its mistakes to the setup.
    pub fn load(setup: &mut Setup, port: &str, text: &str, locals: Locals) -> Script {
        Script::load_for(Use::Effects, setup, port, text, locals)
    }

    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    pub fn load_for(
        usage: Use,
        setup: &mut Setup,
        port: &str,
        text: &str,
        locals: Locals,
    ) -> Script {
        let whole = setup.value_of(port);
        let place = |span| match whole {
            Place::Value(attribute) => Place::Within(attribute, span),
            _ => Place::Element,
        };
        let statements = match parse_once(text, setup) {
            Ok(statements) => statements,
            Err(Mistake { span, message }) => {
                let problem = setup.error("bad-script", place(span), message);
                problem.note = (whole == Place::Element).then(|| format!("the script is {text:?}"));
                assume_assignments(text, setup);
                return Script::default();
            }
        };
        let mut compiler =
            Compiler::new(&mut setup.binder.blackboard, setup.scope, locals, Vec::new());
        compiler.terms = usage.terms(text);
        let script = Script::compile(&statements, &mut compiler);
        let Compiler { accesses, parts, has_unknown_writes, .. } = compiler;
        setup.binder.has_unknown_writes |= has_unknown_writes;
        for (slot, access, span) in accesses {
            setup.binder.note_access(slot, access, || place(span.clone()));
        }
        for (whole, path, access, span) in parts {
            setup.binder.note_part(whole, path, access, place(span));
        }
        if usage == Use::Condition && statements.is_empty() {
            setup.error("bad-script", whole.clone(), EMPTY_CONDITION);
        } else if let Some(doubt) = doubt_about(&statements, usage) {
            setup.warning("doubtful-script", whole.clone(), doubt);
        }
        script
    }

    /// Compiles a script that only reads the root blackboard, from outside the tree. It may call
    /// `functions`, which the asker answers.
    pub fn question(
        text: &str,
        functions: &[&'static str],
        blackboard: &mut Blackboard,
    ) -> Result<(Script, Vec<Probe>), QuestionError> {
        let (text, probes) = probes::extract(text, functions, blackboard)?;
        let statements = parser::parse(&text).map_err(QuestionError::Syntax)?;
        if statements.is_empty() || statements.iter().any(Expr::assigns) {
            return Err(QuestionError::NotACondition);
        }
        let slots = Vec::from_iter(probes.iter().map(|(name, probe)| (&**name, probe.slot)));
        let locals = Locals { slots: &slots, constants: &[] };
        let script = Script::compile(
            &statements,
            &mut Compiler::new(blackboard, ScopeId::ROOT, locals, Vec::new()),
        );
        Ok((script, probes.into_iter().map(|(_, probe)| probe).collect()))
    }

    /// Compiles a script that runs on the root blackboard, from outside the tree. Also gives the
    /// parts of its locals that it names.
    pub fn on_root(
        text: &str,
        blackboard: &mut Blackboard,
        locals: Locals,
    ) -> Result<(Script, Vec<FieldPath>), Mistake> {
        let mut compiler = Compiler::new(blackboard, ScopeId::ROOT, locals, Vec::new());
        let script = Script::compile(&parser::parse(text)?, &mut compiler);
        let of_locals = compiler
            .parts
            .into_iter()
            .filter(|(whole, ..)| locals.slots.iter().any(|(_, slot)| slot == whole));
        Ok((script, of_locals.map(|(_, path, ..)| path).collect()))
    }

    /// Compiles `text` in this script's place, during a tick.
    pub fn replace(&mut self, usage: Use, text: &str, cx: &mut Context) -> Result<()> {
        let statements = parser::parse(text).map_err(|mistake| {
            let script = Value::from(text).describe();
            format!("{script} is no script: {} at byte {}", mistake.message, mistake.span.start)
        })?;
        let (scope, spare) = (cx.node().scope(), std::mem::take(&mut self.scratch).into_vec());
        let mut compiler = Compiler::new(&mut cx.blackboard, scope, Locals::default(), spare);
        compiler.terms = usage.terms(text);
        *self = Script::compile(&statements, &mut compiler);
        Ok(())
    }

    fn compile(statements: &[Expr], compiler: &mut Compiler) -> Script {
        let mut statements = Vec::from_iter(statements.iter().map(|one| compiler.expression(one)));
        let explanation = compiler.terms.take().map(|terms| Box::new(terms.finish()));
        if let Some(opening) = explanation.as_ref().and_then(|it| it.opening()) {
            statements.insert(0, opening);
        }
        Script { statements: statements.into(), scratch: compiler.take_scratch(), explanation }
    }

    /// What a condition read in its last run, as the end of a reason.
    pub fn values(&self, blackboard: &Blackboard) -> impl fmt::Display {
        let explanations = self.explanation.iter();
        fmt::from_fn(move |f| {
            explanations.clone().try_for_each(|it| write!(f, "{}", it.values(blackboard)))
        })
    }

    /// Runs a condition, which says why if it is false.
    #[inline]
    pub fn check(&self, cx: &mut Context) -> Result<bool> {
        let holds = self.holds(&mut cx.blackboard)?;
        if !holds && cx.observed {
            self.explain("", false, cx);
        }
        Ok(holds)
    }

    #[inline(never)]
    fn last_holds(&self, blackboard: &mut Blackboard) -> Result<bool> {
        let (last, earlier) = self.statements.split_last().ok_or(EMPTY_CONDITION)?;
        for statement in earlier {
            statement.operand(blackboard)?;
        }
        last.operand(blackboard)?.truth(blackboard, "a condition")
    }
}

/// Spares the readers of what a broken script would write a warning each.
fn assume_assignments(text: &str, setup: &mut Setup) {
    for before in text.rsplit(":=").skip(1) {
        let is_in_key = |character: char| character.is_alphanumeric() || "_@.".contains(character);
        let key = before.trim_end().rsplit(|character| !is_in_key(character)).next();
        setup.slot("", key.unwrap_or_default(), Access::Write);
    }
}

/// Finds the slips that `=` for `==`, and an optional `;`, would hide.
fn doubt_about(statements: &[Expr], usage: Use) -> Option<String> {
    let (last, earlier) = statements.split_last()?;
    if usage != Use::Effects && matches!(last, Expr::Assignment(_, Assign::Existing, _)) {
        return Some("this condition assigns with `=`; to compare, write `==`".into());
    }
    let for_effect = if usage == Use::Effects { statements } else { earlier };
    let idle = for_effect.iter().position(|statement| !statement.assigns())?;
    Some(match statements.len() {
        1 => "this script assigns nothing, so it has no effect".into(),
        count => {
            format!("statement {} of {count} has no effect; is an operator missing?", idle + 1)
        }
    })
}

/// Each instance of a subtree compiles its scripts anew, for its own slots, but need not parse them.
fn parse_once(text: &str, setup: &mut Setup) -> Result<Rc<Vec<Expr>>, Mistake> {
    // Syntax trees are many times the size of their text, so only so many are kept.
    const MAX_KEPT: usize = 1024;
    let kept = &mut setup.binder.parsed_scripts;
    if let Some(statements) = kept.get(text).and_then(|kept| kept.clone().downcast().ok()) {
        return Ok(statements);
    }
    let statements = Rc::new(parser::parse(text)?);
    if setup.scope != ScopeId::ROOT && kept.len() < MAX_KEPT && text.len() < MAX_KEPT {
        kept.insert(text.into(), statements.clone());
    }
    Ok(statements)
}

impl Expression for Script {
    #[inline]
    fn run(&self, blackboard: &mut Blackboard) -> Result<()> {
        self.statements.iter().try_for_each(|statement| statement.operand(blackboard).map(drop))
    }

    #[inline]
    fn holds(&self, blackboard: &mut Blackboard) -> Result<bool> {
        match &*self.statements {
            [Code::Truth(test)] => test(blackboard),
            _ => self.last_holds(blackboard),
        }
    }

    #[inline(never)]
    fn explain(&self, prefix: &str, value: bool, cx: &Context) {
        if let Some(it) = &self.explanation {
            let reason = format_args!("{prefix}{} is {value}", it.text());
            cx.explain_with_values(true, reason, it.values(&cx.blackboard));
        }
    }
}
