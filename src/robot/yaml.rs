//! Reading the YAML files: config, scenarios and parameters.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{
    Error, Location, MessageFormatter, NonFiniteFloatPolicy, Options, UserMessageFormatter,
};

use crate::engine::{listed, nearest};
use crate::load::{Diagnostic, Files, LoadError};
use crate::xml::{Source, Span};

/// The codes of the errors that are not a matter of syntax or of a file's schema.
pub(crate) const REPEATED_KEY: &str = "repeated-key";
pub(crate) const PAST_LIMIT: &str = "limit";

const MAX_ALIASED: usize = 50_000;

/// Which words are booleans.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Booleans {
    /// `true` and `false` alone, so that `no`, `on` and `y` stay text.
    Strict,
    /// Also `yes`, `off` and the like, as in a ROS parameter file.
    Ros,
}

/// Reads and parses a file.
pub(crate) fn read<T: DeserializeOwned + Default>(
    file: &str,
    booleans: Booleans,
) -> Result<(T, Arc<Source>), LoadError> {
    let source =
        Files::default().read(file).map_err(|cause| Diagnostic::unreadable(file, cause))?;
    Ok((parse(&source, booleans).map_err(|error| *error)?, source))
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
    options.alias_limits.max_total_replayed_events = MAX_ALIASED;
    let parsed = serde_saphyr::from_str_with_options::<Option<T>>(&source.text, options);
    parsed.map(Option::unwrap_or_default).map_err(|error| Box::new(diagnose(&error, source)))
}

fn diagnose(error: &Error, source: &Arc<Source>) -> Diagnostic {
    let place = error.location().map_or(0..0, |location| span(location, source));
    let at = |code, message: &str| Diagnostic::error(code, source, place.clone(), message);
    let mut cause = error.without_snippet();
    while let Error::AliasError { error, .. } = cause {
        cause = error;
    }
    let message = UserMessageFormatter.format_message(cause);
    match cause {
        Error::SerdeUnknownField { field, expected, .. } => {
            at("unknown-key", &format!("there is no key `{field}` here"))
                .suggest(nearest(field, expected.iter().copied()))
                .note(format!("the keys are {}", listed(expected.iter().copied())))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            at("bad-yaml", &format!("`{variant}` is not allowed here"))
                .suggest(nearest(variant, expected.iter().copied()))
                .note(format!("the choices are {}", listed(expected.iter().copied())))
        }
        Error::SerdeInvalidType { unexpected, expected, .. } if unexpected == "unit value" => {
            at("bad-yaml", &format!("a value is missing here; expected {expected}"))
        }
        Error::DuplicateMappingKey { .. } => at(REPEATED_KEY, &message),
        Error::Budget { breach: BudgetBreach::Depth { depth }, .. } => {
            at(PAST_LIMIT, &format!("the file nests more than {} deep", depth - 1))
        }
        Error::Budget { breach: BudgetBreach::Nodes { nodes }, .. } => {
            at(PAST_LIMIT, &format!("the file has more than {} keys and values", nodes - 1))
        }
        Error::AliasReplayLimitExceeded { .. } => {
            at(PAST_LIMIT, &format!("aliases expand to more than {MAX_ALIASED} keys and values"))
        }
        Error::Budget { .. } => at(PAST_LIMIT, &message),
        _ => at("bad-yaml", &message).note(no_break_space(&source.text, place.start)),
    }
}

/// Text that is pasted from a web page has them, and they look like any space.
fn no_break_space(text: &str, error_at: usize) -> Option<String> {
    let line_end = text[error_at..].find('\n').map_or(text.len(), |length| error_at + length);
    let line = text[..text[..line_end].rfind('\u{a0}')?].matches('\n').count() + 1;
    Some(format!("line {line} has a no-break space (U+00A0), which YAML does not take for a space"))
}

/// A key with nothing under it, as is left when all its entries are commented out.
pub(crate) fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub(crate) fn span(location: Location, source: &Source) -> Span {
    let (span, text) = (location.span(), &source.text);
    // An error of syntax has its place only in characters.
    let by_characters =
        || text.char_indices().nth(span.offset() as usize).map_or(text.len(), |(at, _)| at);
    let start = span.byte_offset().map_or_else(by_characters, |at| at as usize);
    let end = start + span.byte_len().unwrap_or(0) as usize;
    text.floor_char_boundary(start)..text.floor_char_boundary(end)
}

/// A mapping, or as text its main value alone. Unlike an untagged enum, it keeps the place and the
/// cause of an error in the mapping.
pub(crate) fn short_or_long<'de, D: Deserializer<'de>, T: Deserialize<'de> + From<String>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    struct Either<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + From<String>> Visitor<'de> for Either<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("text or a mapping")
        }

        fn visit_unit<E>(self) -> Result<Option<T>, E> {
            Ok(None)
        }

        fn visit_str<E>(self, text: &str) -> Result<Option<T>, E> {
            Ok(Some(text.to_owned().into()))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Option<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }
    }

    deserializer.deserialize_any(Either(PhantomData))
}
