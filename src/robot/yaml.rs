//! Reading the YAML files: config, scenarios and parameters.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::{
    Error, Location, MessageFormatter, NonFiniteFloatPolicy, Options, UserMessageFormatter,
};

use crate::engine::{listed, nearest};
use crate::load::{Diagnostic, Files, LoadError};
use crate::xml::{Source, Span};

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
