//! The file that a scenario came from, for errors to point into.

use std::fmt::Display;
use std::sync::Arc;

use serde_saphyr::Spanned;

use crate::config::yaml;
use crate::load::{Diagnostic, LoadError};
use crate::xml::Source;

#[derive(Clone, Default)]
pub(super) struct ScenarioOrigin(pub Option<Arc<Source>>);

impl ScenarioOrigin {
    pub fn error<T>(&self, at: &Spanned<T>, message: impl Display) -> LoadError {
        match &self.0 {
            Some(source) => yaml::error(source, "bad-scenario", at, message).into(),
            None => self.whole(message),
        }
    }

    pub fn whole(&self, message: impl Display) -> LoadError {
        Diagnostic::of_file(
            "bad-scenario",
            self.0.as_ref().map_or("<scenario>", |source| &source.name),
            message,
        )
        .into()
    }

    /// `file:line`.
    pub fn place<T>(&self, at: &Spanned<T>) -> String {
        format!("{}:{}", self.0.as_ref().map_or("", |source| &source.name), at.referenced.line())
    }
}
