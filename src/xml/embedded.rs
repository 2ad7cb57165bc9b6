//! XML that is a value in a YAML file, with its places in that file.

use std::sync::Arc;

use super::document::doubt_text;
use super::error::MarkupError;
use super::{Document, Element, Source, Span, read};

/// How far ahead a character is sought: past quotes, escapes and a block's header.
const REACH: usize = 12;

impl Document {
    /// `xml` is what `place` in `source` spells. Its elements become the children of the root.
    pub fn embedded(xml: &str, source: &Arc<Source>, place: Span) -> Result<Document, MarkupError> {
        let offsets = aligned(xml, &source.text, place.clone());
        let placed = |span: &mut Span| {
            let last = xml.floor_char_boundary(span.end.saturating_sub(1)).max(span.start);
            let end = if span.start == span.end { offsets[last] } else { offsets[last] + 1 };
            *span = offsets[span.start]..source.text.ceil_char_boundary(end);
        };
        let mut doubts = Vec::new();
        let children = read::elements(xml, &mut doubts).map_err(|mut error| {
            placed(&mut error.span);
            error
        })?;
        children.iter().for_each(|child| doubt_text(child, &mut doubts));
        doubts.iter_mut().for_each(|doubt| placed(&mut doubt.span));
        let mut root = Element { children, span: place, ..Element::new("root") };
        root.children.iter_mut().for_each(|child| place_spans(child, &placed));
        Ok(Document { source: source.clone(), root, doubts })
    }
}

fn place_spans(element: &mut Element, placed: &impl Fn(&mut Span)) {
    placed(&mut element.span);
    for attribute in &mut element.attributes {
        placed(&mut attribute.name_span);
        placed(&mut attribute.value_span);
    }
    element.children.iter_mut().for_each(|child| place_spans(child, placed));
}

/// For each byte of `xml` and for its end, the offset in `text`. YAML changes only spaces, quotes
/// and escapes, so the other characters are found in their order.
fn aligned(xml: &str, text: &str, place: Span) -> Vec<usize> {
    let (mut offsets, mut next) = (Vec::with_capacity(xml.len() + 1), place.start);
    for character in xml.chars() {
        let ahead = text[next..place.end].char_indices().filter(|(_, it)| !it.is_whitespace());
        let found = ahead
            .take(if character.is_whitespace() { 0 } else { REACH })
            .find(|(_, it)| *it == character);
        let at = next + found.map_or(0, |(offset, _)| offset);
        offsets.extend(std::iter::repeat_n(at, character.len_utf8()));
        next = at + found.map_or(0, |_| character.len_utf8());
    }
    offsets.push(next);
    offsets
}
