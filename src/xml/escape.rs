//! Entities. Known ones and `&#…;` are replaced, and any other `&` is kept.

use compact_str::CompactString;

/// The character that `text` begins with as an entity, and the entity's length.
pub(super) fn entity(text: &str) -> Option<(char, usize)> {
    const LONGEST: usize = "&#x0010FFFF;".len();
    let end = text.bytes().take(LONGEST).position(|byte| byte == b';')?;
    let character = match text[..end].strip_prefix('&')? {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        name => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((character, end + 1))
}

/// Each character of the value that `raw` spells, with its offset in `raw`.
fn characters(raw: &str) -> impl Iterator<Item = (usize, char)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let next = raw[offset..].chars().next()?;
        let replaced = if next == '&' { entity(&raw[offset..]) } else { None };
        let (character, length) = replaced.unwrap_or((next, next.len_utf8()));
        offset += length;
        Some((offset - length, character))
    })
}

pub(super) fn unescape(raw: &str) -> CompactString {
    let Some(first) = memchr::memchr(b'&', raw.as_bytes()) else { return raw.into() };
    let (mut text, mut rest, mut next) = (String::with_capacity(raw.len()), raw, Some(first));
    while let Some(at) = next {
        let (character, length) = entity(&rest[at..]).unwrap_or(('&', 1));
        text.push_str(&rest[..at]);
        text.push(character);
        rest = &rest[at + length..];
        next = memchr::memchr(b'&', rest.as_bytes());
    }
    (text + rest).into()
}

/// The offset in `raw` of what is at `offset` once that is unescaped.
pub(super) fn raw_offset(raw: &str, offset: usize) -> usize {
    let mut unescaped = 0;
    let reached = characters(raw).find(|(_, character)| {
        unescaped += character.len_utf8();
        unescaped > offset
    });
    reached.map_or(raw.len(), |(at, _)| at)
}

/// The offset of a raw `&` that follows an entity, which BehaviorTree.CPP's reader garbles.
pub(super) fn raw_ampersand_after_entity(raw: &str) -> Option<usize> {
    let mut ampersands =
        memchr::memchr_iter(b'&', raw.as_bytes()).map(|at| (at, entity(&raw[at..]).is_some()));
    ampersands.find(|(_, is_entity)| *is_entity)?;
    ampersands.find(|(_, is_entity)| !is_entity).map(|(at, _)| at)
}

/// The offset of a `<`, or of an `&` that begins no entity.
pub(super) fn raw_markup(raw: &str) -> Option<usize> {
    raw.match_indices(['<', '&']).map(|(at, _)| at).find(|at| entity(&raw[*at..]).is_none())
}

/// Appends `text` so that any XML reader gets it back. What XML cannot hold at all becomes U+FFFD.
pub(super) fn escape(text: &str, xml: &mut String) {
    for character in text.chars() {
        match character {
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '&' => xml.push_str("&amp;"),
            '"' => xml.push_str("&quot;"),
            '\t' => xml.push_str("&#9;"),
            '\n' => xml.push_str("&#10;"),
            '\r' => xml.push_str("&#13;"),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
            _ => xml.push(character),
        }
    }
}
