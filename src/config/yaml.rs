//! Reading our own YAML files: the config file, scenarios and tests.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{Event, Parser};
use serde_saphyr::{
    Error, Location, MessageFormatter, NonFiniteFloatPolicy, Options, Spanned, UserMessageFormatter,
};

use crate::engine::{listed, nearest};
use crate::load::{Diagnostic, Files, LoadError};
use crate::xml::{Source, Span};

const PAST_LIMIT: &str = "limit";

const NO_VALUE: &str = "a value is missing here";
const LEADING_NOT: &str = "YAML takes a leading `!` for a tag; put the text in quotes";

const MAX_ALIASED: usize = 50_000;

/// Reads and parses a file.
pub(crate) fn read<T: DeserializeOwned + Default>(
    file: &str,
) -> Result<(T, Arc<Source>), LoadError> {
    let source =
        Files::default().read(file).map_err(|cause| Diagnostic::unreadable(file, cause))?;
    Ok((parse(&source).map_err(|error| *error)?, source))
}

/// An empty file is the default `T`.
pub(crate) fn parse<T: DeserializeOwned + Default>(
    source: &Arc<Source>,
) -> Result<T, Box<Diagnostic>> {
    let mut options = Options::default();
    // So that `no`, `on` and `y` stay text.
    options.strict_booleans = true;
    options.allow_numeric_underscores = true;
    options.leading_zero_numbers_as_strings = true;
    options.legacy_octal_numbers = false;
    // Or the script `!docked` would be a tag, and lost.
    options.reject_unsupported_tags = true;
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    options.with_snippet = false;
    // These limits would refuse honest files, and the others bound the work.
    options.emit_comments = false;
    if let Some(budget) = &mut options.budget {
        budget.enforce_alias_anchor_ratio = false;
        budget.max_merge_keys = usize::MAX;
        budget.max_anchors = usize::MAX;
        budget.max_aliases = usize::MAX;
    }
    options.alias_limits.max_total_replayed_events = MAX_ALIASED;
    let parsed = serde_saphyr::from_str_with_options::<Option<T>>(&source.text, options);
    let parsed = parsed.map_err(|error| diagnose(&error, source))?;
    match after_bare_tag(&source.text) {
        Some(place) => Err(Diagnostic::error("bad-yaml", source, place, LEADING_NOT).into()),
        None => Ok(parsed.unwrap_or_default()),
    }
}

/// The `docked` of `! docked`, whose `!` YAML drops without a word.
fn after_bare_tag(text: &str) -> Option<Span> {
    let events = text.contains('!').then(|| Parser::new_from_str(text))?;
    events.map_while(Result::ok).find_map(|(event, place)| match event {
        Event::Scalar { tag: Some(tag), .. } if tag.original() == "!" => place.byte_range(),
        _ => None,
    })
}

