//! Trees for a terminal. The text carries colours, which the stream strips where they do not belong.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::engine::{NodeKind, Tree};
use crate::xml::{Document, Element};

const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

/// A status word in its colour, padded to `width`.
pub(crate) fn status(word: &str, width: usize) -> String {
    let style = match word {
        "SUCCESS" | "ok" => AnsiColor::Green.on_default(),
        "FAILURE" | "ERROR" | "FAILED" => AnsiColor::Red.on_default().bold(),
        "RUNNING" | "UNFINISHED" => AnsiColor::Yellow.on_default(),
        "HALTED" | "PAUSED" => AnsiColor::Magenta.on_default(),
        _ => DIM,
    };
    format!("{style}{word:width$}{style:#}")
}

/// What follows a node's status: the reason for its failure, if it has one.
pub(crate) fn because(reason: Option<&str>) -> String {
    reason.map(|reason| format!(": {}", plain(reason))).unwrap_or_default()
}

/// A user's text on one line, with nothing in it that a terminal would act on.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace(char::is_control, "\u{fffd}")
        .into()
}

/// Joins labels, each with its depth and in depth-first order, by the lines of a tree.
fn draw(rows: Vec<(usize, String)>, text: &mut String) {
    // Backwards, a row is the last of its siblings unless one at its depth has been seen since.
    let mut continues: Vec<bool> = Vec::new();
    let mut lines = Vec::with_capacity(rows.len());
    for (depth, label) in rows.into_iter().rev() {
        continues.resize(depth + 1, false);
        let mut guide: String = continues[..depth]
            .iter()
            .skip(1)
            .map(|more| if *more { "│  " } else { "   " })
            .collect();
        if depth > 0 {
            guide.push_str(if continues[depth] { "├─ " } else { "└─ " });
        }
        continues[depth] = true;
        lines.push(format!("{DIM}{guide}{DIM:#}{label}\n"));
    }
    text.extend(lines.into_iter().rev());
}

fn title(id: &str, name: &str) -> String {
    if name == id {
        plain(id).into()
    } else {
        format!("{} {BOLD}{}{BOLD:#}", plain(id), plain(name))
    }
}

/// The trees of one file, with their ports.
pub(crate) fn document(document: &Document) -> String {
    fn gather(element: &Element, depth: usize, rows: &mut Vec<(usize, String)>) {
        let id = element.node_id().map_or(&*element.tag, |(id, _)| id);
        let kind = if element.is_subtree() { "SubTree " } else { "" };
        let mut label = format!("{kind}{}", title(id, element.value("name").unwrap_or(id)));
        for port in element.ports() {
            let _ = write!(label, " {DIM}{}=\"{}\"{DIM:#}", port.name, plain(&port.value));
        }
        rows.push((depth, label));
        element.children.iter().for_each(|child| gather(child, depth + 1, rows));
    }
    let mut text = String::new();
    for tree in document.trees() {
        let mut rows = vec![(
            0,
            format!("{BOLD}{}{BOLD:#}", plain(tree.value("ID").unwrap_or("BehaviorTree"))),
        )];
        tree.children.iter().for_each(|root| gather(root, 1, &mut rows));
        text.extend((!text.is_empty()).then_some('\n'));
        draw(rows, &mut text);
    }
    text
}

/// A loaded tree with each node's status and, after a failure, its reason.
pub(crate) fn statuses<'a>(
    tree: &Tree,
    states: impl Iterator<Item = (&'a str, Option<&'a str>)>,
) -> String {
    let mut rows: Vec<(usize, String)> = Vec::new();
    for ((node, _), (word, reason)) in tree.nodes().zip(states) {
        let depth = node.parent().map_or(0, |parent| rows[parent.uid() as usize - 1].0 + 1);
        let kind = if node.kind() == NodeKind::SubTree { "SubTree " } else { "" };
        let reason = because(reason);
        rows.push((
            depth,
            format!("{kind}{}  {}{reason}", title(node.id(), node.name()), status(word, 0)),
        ));
    }
    let mut text = String::new();
    draw(rows, &mut text);
    text
}
