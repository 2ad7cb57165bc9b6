//! Which version's rules a file follows.
//!
//! `BTCPP_format` decides, then the user's setting, then what only one version has. A file with no
//! sign of either is version 3, the only one for which it is proper.

use std::sync::Arc;

use super::documents::Group;
use super::{Diagnostic, Report};
use crate::engine::{Dialect, GUARDS, entry_named};
use crate::nodes::Origin;
use crate::xml::{Attribute, Element, Source, Span};

/// Something in a file that tells of its dialect.
struct Sign<'a> {
    what: String,
    source: &'a Arc<Source>,
    span: Span,
}

/// `origin` gives the origin of a built-in node, unless the user has a node of that ID.
pub(super) fn decide(
    group: &Group,
    setting: Option<Dialect>,
    origin: impl Fn(&str) -> Option<Origin>,
    report: &mut Report,
) -> Dialect {
    let dialect = of_top_file(group, setting, origin, report);
    let (version, other) = if dialect == Dialect::V3 { (3, "4") } else { (4, "3") };
    for included in group.iter().rev().skip(1) {
        let format = included.root.attribute("BTCPP_format");
        if let Some(format) = format.filter(|format| format.value.trim() == other) {
            let message =
                format!("this file is read as version {version}, like the one that includes it");
            let span = format.value_span.clone();
            report.add(Diagnostic::warning("unclear-dialect", &included.source, span, message));
        }
    }
    dialect
}

fn of_top_file(
    group: &Group,
    setting: Option<Dialect>,
    origin: impl Fn(&str) -> Option<Origin>,
    report: &mut Report,
) -> Dialect {
    if let Some(dialect) = declared(group, setting, report).or(setting) {
        return dialect;
    }
    let first = |test: &dyn Fn(&Element) -> Option<(String, Span)>| {
        group.iter().rev().find_map(|document| {
            let mut nodes = document.trees().flat_map(|tree| tree.descendants().skip(1));
            nodes.find_map(test).map(|(what, span)| Sign { what, source: &document.source, span })
        })
    };
    let advice = || "add `BTCPP_format=\"3\"` or `BTCPP_format=\"4\"` to `<root>`".to_owned();
    match (first(&|node| sign_of_v3(node, &origin)), first(&|node| sign_of_v4(node, &origin))) {
        (Some(_), None) => Dialect::V3,
        (None, Some(_)) => Dialect::V4,
        (Some(v3), Some(v4)) => {
            let (line, _) = v4.source.line_of(v4.span.start);
            let message = format!(
                "{} is of version 3, but {} at {}:{line} is of version 4",
                v3.what, v4.what, v4.source.name
            );
            report.add(
                Diagnostic::error("mixed-dialects", v3.source, v3.span, message).note(advice()),
            );
            Dialect::V4
        }
        (None, None) => {
            if let Some(Sign { what, source, span }) = first(&differing) {
                let message = format!(
                    "this file is read as version 3, where {what} behaves differently from version 4"
                );
                report.add(
                    Diagnostic::warning("unclear-dialect", source, span, message).note(advice()),
                );
            }
            Dialect::V3
        }
    }
}

fn declared(group: &Group, setting: Option<Dialect>, report: &mut Report) -> Option<Dialect> {
    let top = group.last()?;
    let format = top.root.attribute("BTCPP_format")?;
    let span = format.value_span.clone();
    let dialect = match format.value.trim() {
        "3" => Dialect::V3,
        "4" => Dialect::V4,
        other => {
            let message = format!("`BTCPP_format` is 3 or 4, not `{other}`, so it is ignored");
            report.add(Diagnostic::warning("unclear-dialect", &top.source, span, message));
            return None;
        }
    };
    if setting.is_some_and(|setting| setting != dialect) {
        let message = "this file says which version it is, so the dialect setting is ignored";
        report.add(Diagnostic::warning("unclear-dialect", &top.source, span, message));
    }
    Some(dialect)
}

fn node_sign(node: &Element, is_sign: impl Fn(&str) -> bool) -> Option<(String, Span)> {
    let (id, span) =
        if node.is_subtree() { (&*node.tag, node.span.clone()) } else { node.node_id()? };
    is_sign(id).then(|| (format!("`{id}`"), span))
}

fn attribute_sign(node: &Element, is_sign: impl Fn(&Attribute) -> bool) -> Option<(String, Span)> {
    let sign = node.ports().find(|attribute| is_sign(attribute))?;
    Some((format!("`{}=\"{}\"`", sign.name, sign.value), sign.name_span.clone()))
}

fn is_parallel(node: &Element) -> bool {
    node.node_id().is_some_and(|(id, _)| id == "Parallel") && !node.is_subtree()
}

fn sign_of_v3(node: &Element, origin: &impl Fn(&str) -> Option<Origin>) -> Option<(String, Span)> {
    node_sign(node, |id| id == "SubTreePlus" || matches!(origin(id), Some(Origin::V3(_)))).or_else(
        || {
            attribute_sign(node, |Attribute { name, value, .. }| match &**name {
                "success_threshold" | "failure_threshold" | "threshold" => is_parallel(node),
                "__shared_blackboard" | "__autoremap" => true,
                _ => value.starts_with("${") && value.ends_with('}'),
            })
        },
    )
}

fn sign_of_v4(node: &Element, origin: &impl Fn(&str) -> Option<Origin>) -> Option<(String, Span)> {
    let is_v4_parallel =
        is_parallel(node) && !node.ports().any(|port| port.name.ends_with("threshold"));
    let braces_remap = node.tag == "SubTree" && node.attribute("__shared_blackboard").is_none();
    node_sign(node, |id| is_v4_parallel || origin(id) == Some(Origin::V4)).or_else(|| {
        attribute_sign(node, |Attribute { name, value, .. }| {
            let key = entry_named(value, "=", Dialect::V4).filter(|_| value.contains('{'));
            name == "_autoremap"
                || GUARDS.iter().any(|(guard, _)| guard == name)
                || key.is_some_and(|key| braces_remap || key == "=" || key.starts_with('@'))
        })
    })
}

/// What both versions have, but run differently.
fn differing(node: &Element) -> Option<(String, Span)> {
    if node.is_subtree() {
        let port = node.ports().find(|port| !port.name.starts_with('_'))?;
        return Some(("a SubTree's attribute".into(), port.name_span.clone()));
    }
    node_sign(node, |id| {
        matches!(
            id,
            "Repeat"
                | "RetryUntilSuccessful"
                | "Switch2"
                | "Switch3"
                | "Switch4"
                | "Switch5"
                | "Switch6"
        )
    })
}
