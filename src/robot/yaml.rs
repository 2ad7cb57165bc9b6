//! Reading the YAML files: config, scenarios and parameters.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_saphyr::{
    Error, Location, MessageFormatter, NonFiniteFloatPolicy, Options, UserMessageFormatter,
};

use crate::engine::{listed, nearest};
use crate::load::Diagnostic;
use crate::xml::{Source, Span};

/// Which words are booleans.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Booleans {
    /// `true` and `false` alone, so that `no`, `on` and `y` stay text.
    Strict,
    /// Also `yes`, `off` and the like, as in a ROS parameter file.
    Ros,
}

/// An empty file is the default `T`.
pub(crate) fn parse<T: DeserializeOwned + Default>(
    source: &Arc<Source>,
    booleans: Booleans,
) -> Result<T, Box<Diagnostic>> {
    let mut options = Options::default();
    options.strict_booleans = booleans == Booleans::Strict;
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    options.with_snippet = false;
    let parsed = serde_saphyr::from_str_with_options::<Option<T>>(&source.text, options);
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        let span = error.location().map_or(0..0, |location| span(location, source));
        Box::new(match error.without_snippet() {
            Error::SerdeUnknownField { field, expected, .. } => Diagnostic::error(
                "unknown-key",
                source,
                span,
                format!("there is no key `{field}` here"),
            )
            .suggest(nearest(field, expected.iter().copied()))
            .note(format!("the keys are {}", listed(expected.iter().copied()))),
            error => Diagnostic::error(
                "bad-yaml",
                source,
                span,
                UserMessageFormatter.format_message(error),
            ),
        })
    })
}

pub(crate) fn span(location: Location, source: &Source) -> Span {
    let (start, length) =
        (location.span().byte_offset().unwrap_or(0), location.span().byte_len().unwrap_or(0));
    source.text.floor_char_boundary(start as usize)
        ..source.text.floor_char_boundary((start + length) as usize)
}
