//! A file's trees as one SVG picture, subtrees not expanded.

mod card;
mod layout;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use self::card::{Card, Line, LineKind, PADDING_X, PADDING_Y};
use self::layout::{GAP_X, PlacedCard};
use crate::engine::NodeKind;
use crate::xml::{Document, Element};

const MARGIN: u32 = 24;

const STYLE: &str = "\
text { font: 12px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1c2430 } \
.name { font-size: 14px; font-weight: bold } .id, .port { fill: #566173 } \
.port tspan, .port.value { fill: #1c2430 } .guard { fill: #a3400c } \
.edge { fill: none; stroke: #98a2b3; stroke-width: 1.5 } \
.Control path { fill: #2f3f5c; stroke: #2f3f5c } .Control text, .Control .port tspan, \
.Control .port.value { fill: #fff } .Control .id, .Control .port { fill: #c3cee2 } \
.Control .guard { fill: #ffcf9e } .Decorator path { fill: #f3edfd; stroke: #8b6bcc } \
.Action path { fill: #eaf2fe; stroke: #4d83d6 } .Condition path { fill: #e6f6f3; stroke: #2c9686 } \
.SubTree path { fill: #f4f5f7; stroke: #566173 } .legend { opacity: .85 }";

/// `registered` gives the kind of a node that the file itself does not describe.
pub(crate) fn document(
    document: &Document,
    registered: impl Fn(&str) -> Option<NodeKind>,
) -> String {
    let described: HashMap<_, _> = document
        .models()
        .filter_map(|model| Some((model.value("ID")?, NodeKind::named(&model.tag)?)))
        .collect();
    let known_kind = |id: &str| described.get(id).copied().or_else(|| registered(id));

    let mut parts = Vec::new();
    let (mut right, mut top) = (MARGIN, MARGIN);
    for tree in document.trees() {
        for line in card::wrapped(LineKind::Name, tree.value("ID").unwrap_or("BehaviorTree")) {
            parts.push(text(&line, MARGIN, top));
            (right, top) = (right.max(MARGIN + line.width()), top + line.role.line_height());
        }
        let cards: Vec<_> = tree.children.iter().map(|root| Card::new(root, &known_kind)).collect();
        let (roots, bottom) = layout::stack(&cards, MARGIN, top + PADDING_Y);
        roots.iter().for_each(|root| draw(root, &mut parts));
        right = roots.iter().map(PlacedCard::right_edge).fold(right, u32::max);
        top = bottom + MARGIN;
    }
    let (legend, legend_right) = legend(top);
    let (width, height) = (right.max(legend_right) + MARGIN, top + 24 + MARGIN);

    let style = Element { text: STYLE.into(), ..Element::new("style") };
    let paper = Element::new("rect").with("width", "100%").with("height", "100%");
    let ids: Vec<_> = document.trees().filter_map(|tree| tree.value("ID")).collect();
    let title = Element { text: ids.join(", "), ..Element::new("title") };
    let children =
        [title, style, paper.with("fill", "#fff")].into_iter().chain(parts).chain([legend]);
    Element { children: children.collect(), ..Element::new("svg") }
        .with("xmlns", "http://www.w3.org/2000/svg")
        .with("width", width.to_string())
        .with("height", height.to_string())
        .with("viewBox", format!("0 0 {width} {height}"))
        .to_xml()
}

fn draw(node: &PlacedCard, parts: &mut Vec<Element>) {
    if !node.children.is_empty() {
        // As one path, so that the trunk is no darker where edges share it.
        let from = (node.x + node.width, node.middle());
        let edges = node.children.iter().map(|child| edge(from, (child.x, child.middle())));
        parts.push(Element::new("path").with("class", "edge").with("d", edges.collect::<String>()));
    }
    let Card { kind, lines, height, .. } = node.card;
    let mut group = Element::new("g")
        .with("class", format!("node {}", kind.as_str()))
        .with("transform", format!("translate({} {})", node.x, node.y));
    group.children.push(Element::new("path").with("d", shape(*kind, node.width, *height)));
    let mut top = PADDING_Y;
    for line in lines {
        group.children.push(text(line, PADDING_X + line.indent, top));
        top += line.role.line_height();
    }
    parts.push(group);
    node.children.iter().for_each(|child| draw(child, parts));
}

/// Out of the parent, along a trunk that siblings share, and round a corner into the child.
fn edge((x, y): (u32, u32), (to_x, to_y): (u32, u32)) -> String {
    let (trunk, radius) = (x + GAP_X / 2, y.abs_diff(to_y).min(8));
    let corner = if to_y > y { to_y - radius } else { to_y + radius };
    format!("M{x} {y}H{trunk}V{corner}Q{trunk} {to_y} {} {to_y}H{to_x}", trunk + radius)
}

fn shape(kind: NodeKind, width: u32, height: u32) -> String {
    let rounded = |r: u32| {
        let (right, bottom, arc) = (width - r, height - r, format!("A{r} {r} 0 0 1"));
        format!(
            "M{r} 0H{right}{arc} {width} {r}V{bottom}{arc} {right} {height}\
             H{r}{arc} 0 {bottom}V{r}{arc} {r} 0Z"
        )
    };
    match kind {
        NodeKind::Action | NodeKind::Control => rounded(4),
        NodeKind::Condition => rounded((height / 2).min(24)),
        NodeKind::Decorator => {
            let (right, middle) = (width - 11, height / 2);
            format!("M11 0H{right}L{width} {middle}L{right} {height}H11L0 {middle}Z")
        }
        NodeKind::SubTree => {
            format!("M0 0H{width}V{height}H0ZM6 0V{height}M{} 0V{height}", width - 6)
        }
    }
}

fn text(line: &Line, x: u32, top: u32) -> Element {
    let (key, value) = line.text.split_at(line.key_length);
    let class = format!("{}{}", line.role.class(), if line.indent > 0 { " value" } else { "" });
    let mut text = Element::new("text")
        .with("class", class)
        .with("x", x.to_string())
        .with("y", (top + line.role.line_height() - 4).to_string());
    if !line.text.is_ascii() {
        // Other scripts come from whichever font the viewer has, so they are held to their room.
        text = text
            .with("textLength", line.width().to_string())
            .with("lengthAdjust", "spacingAndGlyphs");
    }
    let holding = |element: Element, words: &str| match words.contains("  ") {
        true => Element { text: words.into(), ..element }.with("xml:space", "preserve"),
        false => Element { text: words.into(), ..element },
    };
    if key.is_empty() {
        return holding(text, value);
    }
    let value = holding(Element::new("tspan"), value.trim_start());
    Element { text: key.into(), children: vec![value], ..text }
}

/// A sample of each shape, and where the row ends.
fn legend(top: u32) -> (Element, u32) {
    use NodeKind::*;
    let (mut legend, mut x) = (Element::new("g").with("class", "legend"), MARGIN);
    for kind in [Control, Decorator, Condition, Action, SubTree] {
        let label = Line::new(LineKind::Id, kind.as_str());
        let width = label.width() + 2 * PADDING_X;
        let outline = Element::new("path").with("d", shape(kind, width, 24));
        legend.children.push(
            Element { children: vec![outline, text(&label, PADDING_X, 4)], ..Element::new("g") }
                .with("class", kind.as_str())
                .with("transform", format!("translate({x} {top})")),
        );
        x += width + 8;
    }
    (legend, x - 8)
}
