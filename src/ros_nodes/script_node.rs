//! A declared node that is a script, or a condition.

use super::port_slots::CopiesToRead;
use super::{Binding, PortRules, PortSlots};
use crate::engine::{Behavior, Context, Expression, NodeKind, Result, Setup, SyncAction};
use crate::nodes::{ScriptAction, ScriptCondition};
use crate::script::{Locals, Script, Use};

/// One with ports that it must convert or copy.
struct ScriptNode {
    ports: PortSlots,
    script: Script,
    is_condition: bool,
}

/// The script sees each port under its name.
pub(crate) fn build_script(setup: &mut Setup, code: &Binding, rules: &PortRules) -> Behavior {
    let (ports, is_condition) =
        (PortSlots::bind(setup, rules), setup.model().kind == NodeKind::Condition);
    let (slots, usage) =
        (Vec::from_iter(ports.all()), if is_condition { Use::Condition } else { Use::Effects });
    let locals = Locals { slots: &slots, constants: &[] };
    if !ports.has_copies() {
        let build = if is_condition { ScriptCondition::build } else { ScriptAction::build };
        return code.pointing_at_config(setup, |setup| build(setup, "", &code.text, locals));
    }
    let script = code
        .pointing_at_config(setup, |setup| Script::load_for(usage, setup, "", &code.text, locals));
    Behavior::sync_action(ScriptNode { ports, script, is_condition })
}

impl SyncAction for ScriptNode {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        self.ports.read(&mut cx.blackboard, CopiesToRead::All)?;
        let holds = if self.is_condition {
            self.script.check(cx)?
        } else {
            self.script.run(&mut cx.blackboard).map(|()| true)?
        };
        self.ports.write(&mut cx.blackboard)?;
        Ok(holds)
    }
}
