//! What the page asks for, as the same inputs that services and parameters give.

use super::host::Host;
use crate::engine::{Result, ScopeId, Value};
use crate::mission::{Input, Operation};
use crate::monitor::PageControl;
use crate::protocol::StoredValue;

impl Host {
    pub(super) fn obey_page(&mut self, control: PageControl) -> Result<()> {
        let (words, input) = match control {
            PageControl::Pause => ("pauses the tree".into(), Input::Operation(Operation::Pause)),
            PageControl::Resume => ("resumes the tree".into(), Input::Operation(Operation::Resume)),
            PageControl::Step => ("takes a step".into(), Input::Operation(Operation::Step)),
            PageControl::Force(forced) => {
                (format!("forces {} on `{}`", forced.status, forced.node), Input::Force(forced))
            }
            PageControl::Set { scope, key, value } => {
                let value = typed_value(&value)?;
                let (words, values) =
                    (format!("sets `{key}` to {}", value.abridged()), vec![(key, value)]);
                (
                    words,
                    if scope == ScopeId::ROOT {
                        Input::Set(values)
                    } else {
                        Input::SetInSubtree(scope, values)
                    },
                )
            }
            // Through the parameter, so that it stays true.
            PageControl::Breakpoints(names) => {
                self.carry_out(self.parameters.plan_breakpoints(&self.mission, names)?)?;
                log::info!("the page sets the breakpoints {:?}", self.mission.breakpoints());
                return Ok(());
            }
        };
        self.give(input)?;
        log::info!("the page {words}");
        Ok(())
    }
}

/// JSON, or a word that need not be quoted.
fn typed_value(text: &str) -> Result<Value> {
    let text = text.trim();
    let value = match serde_json::from_str(text) {
        Ok(value) => value,
        Err(_) if text.starts_with(char::is_alphabetic) && text != "null" => text.into(),
        Err(cause) => return Err(format!("{text:?} is no value: {cause}").into()),
    };
    // A recording must be able to hold it.
    StoredValue::of(&value).map(|_| value)
}
