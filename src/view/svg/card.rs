//! What a node's box says, and how large that makes it.

use unicode_width::UnicodeWidthStr;

use crate::engine::NodeKind;
use crate::view::text::plain;
use crate::xml::Element;

const COLUMNS: usize = 44;
const LINES_OF_ONE_TEXT: usize = 8;
const GUARDS: [&str; 8] = [
    "_failureIf",
    "_successIf",
    "_skipIf",
    "_while",
    "_onSuccess",
    "_onFailure",
    "_post",
    "_onHalted",
];

pub(super) const PADDING_X: u32 = 16;
pub(super) const PADDING_Y: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineKind {
    Name,
    Id,
    Port,
    Guard,
}

impl LineKind {
    pub fn class(self) -> &'static str {
        ["name", "id", "port", "guard"][self as usize]
    }

    fn font_size(self) -> u32 {
        if self == LineKind::Name { 14 } else { 12 }
    }

    pub fn line_height(self) -> u32 {
        self.font_size() + 4
    }
}

pub(super) struct Line {
    pub role: LineKind,
    pub text: String,
    pub indent: u32,
    /// How many bytes of the text are a port's name and its colon.
    pub key_length: usize,
}

impl Line {
    pub fn new(role: LineKind, text: &str) -> Self {
        Line { role, text: text.into(), indent: 0, key_length: 0 }
    }

    /// A monospace cell is 0.6 em, and a wide character is a square.
    pub fn width(&self) -> u32 {
        let cells = self.text.width();
        let wide = self.text.matches(|c: char| c.encode_utf8(&mut [0; 4]).width() == 2).count();
        let ems = cells as f64 * 0.603 - wide.min(cells / 2) as f64 * 0.2;
        (ems * f64::from(self.role.font_size())).ceil() as u32
    }
}

pub(super) struct Card {
    pub kind: NodeKind,
    pub lines: Vec<Line>,
    pub width: u32,
    pub height: u32,
    pub children: Vec<Card>,
}

impl Card {
    pub fn new(element: &Element, known_kind: &impl Fn(&str) -> Option<NodeKind>) -> Card {
        let id = element.node_id().map_or(&*element.tag, |(id, _)| id);
        let name = element.value("name").filter(|name| !name.trim().is_empty()).unwrap_or(id);
        let kind = match element.children.len() {
            _ if element.is_subtree() => NodeKind::SubTree,
            _ if let Some(kind) = NodeKind::named(&element.tag).or_else(|| known_kind(id)) => kind,
            0 => NodeKind::Action,
            1 => NodeKind::Decorator,
            _ => NodeKind::Control,
        };
        let mut lines = wrapped(LineKind::Name, name);
        if name != id {
            lines.extend(wrapped(LineKind::Id, id));
        }
        for port in element.ports() {
            let role = if GUARDS.contains(&&*port.name) { LineKind::Guard } else { LineKind::Port };
            let key = format!("{}:", port.name);
            let mut wrapped = wrapped(role, &format!("{key} {}", port.value));
            wrapped.iter_mut().skip(1).for_each(|line| line.indent = 14);
            wrapped[0].key_length = if wrapped[0].text.starts_with(&key) { key.len() } else { 0 };
            lines.extend(wrapped);
        }
        let children = element.children.iter().map(|child| Card::new(child, known_kind));
        let widest = lines.iter().map(|line| line.indent + line.width()).max().unwrap_or(0);
        let height: u32 = lines.iter().map(|line| line.role.line_height()).sum();
        let (width, height) = (widest + 2 * PADDING_X, height + 2 * PADDING_Y);
        Card { kind, lines, width, height, children: children.collect() }
    }
}

/// One line at least. A script keeps its own lines, but not their indentation.
pub(super) fn wrapped(role: LineKind, text: &str) -> Vec<Line> {
    let lines = text.trim().lines().map(|line| plain(&line.trim().replace('\t', " ")).into_owned());
    let text = Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n");
    let options = textwrap::Options::new(COLUMNS);
    let all = textwrap::wrap(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation));
    let mut lines: Vec<_> =
        all.iter().take(LINES_OF_ONE_TEXT).map(|text| Line::new(role, text)).collect();
    if all.len() > LINES_OF_ONE_TEXT {
        lines[LINES_OF_ONE_TEXT - 1].text.push('…');
    }
    lines
}
