//! The words for an element that does not fit its place.

use std::sync::Arc;

use super::definitions::TreeDefinition;
use super::registry::Factory;
use super::{Diagnostic, Report};
use crate::engine::{Dialect, Model, NodeKind};
use crate::nodes::Origin;
use crate::xml::{Element, Source, Span};

/// Which kind of declaration to try for a node that is missing. `kind` is what a model says of it.
pub(super) fn how_to_declare(xml: &Element, kind: Option<NodeKind>) -> String {
    let kinds = match kind.or(NodeKind::named(&xml.tag)) {
        _ if !xml.children.is_empty() => "`tree`, with `<Children/>` in it",
        Some(NodeKind::Condition) => "`condition`, or as `service` with `poll_ms`",
        _ => {
            "`action`, `service`, `publish` or `subscribe` if it talks to ROS, and else as `script`, `condition` or `tree`"
        }
    };
    format!(
        "declare it under `nodes` in a config file (`--config`, `config_file`), as {kinds}; or write it in Python or C++ and list it under `plugins`, or in Rust. A test can list it under `mocks`"
    )
}

pub(super) fn report_other_dialect(
    factory: &Factory,
    span: Span,
    tree: &TreeDefinition,
    report: &mut Report,
) {
    let id = &factory.model.id;
    let (message, help) = match (factory.origin, tree.dialect) {
        (Some(Origin::V3(successor)), Dialect::V4) => {
            (format!("`{id}` is of version 3"), format!("version 4 has {successor}"))
        }
        (Some(Origin::V4), Dialect::V3) => {
            (format!("`{id}` is of version 4"), "this file is of version 3".into())
        }
        (Some(Origin::Misspelt(proper)), _) => {
            (format!("`{id}` is an old spelling"), format!("write `{proper}`"))
        }
        _ => return,
    };
    report.add(Diagnostic::warning("other-dialect", tree.source, span, message).help(help));
}

pub(super) fn wrong_root_count(tree: &TreeDefinition) -> Diagnostic {
    let Element { children, span, .. } = tree.element;
    let message = format!("a `BehaviorTree` takes one child, and this has {}", children.len());
    let error = Diagnostic::error("child-count", tree.source, span.clone(), message);
    error.help((children.len() > 1).then(|| "put them in a `Sequence`".into()))
}

pub(super) fn wrong_child_count(
    xml: &Element,
    count: usize,
    model: &Model,
    source: &Arc<Source>,
) -> Diagnostic {
    let wanted = match (*model.children.start(), *model.children.end()) {
        (0, 0) => "no children".into(),
        (1, 1) => "one child".into(),
        (1, usize::MAX) => "one child or more".into(),
        (least, usize::MAX) => format!("{least} children or more"),
        (least, most) if least == most => format!("{least} children"),
        (least, most) => format!("{least} to {most} children"),
    };
    let id = if model.kind == NodeKind::SubTree { &*xml.tag } else { &model.id };
    let message = format!("`{id}` takes {wanted}, and this has {count}");
    Diagnostic::error("child-count", source, xml.span.clone(), message)
}