fn diagnose(error: &Error, source: &Arc<Source>) -> Diagnostic {
    let place = error.location().map_or(0..0, |location| span(location, source));
    let at = |code, message: &str| Diagnostic::error(code, source, place.clone(), message);
    let bad = |message: &str| at("bad-yaml", message).note(look_alike(&source.text, place.start));
    let mut cause = error.without_snippet();
    while let Error::AliasError { error, .. } = cause {
        cause = error;
    }
    let message = UserMessageFormatter.format_message(cause);
    match cause {
        Error::SerdeUnknownField { field, expected, .. } => {
            let keys = || format!("the keys are {}", listed(expected.iter().copied()));
            at("unknown-key", &format!("there is no key `{field}` here"))
                .suggest(nearest(field, expected.iter().copied()))
                .note(
                    look_alike(field, 0)
                        .and(look_alike(&source.text, place.start))
                        .unwrap_or_else(keys),
                )
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            at("bad-yaml", &format!("`{variant}` is not allowed here"))
                .suggest(nearest(variant, expected.iter().copied()))
                .note(format!("the choices are {}", listed(expected.iter().copied())))
        }
        Error::SerdeInvalidType { unexpected, expected, .. } if unexpected == "unit value" => {
            let is_in_braces = source.text[..place.start].ends_with('{');
            at("bad-yaml", &format!("{NO_VALUE}; expected {expected}"))
                .note(is_in_braces.then(|| "for an entry, as in XML, write `\"{key}\"`".to_owned()))
        }
        Error::NullIntoString { .. } => bad(NO_VALUE),
        Error::UnsupportedTag { .. } => bad(LEADING_NOT),
        Error::InvalidScalar { ty: "u64" | "u8", .. } => bad("expected a whole number, 0 or more"),
        Error::InvalidScalar { ty: "i64", .. } => bad("expected a whole number"),
        Error::Unexpected { expected: "mapping start", .. } => {
            bad("expected a mapping, such as `key: value` or `{}`")
        }
        Error::Unexpected { expected: "string scalar", .. } => {
            bad("expected text; put it in quotes if it starts with `{` or `[`")
        }
        Error::Unexpected { expected: "sequence start", .. } => {
            bad("expected a list, such as `[a, b]`")
        }
        Error::DuplicateMappingKey { .. } => at("repeated-key", &message),
        Error::Budget { breach: BudgetBreach::Depth { depth }, .. } => {
            at(PAST_LIMIT, &format!("the file nests more than {} deep", depth - 1))
        }
        Error::Budget { breach: BudgetBreach::Nodes { nodes }, .. } => {
            at(PAST_LIMIT, &format!("the file has more than {} keys and values", nodes - 1))
        }
        Error::AliasReplayLimitExceeded { .. } => {
            at(PAST_LIMIT, &format!("aliases expand to more than {MAX_ALIASED} keys and values"))
        }
        Error::Budget { breach: BudgetBreach::ScalarBytes { .. }, .. } => {
            at(PAST_LIMIT, "aliases expand to more than 64 MiB")
        }
        Error::Budget { .. } => at(PAST_LIMIT, &message),
        // The scanner looks ahead, and so meets its own limit before the budget's.
        _ if message.contains("recursion limit") => {
            at(PAST_LIMIT, "the file nests more than 64 deep")
        }
        _ if source.text.contains('\0') => {
            bad("this is not text, or is UTF-16 with no byte-order mark")
        }
        _ => bad(&message),
    }
}

/// The last character up to the error's line, comments aside, that only looks like YAML's own. They
/// come from web pages, and from keyboards set to Chinese or Japanese.
pub(super) fn look_alike(text: &str, error_at: usize) -> Option<String> {
    const LOOK_ALIKES: [(char, &str, &str); 4] = [
        ('\u{a0}', "a no-break space", "a space"),
        ('\u{3000}', "a full-width space", "a space"),
        ('：', "a full-width colon", "`:`"),
        ('，', "a full-width comma", "`,`"),
    ];
    let line_end = text[error_at..].find('\n').map_or(text.len(), |length| error_at + length);
    let notes = text[..line_end].lines().zip(1..).filter_map(|(text, line)| {
        let text = text.split('#').next()?;
        Some((line, LOOK_ALIKES.iter().find(|(character, ..)| text.contains(*character))?))
    });
    let (line, &(character, name, meant)) = notes.last()?;
    let code = u32::from(character);
    Some(format!("line {line} has {name} (U+{code:04X}), which YAML does not take for {meant}"))
}

/// A key with nothing under it, as is left when all its entries are commented out.
pub(crate) fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// A key that may be left out, but not left blank: that is a slip, and would pass unnoticed.
pub(crate) fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    required(Option::deserialize(deserializer)?)
}

pub(crate) fn required<T, E: de::Error>(read: Option<T>) -> Result<Option<T>, E> {
    read.map(Some).ok_or_else(|| E::custom(NO_VALUE))
}

/// An error at a value of a file.
pub(crate) fn error<T>(
    source: &Arc<Source>,
    code: &'static str,
    at: &Spanned<T>,
    message: impl std::fmt::Display,
) -> Diagnostic {
    Diagnostic::error(code, source, span(at.referenced, source), message)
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
