//! What actions and services share: the message out, the limits, and judging the message back.

use std::time::Duration;

use super::Bindings;
use super::failure::FailureReason;
use super::fields::{MessageInput, MessageOutput};
use super::scripts::{NamedSchema, NodeScripts};
use crate::engine::{Context, In, Out, Result, Value};
use crate::message::Message;
use crate::robot::{Ending, Outcome, Timeouts};

pub(super) struct Exchange {
    scripts: NodeScripts,
    input: MessageInput,
    output: MessageOutput,
    server_timeout: In<Duration>,
    timeout: In<Duration>,
    outcome: Out<String>,
}

impl Exchange {
    /// It is the last of a node's ports to be bound.
    pub fn bind(
        bindings: &mut Bindings,
        out: NamedSchema,
        back: NamedSchema,
        constants: &[(String, Value)],
    ) -> Result<Exchange> {
        let (output, outcome) =
            (MessageOutput::bind(bindings, back.0, back.1), bindings.output("outcome"));
        let (server_timeout, timeout) =
            (bindings.input("server_timeout_ms"), bindings.input("timeout_ms"));
        let input = MessageInput::bind(bindings, out.0, out.1);
        let scripts = NodeScripts::bind(bindings, Some(out), Some(back), constants);
        Ok(Exchange { input: input?, scripts, output, server_timeout, timeout, outcome })
    }

    /// The message to send with its limits.
    pub fn prepare(&self, cx: &mut Context) -> Result<(Message, Timeouts), FailureReason> {
        let message = self.scripts.start_with(&self.input, cx)?;
        let (server, work) = (cx.get(self.server_timeout)?, cx.get(self.timeout)?);
        Ok((message, Timeouts { server, work, ..Timeouts::default() }))
    }

    /// It follows [`Self::prepare`], since an entry may be both sent and written by the result.
    pub fn clear_outputs(&self, cx: &mut Context) {
        self.output.clear(cx);
        cx.clear(self.outcome);
    }

    /// Writes the outputs. Gives the reason to fail with, if there is one.
    pub fn finish(
        &self,
        ending: Ending,
        is_accepted: bool,
        cx: &mut Context,
    ) -> Result<Result<(), FailureReason>> {
        let Ending { outcome, message, reason } = ending;
        let written = message.as_ref().map_or(Ok(()), |message| self.output.write(message, cx));
        cx.set_str(self.outcome, outcome.as_str())?;
        let verdict = match written {
            _ if !is_accepted => Err(FailureReason::Ended(reason)),
            Ok(()) => self.scripts.finish(message, cx)?,
            failure => failure,
        };
        if let Err(FailureReason::Unmet { .. } | FailureReason::Unjudged { .. }) = verdict {
            cx.set_str(self.outcome, Outcome::CheckFailed.as_str())?;
        }
        Ok(verdict)
    }
}
