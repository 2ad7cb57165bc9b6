//! The scripts of a `Ros*` node: `before`, `succeed_if` and `after`.

use std::sync::Arc;

use super::failure::FailureReason;
use super::fields::{MessageInput, path_check};
use super::port_slots::CopiesToRead;
use super::{Binding, Bindings, DeclaredScripts, PortSlots};
use crate::engine::{Blackboard, Context, Expression, Place, PortError, Result, Slot, Value};
use crate::message::{Message, Schema};
use crate::script::{Locals, Script, Use, UsedNames};

/// A message under its port's name.
pub(super) type NamedSchema<'a> = (&'static str, &'a Arc<Schema>);

struct SucceedIf {
    script: Script,
    text: String,
    /// For each port that it names: its slot here, the entry of that name, which wins, and the port.
    ports: Vec<[Slot; 3]>,
}

pub(super) struct NodeScripts {
    ports: PortSlots,
    before: Option<Script>,
    check: Option<SucceedIf>,
    after: Option<Script>,
    /// Where the scripts see the message that goes out, and the one that comes in.
    sent: Option<Slot>,
    received: Option<Slot>,
    /// Whether `before` sees that message, and so runs once it has been made.
    edits_message: bool,
}

impl NodeScripts {
    /// It takes the declaration's ports, so it is the last to be bound.
    pub fn bind(
        bindings: &mut Bindings,
        sent: Option<NamedSchema>,
        received: Option<NamedSchema>,
        constants: &[(String, Value)],
    ) -> NodeScripts {
        let DeclaredScripts { ports, before, after } = std::mem::take(&mut bindings.declared);
        let [sent, received] = [sent, received].map(|message| {
            let (name, schema) = message?;
            let slot = bindings.setup.binder.blackboard.add_local(name);
            bindings.setup.binder.note_typed_writer(slot, path_check(schema, &[]));
            Some((name, slot))
        });
        if let Some((code, (name, _))) = before.as_ref().zip(sent) {
            doubt_other_messages(bindings, code, name, &ports);
        }
        let mut is_sent_seen = false;
        // An entry such as a served tree's `goal` keeps its name, in a script that only reads it.
        let mut sent_in = |text: &str, bindings: &Bindings| {
            let (names, setup) = (UsedNames::of(text), &bindings.setup);
            let is_meant = |name| {
                names
                    .get(name)
                    .is_some_and(|it| it.writes || !setup.binder.is_known(setup.scope, name))
            };
            sent.filter(|(name, _)| ports.slot(name).is_none() && is_meant(name))
                .inspect(|_| is_sent_seen = true)
        };
        let edited = before.as_ref().and_then(|code| sent_in(&code.text, bindings));
        let seen_after = after.as_ref().and_then(|code| sent_in(&code.text, bindings));
        let mut load = |code: Option<Binding>, messages: [Option<(&'static str, Slot)>; 2]| {
            let slots = Vec::from_iter(ports.all().chain(messages.into_iter().flatten()));
            let locals = Locals { slots: &slots, constants };
            code.map(|code| {
                bindings.with(&code, |setup| Script::load(setup, "", &code.text, locals))
            })
        };
        let (before, after) = (load(before, [edited, None]), load(after, [seen_after, received]));
        let check = bindings.get("succeed_if").zip(received);
        NodeScripts {
            check: check.map(|(code, received)| {
                SucceedIf::bind(bindings, code, &ports, received, constants)
            }),
            sent: sent.filter(|_| is_sent_seen).map(|(_, slot)| slot),
            received: received.map(|(_, slot)| slot),
            edits_message: edited.is_some(),
            ports,
            before,
            after,
        }
    }

    /// Reads the ports and runs `before`, for a node that sends no message.
    pub fn start(&self, cx: &mut Context) -> Result<(), FailureReason> {
        self.ports.read(&mut cx.blackboard, CopiesToRead::AllThatMustBeSet)?;
        self.run("before", &self.before, &mut cx.blackboard)
    }

    /// The same, and gives the message to send.
    pub fn start_with(
        &self,
        input: &MessageInput,
        cx: &mut Context,
    ) -> Result<Message, FailureReason> {
        let Some(slot) = self.sent.filter(|_| self.edits_message) else {
            let message = self.start(cx).and_then(|()| input.read(cx))?;
            if let Some(slot) = self.sent {
                *cx.blackboard.held_mut(slot) = Some(message.clone().into());
            }
            return Ok(message);
        };
        self.ports.read(&mut cx.blackboard, CopiesToRead::AllThatMustBeSet)?;
        *cx.blackboard.held_mut(slot) = Some(input.draft(cx)?.into());
        self.run("before", &self.before, &mut cx.blackboard)?;
        input.completed(&*cx.blackboard.value(slot)?, cx)
    }

    /// Judges a success by `succeed_if`, and runs `after`. Gives the reason to fail with, if there is one.
    pub fn finish(
        &self,
        message: Option<Message>,
        cx: &mut Context,
    ) -> Result<Result<(), FailureReason>> {
        if self.check.is_none() && self.after.is_none() {
            return Ok(Ok(()));
        }
        let blackboard = &mut cx.blackboard;
        let hold = |message: Option<Message>, blackboard: &mut Blackboard| {
            if let Some(slot) = self.received {
                *blackboard.held_mut(slot) = message.map(Value::from);
            }
        };
        hold(message, blackboard);
        let read = self.ports.read(blackboard, CopiesToRead::Outputs);
        let judged = self.check.as_ref().map_or(Ok(Ok(())), |check| check.judge(blackboard));
        let verdict = judged.map(|verdict| {
            read.and(verdict).and_then(|()| self.run("after", &self.after, blackboard))
        });
        hold(None, blackboard);
        verdict
    }

    fn run(
        &self,
        name: &'static str,
        script: &Option<Script>,
        blackboard: &mut Blackboard,
    ) -> Result<(), FailureReason> {
        let Some(script) = script else { return Ok(()) };
        script.run(blackboard).map_err(|cause| FailureReason::Script { name, cause })?;
        self.ports.write(blackboard)
    }
}

/// `request.x := 1` in a node that sends a `goal` would make an entry, and send nothing of it.
fn doubt_other_messages(bindings: &mut Bindings, code: &Binding, sent: &str, ports: &PortSlots) {
    let names = UsedNames::of(&code.text);
    for name in ["goal", "request", "message", "last"] {
        let is_entry = bindings.setup.binder.is_known(bindings.setup.scope, name);
        if name != sent && names.writes(name) && ports.slot(name).is_none() && !is_entry {
            let message = format!(
                "`{name}` is an entry here; `before` can only change the `{sent}` that is sent"
            );
            bindings.with(code, |setup| _ = setup.warning("unknown-port", Place::Element, message));
        }
    }
}

impl SucceedIf {
    fn bind(
        bindings: &mut Bindings,
        code: Binding,
        ports: &PortSlots,
        received: (&str, Slot),
        constants: &[(String, Value)],
    ) -> SucceedIf {
        let (names, mut slots, mut aliases) =
            (UsedNames::of(&code.text), vec![received], Vec::new());
        for (name, port) in ports.all().filter(|(name, _)| *name != received.0) {
            let setup = &mut *bindings.setup;
            if names.get(name).is_none_or(|usage| usage.writes) {
                continue;
            }
            let entry = setup.binder.blackboard.resolve(setup.scope, name);
            let is_same = entry == port || ports.is_copy_of(port, entry);
            if is_same || setup.model().port(name).is_none() {
                slots.push((name, port));
                continue;
            }
            let mention = setup.binder.mention(entry, setup.value_of(name));
            setup.binder.note_outside_use(entry, false);
            setup.binder.hiding_entries.push(mention);
            let alias = setup.binder.blackboard.add_local(name);
            slots.push((name, alias));
            aliases.push([alias, entry, port]);
        }
        let locals = Locals { slots: &slots, constants };
        let script = bindings.with(&code, |setup| {
            Script::load_for(Use::Condition, setup, &code.attribute, &code.text, locals)
        });
        SucceedIf { script, text: code.text, ports: aliases }
    }

    /// The reason to fail with, if there is one. A part that the result lacks is such a reason.
    fn judge(&self, blackboard: &mut Blackboard) -> Result<Result<(), FailureReason>> {
        for &[alias, entry, port] in &self.ports {
            let source = if blackboard.held(entry).is_some() { entry } else { port };
            if blackboard.copy(source, alias).is_err() {
                *blackboard.held_mut(alias) = None;
            }
        }
        Ok(match self.script.holds(blackboard) {
            Ok(true) => Ok(()),
            Ok(false) => Err(FailureReason::Unmet {
                condition: self.text.clone(),
                values: self.script.values(blackboard).to_string(),
            }),
            Err(cause) if cause.is::<PortError>() => {
                Err(FailureReason::Unjudged { condition: self.text.clone(), cause })
            }
            Err(error) => return Err(format!("succeed_if={:?}: {error}", self.text).into()),
        })
    }
}
