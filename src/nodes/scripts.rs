//! Nodes that run a script.

use super::built_in::{BuiltIn, Origin};
use crate::engine::{
    Behavior, Child, Context, Decorator, Expression, In, NodeKind, Result, Setup, Status,
    SyncAction, entry_named,
};
use crate::ports;
use crate::script::{Locals, Script, Use};

pub(super) fn all() -> Vec<BuiltIn> {
    vec![
        BuiltIn::new::<CodePorts>("Script", NodeKind::Action, Origin::V4, |setup| {
            let text = setup.text("code").unwrap_or_default();
            ScriptAction::build(setup, "code", text, Locals::default())
        })
        .described("Runs a script, and succeeds.")
        .requiring(&["code"]),
        BuiltIn::new::<CodePorts>("ScriptCondition", NodeKind::Condition, Origin::V4, |setup| {
            let text = setup.text("code").unwrap_or_default();
            ScriptCondition::build(setup, "code", text, Locals::default())
        })
        .described("Succeeds if the value of a script is true.")
        .requiring(&["code"]),
        BuiltIn::new::<PreconditionPorts>(
            "Precondition",
            NodeKind::Decorator,
            Origin::V4,
            |setup| {
                let text = setup.text("if").unwrap_or_default();
                Behavior::decorator(Precondition {
                    condition: PortScript::load(
                        Use::Condition,
                        setup,
                        "if",
                        text,
                        Locals::default(),
                    ),
                    otherwise: setup.input("else"),
                })
            },
        )
        .requiring(&["if"]),
    ]
}

// These give the models. The builders connect the ports in ways of their own.
ports! {
    #[allow(dead_code)]
    struct CodePorts {
        /// The script, or a `{key}` that holds one.
        code: In<String>,
    }

    /// Starts its child only if a script is true.
    #[allow(dead_code)]
    struct PreconditionPorts {
        /// The script that must be true.
        r#if: In<String>,
        /// The status to return if the script is false.
        r#else: In<Status> = "FAILURE",
    }
}

/// A script from a port.
struct PortScript {
    script: Script,
    /// For `{key}`: the port, and the text that `script` was compiled from.
    source: Option<Box<(In<String>, String, Use)>>,
}

impl PortScript {
    fn load(usage: Use, setup: &mut Setup, port: &str, text: &str, locals: Locals) -> PortScript {
        // `{a} > {b}` begins and ends like a key, but is a script with a mistake in it.
        if entry_named(text, port, setup.dialect()).is_none() || text.matches('{').count() != 1 {
            // A port that is left out has been reported as that.
            let is_missing = setup.model().port(port).is_some() && setup.text(port).is_none();
            let usage = if is_missing { Use::Effects } else { usage };
            return PortScript {
                script: Script::load_for(usage, setup, port, text, locals),
                source: None,
            };
        }
        setup.binder.has_unknown_writes = true;
        PortScript {
            script: Script::default(),
            source: Some(Box::new((setup.input(port), String::new(), usage))),
        }
    }

    #[inline(always)]
    fn current(&mut self, cx: &mut Context) -> Result<&Script> {
        if self.source.is_some() {
            self.follow_source(cx)?;
        }
        Ok(&self.script)
    }

    #[inline(never)]
    fn follow_source(&mut self, cx: &mut Context) -> Result<()> {
        if let Some((port, compiled, usage)) = self.source.as_deref_mut()
            && *cx.get_ref(*port)? != *compiled
        {
            let text = cx.get(*port)?;
            self.script.replace(*usage, &text, cx)?;
            *compiled = text;
        }
        Ok(())
    }
}

pub(crate) struct ScriptAction(PortScript);

impl ScriptAction {
    pub fn build(setup: &mut Setup, port: &str, text: &str, locals: Locals) -> Behavior {
        Behavior::sync_action(ScriptAction(PortScript::load(
            Use::Effects,
            setup,
            port,
            text,
            locals,
        )))
    }
}

impl SyncAction for ScriptAction {
    #[inline]
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        self.0.current(cx)?.run(&mut cx.blackboard).map(|()| true)
    }
}

/// A sync action inside, since even a condition's script may assign.
pub(crate) struct ScriptCondition(PortScript);

impl ScriptCondition {
    pub fn build(setup: &mut Setup, port: &str, text: &str, locals: Locals) -> Behavior {
        Behavior::sync_action(ScriptCondition(PortScript::load(
            Use::Condition,
            setup,
            port,
            text,
            locals,
        )))
    }
}

impl SyncAction for ScriptCondition {
    #[inline]
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        self.0.current(cx)?.check(cx)
    }
}

struct Precondition {
    condition: PortScript,
    otherwise: In<Status>,
}

impl Decorator for Precondition {
    fn starts_running(&self) -> bool {
        false
    }

    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if child.is_running() {
            return child.tick(cx);
        }
        let condition = self.condition.current(cx)?;
        if condition.holds(&mut cx.blackboard)? {
            return child.tick(cx);
        }
        let status = cx.get(self.otherwise)?;
        if status == Status::Failure && cx.observed {
            condition.explain("", false, cx);
        }
        Ok(status)
    }
}
