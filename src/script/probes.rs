//! Calls such as `running('drive')`, which the asker of a question answers, not the blackboard.

use super::error::QuestionError;
use super::lexer::{Token, tokens};
use crate::engine::{Blackboard, Slot, Value};

pub(crate) struct Probe {
    pub function: &'static str,
    pub argument: String,
    /// Where the asker puts the answer.
    pub slot: Slot,
}

/// `text` with a name in the place of each call of one of `functions`, and each name with its probe.
pub(super) fn extract(
    text: &str,
    functions: &[&'static str],
    blackboard: &mut Blackboard,
) -> Result<(String, Vec<(String, Probe)>), QuestionError> {
    let tokens = tokens(text).map_err(QuestionError::Syntax)?;
    let (mut plain, mut probes, mut copied) = (String::new(), Vec::new(), 0);
    for start in 0..tokens.len() {
        let [(Token::Name(name), span), (Token::Symbol("("), _), rest @ ..] = &tokens[start..]
        else {
            continue;
        };
        let Some(&function) = functions.iter().find(|function| *function == name) else { continue };
        let [(Token::Literal(Value::Text(argument)), _), (Token::Symbol(")"), end), ..] = rest
        else {
            return Err(QuestionError::BadProbe(function));
        };
        let name = format!("{function}__{}", probes.len());
        plain.extend([&text[copied..span.start], &name]);
        copied = end.end;
        let (argument, slot) = (argument.clone(), blackboard.add_private(None));
        probes.push((name, Probe { function, argument, slot }));
    }
    Ok((plain + &text[copied..], probes))
}
