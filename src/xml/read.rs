//! Text to elements.

use std::error::Error;

use compact_str::CompactString;
use quick_xml::Reader;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

use super::element::{Attribute, Element};
use super::error::MarkupError;
use super::escape::{raw_ampersand_after_entity, unescape};
use super::source::Span;

/// How deep nodes may nest, in a file and with subtrees expanded.
pub(crate) const MAX_NESTING: usize = 256;

/// `<root>` and `<BehaviorTree>` are not nodes.
const MAX_OPEN_ELEMENTS: usize = MAX_NESTING + 2;

const MAX_ATTRIBUTES: usize = 1000;

/// The top-level elements of `text`. What reads well but is unlikely to be meant goes to `doubts`.
pub(super) fn elements(
    text: &str,
    doubts: &mut Vec<MarkupError>,
) -> Result<Vec<Element>, MarkupError> {
    if let Some(at) = text.find('\0') {
        return Err(MarkupError::new(
            at..at,
            "this is not text, or is UTF-16 with no byte-order mark",
        ));
    }
    // The reader would skip a second byte-order mark, and its positions would be off.
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut reader = lenient_reader(&text[start..]);
    let mut document = Element::default();
    let mut open: Vec<Element> = Vec::new();
    loop {
        let at = start + reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| {
            let at = text.floor_char_boundary(start + reader.error_position() as usize);
            // The outer error says only "syntax error".
            let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            MarkupError::new(at..text.ceil_char_boundary(at + 1), cause)
        })?;
        let span = at..start + reader.buffer_position() as usize;
        let finished = match event {
            Event::Start(_) | Event::Empty(_) if open.len() == MAX_OPEN_ELEMENTS => {
                return Err(MarkupError::new(
                    span,
                    format!("nodes are nested more than {MAX_NESTING} deep"),
                ));
            }
            Event::Start(tag) => {
                open.push(element(&tag, text, doubts)?);
                continue;
            }
            Event::Empty(tag) => element(&tag, text, doubts)?,
            Event::End(end) => close(open.pop(), end.name().0, span, text)?,
            Event::Text(_) | Event::GeneralRef(_) => {
                add_text(open.last_mut(), &text[span], unescape);
                continue;
            }
            Event::CData(data) => {
                add_text(open.last_mut(), &data, |text| text.into());
                continue;
            }
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => continue,
            Event::Eof => break,
        };
        open.last_mut().unwrap_or(&mut document).children.push(finished);
    }
    match open.pop() {
        Some(unclosed) => {
            Err(MarkupError::new(unclosed.span, format!("`<{}>` is never closed", unclosed.tag)))
        }
        None => Ok(document.children),
    }
}

fn lenient_reader(text: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.check_end_names, config.allow_unmatched_ends) =
        (true, false, true);
    reader
}

/// The names of the elements in their order, up to the first mistake that stops the reader.
pub(crate) fn opening_tags(text: &str) -> impl Iterator<Item = String> {
    let mut reader = lenient_reader(text);
    std::iter::from_fn(move || {
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().0.into()),
                Event::Eof => return None,
                _ => {}
            }
        }
    })
}

fn add_text(element: Option<&mut Element>, raw: &str, read: fn(&str) -> CompactString) {
    if let Some(element) =
        element.filter(|element| !element.text.is_empty() || !raw.trim_ascii().is_empty())
    {
        element.text.push_str(&read(raw));
    }
}

fn close(
    element: Option<Element>,
    name: &str,
    span: Span,
    text: &str,
) -> Result<Element, MarkupError> {
    match element {
        Some(mut element) if element.tag == name => {
            if !element.text.is_empty() {
                element.text = element.text.trim_ascii().into();
            }
            Ok(element)
        }
        Some(Element { tag, span: opened, .. }) => {
            let line = text[..opened.start].matches('\n').count() + 1;
            Err(MarkupError::new(
                span,
                format!("expected `</{tag}>` for the element of line {line}, found `</{name}>`"),
            ))
        }
        None => Err(MarkupError::new(span, format!("`</{name}>` closes nothing"))),
    }
}

/// Where `part`, which the reader borrowed from `text`, is in it.
fn span_of(part: &str, text: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn element(
    tag: &BytesStart,
    text: &str,
    doubts: &mut Vec<MarkupError>,
) -> Result<Element, MarkupError> {
    let span = span_of(tag.name().0, text);
    check_name(tag.name().0, &span)?;
    let mut attributes: Vec<Attribute> = Vec::new();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| attribute_fault(&error, span.start, text))?;
        let (name, raw) = (attribute.key.0, &*attribute.value);
        let (name_span, value_span) = (span_of(name, text), span_of(raw, text));
        check_name(name, &name_span)?;
        if attributes.iter().any(|earlier| earlier.name == name) {
            return Err(MarkupError::new(
                name_span,
                format!("the attribute `{name}` is given twice"),
            ));
        }
        if attributes.len() == MAX_ATTRIBUTES {
            return Err(MarkupError::new(
                name_span,
                format!("an element has at most {MAX_ATTRIBUTES} attributes"),
            ));
        }
        let value = unescape(raw);
        if value.len() != raw.len()
            && let Some(at) = raw_ampersand_after_entity(raw).map(|at| value_span.start + at)
        {
            let message = "BehaviorTree.CPP misreads a raw `&` after an entity; write `&amp;`";
            doubts.push(MarkupError::new(at..at + 1, message));
        }
        attributes.push(Attribute { name: name.into(), value, name_span, value_span });
    }
    Ok(Element {
        tag: tag.name().0.into(),
        attributes,
        position: span.start,
        span,
        ..Element::default()
    })
}

/// The reader takes anything for a name, so a missing `>` or quote would go unseen.
fn check_name(name: &str, span: &Span) -> Result<(), MarkupError> {
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
        return Ok(());
    }
    let is_allowed =
        |character: char| character.is_alphanumeric() || matches!(character, '_' | '-' | '.' | ':');
    match name.chars().find(|character| !is_allowed(*character)) {
        None if name.is_empty() => Err(MarkupError::new(span.clone(), "expected a name")),
        None => Ok(()),
        Some(found) => {
            Err(MarkupError::new(span.clone(), format!("a name cannot contain {found:?}")))
        }
    }
}

fn attribute_fault(error: &AttrError, tag_start: usize, text: &str) -> MarkupError {
    let (at, message) = match *error {
        AttrError::ExpectedName(at) | AttrError::Duplicated(at, _) => {
            (at, "expected an attribute's name")
        }
        AttrError::ExpectedEq(at) => {
            (at, "expected `=` after the attribute's name; is a `>` or a quote missing?")
        }
        AttrError::ExpectedValue(at) => (at, "expected a value after `=`"),
        AttrError::UnquotedValue(at) => (at, "an attribute's value needs straight quotes round it"),
        AttrError::ExpectedQuote(at, _) => (at, "this value has no closing quote"),
    };
    let at = text.floor_char_boundary(tag_start + at);
    MarkupError::new(at..text.ceil_char_boundary(at + 1), message)
}
