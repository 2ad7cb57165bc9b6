//! YAML as the events of a parser, for ROS's parameters, whose rules are not those of YAML's types.

use serde_saphyr::granit_parser::{self, Event, Options, Parser, ScalarStyle, ScanError};

use crate::xml::Span;

pub(super) enum YamlEvent {
    /// `is_text` if it is quoted or tagged so. A value that is left out is empty.
    Scalar {
        text: String,
        is_text: bool,
    },
    ListStart,
    MappingStart,
    /// Of the innermost list or mapping.
    End,
    Alias,
}

/// The events of all documents in `text`.
pub(super) fn yaml_events(
    text: &str,
) -> impl Iterator<Item = Result<(YamlEvent, Span), ScanError>> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    options.block_scalar_eof_without_line_feed = true;
    let convert = |(event, span): (Event, granit_parser::Span)| {
        let span = span.byte_range().unwrap_or_default();
        let event = match event {
            Event::Scalar { value, style, tag, .. } => {
                let is_quoted = matches!(
                    style,
                    ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. }
                );
                let is_left_out = !is_quoted && value == "~" && text.get(span.clone()) != Some("~");
                YamlEvent::Scalar {
                    text: if is_left_out { String::new() } else { value.into() },
                    is_text: is_quoted || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")),
                }
            }
            Event::SequenceStart { .. } => YamlEvent::ListStart,
            Event::MappingStart { .. } => YamlEvent::MappingStart,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => YamlEvent::End,
            Event::Alias { .. } => YamlEvent::Alias,
            _ => return None,
        };
        Some((event, span))
    };
    Parser::new_from_str_with_options(text, options)
        .filter_map(move |event| event.map(convert).transpose())
}
