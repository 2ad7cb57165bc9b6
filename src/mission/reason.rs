//! Why a node has failed, kept beyond its tick.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::engine::{ReasonForm, Transition};

/// Two that differ only in the values at their end are equal. So a guard that is false in every
/// tick stays one line of a log or a recording, whatever the battery reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Reason(Arc<ReasonText>);

#[derive(Clone, Debug, Default)]
struct ReasonText {
    text: String,
    form: ReasonForm,
    is_error: bool,
}

impl Reason {
    pub fn of(transition: &Transition) -> Option<Reason> {
        let mut reason = Reason::default();
        reason.rewrite(transition.reason?, transition.form);
        Some(reason)
    }

    pub fn of_error(cause: impl ToString) -> Reason {
        Reason(Arc::new(ReasonText {
            text: cause.to_string(),
            is_error: true,
            ..ReasonText::default()
        }))
    }

    /// It allocates only if it has other owners, or grows.
    pub fn rewrite(&mut self, text: &str, form: ReasonForm) {
        let own = Arc::make_mut(&mut self.0);
        text.clone_into(&mut own.text);
        own.form = form;
    }

    /// Whether it is only a false condition, by which trees make their choices.
    pub fn is_condition(&self) -> bool {
        self.0.form.is_condition
    }

    /// Whether it is the cause of an error in a tick.
    pub fn is_error(&self) -> bool {
        self.0.is_error
    }

    fn without_values(&self) -> &str {
        &self[..self.len() - self.0.form.value_bytes]
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        Reason(Arc::new(ReasonText { text, ..ReasonText::default() }))
    }
}

impl Deref for Reason {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for Reason {
    fn eq(&self, other: &Reason) -> bool {
        self.without_values() == other.without_values()
    }
}

impl Eq for Reason {}

impl Hash for Reason {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.without_values().hash(state);
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self)
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
