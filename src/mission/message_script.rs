//! A topic's `on_message`: a script that runs on the root blackboard for each message.

use std::sync::Arc;

use crate::engine::{Binder, Blackboard, Expression, FieldPath, Result, ScopeId, Slot};
use crate::message::{Message, Schema};
use crate::script::{Locals, Script, UsedNames};

const MESSAGE: &str = "message";

#[derive(Clone)]
pub(super) struct MessageScript {
    text: String,
    schema: Arc<Schema>,
}

/// It belongs to one tree's blackboard.
pub(super) struct CompiledMessageScript {
    script: Script,
    message: Slot,
}

impl MessageScript {
    /// Refuses a mistake in it, and a field that the message lacks.
    pub fn new(text: &str, schema: &Arc<Schema>) -> Result<Self> {
        let script = MessageScript { text: text.into(), schema: schema.clone() };
        let (_, parts) = script.compile(&mut Blackboard::new())?;
        parts.iter().try_for_each(|path| schema.field(path).map(drop))?;
        Ok(script)
    }

    /// Tells a tree's lints which entries it uses.
    pub fn note_in(&self, binder: &mut Binder) {
        for (name, usage) in UsedNames::of(&self.text).iter().filter(|(name, _)| *name != MESSAGE) {
            let slot = binder.blackboard.resolve(ScopeId::ROOT, name);
            binder.note_outside_use(slot, usage.writes);
        }
        binder.has_unknown_writes |= self.text.contains("entry(");
    }

    /// Also gives the parts of the message that it names.
    pub fn compile(
        &self,
        blackboard: &mut Blackboard,
    ) -> Result<(CompiledMessageScript, Vec<FieldPath>)> {
        let message = blackboard.add_local(MESSAGE);
        let locals = Locals { slots: &[(MESSAGE, message)], constants: &self.schema.constants() };
        let (script, parts) =
            Script::on_root(&self.text, blackboard, locals).map_err(|mistake| mistake.message)?;
        Ok((CompiledMessageScript { script, message }, parts))
    }
}

impl CompiledMessageScript {
    pub fn run(&self, message: &Message, blackboard: &mut Blackboard) -> Result<()> {
        *blackboard.held_mut(self.message) = Some(message.clone().into());
        self.script.run(blackboard)
    }
}
