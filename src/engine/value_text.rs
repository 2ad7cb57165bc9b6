//! Values as people read them, cut to a length.

use std::fmt;
use std::io::{self, Write};

use super::{Blackboard, Slot, Step, Value};

const LINE_BYTES: usize = 200;
const LONGEST_TEXT: usize = 40;

impl Value {
    /// [`Self::abridged_to`] a line's worth.
    pub(crate) fn abridged(&self) -> String {
        self.abridged_to(LINE_BYTES).0
    }

    /// As JSON, but with `inf` and `NaN` spelt out, and whether it is whole. Past `bytes` it ends in
    /// an ellipsis, and the rest of a large message is not even decoded.
    pub(crate) fn abridged_to(&self, bytes: usize) -> (String, bool) {
        let mut limited = LimitedText { bytes: Vec::new(), limit: bytes };
        let is_whole = self.write_text(&mut limited).is_ok();
        let text = limited.bytes.utf8_chunks().map(|chunk| chunk.valid());
        (text.chain((!is_whole).then_some("…")).collect(), is_whole)
    }

    fn write_text(&self, out: &mut LimitedText) -> io::Result<()> {
        let write_part = |step: Step, out: &mut LimitedText| match self.get(&[step]) {
            Ok(part) => part.write_text(out),
            Err(cause) => Ok(serde_json::to_writer(out, &format!("<{cause}>"))?),
        };
        let comma = |position: usize| if position == 0 { "" } else { "," };
        if let Value::Real(real) = self {
            write!(out, "{real:?}")
        } else if let Some(count) = self.item_count() {
            write!(out, "[")?;
            for index in 0..count {
                out.write_all(comma(index).as_bytes())?;
                write_part(Step::Index(index), out)?;
            }
            write!(out, "]")
        } else if let Some(names) = self.field_names() {
            write!(out, "{{")?;
            for (position, name) in names.into_iter().enumerate() {
                write!(out, "{}{}:", comma(position), serde_json::Value::from(name))?;
                write_part(Step::Field(name.into()), out)?;
            }
            write!(out, "}}")
        } else {
            Ok(serde_json::to_writer(out, self)?)
        }
    }
}

/// Takes no more bytes once it is full.
struct LimitedText {
    bytes: Vec<u8>,
    limit: usize,
}

impl Write for LimitedText {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(&bytes[..bytes.len().min(self.limit - self.bytes.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `: a = 1, b = 'dock'`, for those of `terms` that hold a number, a boolean or a text. It
/// allocates nothing.
pub(crate) fn named_scalars<'a>(
    terms: impl Iterator<Item = (&'a str, Slot)> + Clone,
    blackboard: &Blackboard,
) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let mut separator = ':';
        for (name, slot) in terms.clone().filter(|(_, slot)| blackboard.stamp_of(*slot).is_some()) {
            match blackboard.value(slot).as_deref() {
                Ok(Value::Text(text)) => {
                    let shown = &text[..text.floor_char_boundary(LONGEST_TEXT)];
                    let rest = if shown.len() < text.len() { "…" } else { "" };
                    write!(f, "{separator} {name} = '{shown}{rest}'")
                }
                Ok(Value::Bool(flag)) => write!(f, "{separator} {name} = {flag}"),
                Ok(Value::Int(int)) => write!(f, "{separator} {name} = {int}"),
                Ok(Value::UInt(int)) => write!(f, "{separator} {name} = {int}"),
                Ok(Value::Real(real)) => write!(f, "{separator} {name} = {real:?}"),
                _ => continue,
            }?;
            separator = ',';
        }
        Ok(())
    })
}
