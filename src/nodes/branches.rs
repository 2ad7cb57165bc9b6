//! Controls that choose a branch.

use std::borrow::Cow;

use super::built_in::{BuiltIn, Origin};
use crate::engine::{
    Behavior, Blackboard, Children, Context, Control, Dialect, Direction, In, Kind, NodeKind, Port,
    PortValue, Result, Setup, Status, Value, entry_named, number_as_text,
};
use crate::script::{EPSILON, text_as_number};

const CASES: [&str; 6] = ["case_1", "case_2", "case_3", "case_4", "case_5", "case_6"];

pub(super) fn all() -> Vec<BuiltIn> {
    let branching = |id, build, text| {
        let node = BuiltIn::new::<()>(id, NodeKind::Control, Origin::Both, build);
        node.with(|model| model.described(text).with_children(2..=3))
    };
    let mut nodes = vec![
        branching(
            "IfThenElse",
            |_| Behavior::control(IfThenElse),
            "Runs its first child as a condition. Then runs the second child if that succeeded, or the third if it failed.",
        ),
        branching(
            "WhileDoElse",
            |_| Behavior::control(WhileDoElse),
            "An IfThenElse that checks its first child on every tick, and halts the running branch when the result changes.",
        ),
    ];
    nodes.extend((2..=CASES.len()).map(|cases| {
        let input = |name: &str, text| Port::new::<Label>(name, Direction::Input).described(text);
        let node = BuiltIn::new::<()>(
            &format!("Switch{cases}"),
            NodeKind::Control,
            Origin::Both,
            Switch::build,
        );
        node.with(|mut model| {
            model.ports.push(input("variable", "The value to compare with the cases."));
            model.ports.extend(
                CASES[..cases]
                    .iter()
                    .map(|case| input(case, "The value that selects the child with this number.")),
            );
            let text =
                "Runs the child of the first case that equals `variable`, or else the last child.";
            model.described(text).with_children(cases + 1..=cases + 1)
        })
    }));
    nodes
}

/// Ticks the branch for a condition that gave `condition`.
fn tick_branch(condition: Status, children: &mut Children, cx: &mut Context) -> Result<Status> {
    let status = match condition {
        Status::Success => children.tick(1, cx)?,
        Status::Failure if children.count() == 3 => children.tick(2, cx)?,
        other => other,
    };
    if status == Status::Skipped {
        children.halt_all(cx);
    }
    Ok(status)
}

struct IfThenElse;

impl Control for IfThenElse {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        // The condition keeps its result for as long as the branch runs.
        let condition = match children.status(0) {
            kept if kept.is_finished() => kept,
            _ => children.tick(0, cx)?,
        };
        tick_branch(condition, children, cx)
    }
}

struct WhileDoElse;

impl Control for WhileDoElse {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let condition = children.tick(0, cx)?;
        if condition.is_finished() {
            children.halt_except(if condition == Status::Success { 1 } else { 2 }, cx);
        }
        tick_branch(condition, children, cx)
    }
}

/// What a `Switch` compares: text, or a number or boolean read as text.
#[derive(Clone)]
struct Label(Value);

impl PortValue for Label {
    const TYPE_NAME: &str = "string";
    const KIND: Kind = Kind::Printable;

    fn parse(text: &str) -> Result<Self> {
        Ok(Label(text.into()))
    }

    fn into_value(self) -> Value {
        self.0
    }
}

/// The text of a port, written into `buffer` if it is a number.
fn label<'a>(value: &'a Option<Cow<Value>>, buffer: &'a mut String) -> Option<&'a str> {
    match value.as_deref()? {
        Value::Text(text) => Some(text),
        Value::Bool(flag) => Some(if *flag { "true" } else { "false" }),
        number => {
            buffer.clear();
            number_as_text(number, buffer).map(|()| buffer.as_str())
        }
    }
}

struct Switch {
    variable: In<Label>,
    cases: Box<[In<Label>]>,
    matches_numbers: bool,
    buffers: [String; 2],
}

impl Switch {
    fn build(setup: &mut Setup) -> Behavior {
        let variable = setup.text("variable").unwrap_or_default();
        if entry_named(variable, "variable", setup.dialect()).is_none() {
            let message = "`variable` names no entry, so the same child is always chosen";
            let warning = setup.warning("unreachable-node", setup.value_of("variable"), message);
            warning.suggest(Some(&*format!("{{{variable}}}")).filter(|_| !variable.is_empty()));
        }
        let cases = CASES[..setup.model().ports.len() - 1].iter();
        Behavior::control(Switch {
            variable: setup.input("variable"),
            cases: cases.map(|case| setup.input(case)).collect(),
            matches_numbers: setup.dialect() == Dialect::V4,
            buffers: Default::default(),
        })
    }

    fn choose(&mut self, blackboard: &Blackboard) -> Option<usize> {
        let [variable_buffer, case_buffer] = &mut self.buffers;
        let value = blackboard.value(self.variable.0).ok();
        let variable = label(&value, variable_buffer)?;
        let is_boolean = matches!(value.as_deref(), Some(Value::Bool(_)));
        // The text "true" is not the text "1", but a boolean is both.
        let as_number = |text: &str| match text {
            "true" | "false" if !is_boolean => None,
            _ => text_as_number(text, blackboard),
        };
        let number = (self.matches_numbers || is_boolean).then(|| as_number(variable)).flatten();
        self.cases.iter().position(|case| {
            label(&blackboard.value(case.0).ok(), case_buffer).is_some_and(|case| {
                let is_near = |number: f64| {
                    as_number(case).is_some_and(|case| (case - number).abs() <= EPSILON)
                };
                case == variable || number.is_some_and(is_near)
            })
        })
    }
}

impl Control for Switch {
    fn starts_running(&self) -> bool {
        false
    }

    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let chosen = self.choose(&cx.blackboard).unwrap_or(self.cases.len());
        children.halt_except(chosen, cx);
        children.tick(chosen, cx)
    }
}
