//! Finds nodes that can never run, from the results that built-in nodes can and cannot give.

use super::plan::{ElementKind, Plan};
use super::{Diagnostic, Report};
use crate::xml::Element;

/// The results that a node may give.
#[derive(Clone, Copy)]
struct Results {
    success: bool,
    failure: bool,
    skipped: bool,
}

const FINISHES: Results = Results { success: true, failure: true, skipped: false };
const SUCCEEDS: Results = Results { failure: false, ..FINISHES };
const ANY: Results = Results { skipped: true, ..FINISHES };

pub(super) fn report_unreachable_nodes(plan: &Plan, report: &mut Report) {
    // Children come after their parent in the plan.
    let mut results = vec![ANY; plan.elements.len()];
    for (index, planned) in plan.elements.iter().enumerate().rev() {
        let xml = planned.xml.get();
        let ElementKind::Registered(factory) = &planned.kind else {
            results[index] = guarded(
                xml,
                if planned.children.is_empty() && !xml.is_subtree() { FINISHES } else { ANY },
            );
            continue;
        };
        let id = if factory.origin.is_some() { &*factory.model.id } else { "" };
        let children: Vec<_> =
            planned.children.iter().map(|child| results[*child as usize]).collect();
        results[index] = guarded(xml, results_of(id, xml, &children));
        if let Some((position, cause)) = first_unreachable(id, xml, &children) {
            let place = &plan.elements[planned.children[position] as usize].xml;
            let child = place.get();
            let message =
                format!("`{}` can never run", child.node_id().map_or(&*child.tag, |(id, _)| id));
            report.add(
                Diagnostic::warning(
                    "unreachable-node",
                    place.source(),
                    child.span.clone(),
                    message,
                )
                .help(cause),
            );
        }
    }
}

fn guarded(xml: &Element, own: Results) -> Results {
    let has = |guard| xml.attribute(guard).is_some();
    Results {
        success: own.success || has("_successIf"),
        failure: own.failure || has("_failureIf"),
        skipped: own.skipped || has("_skipIf") || has("_while"),
    }
}

fn rounds(xml: &Element) -> Option<i32> {
    xml.value("num_cycles").or(xml.value("num_attempts"))?.trim().parse().ok()
}

fn is_sequence(id: &str) -> bool {
    matches!(
        id,
        "Sequence" | "ReactiveSequence" | "AsyncSequence" | "SequenceWithMemory" | "SequenceStar"
    )
}

fn is_fallback(id: &str) -> bool {
    matches!(id, "Fallback" | "ReactiveFallback" | "AsyncFallback")
}

fn results_of(id: &str, xml: &Element, children: &[Results]) -> Results {
    let any = |test: fn(&Results) -> bool| children.iter().any(test);
    let all = |test: fn(&Results) -> bool| children.iter().all(test);
    let skipped = all(|child| child.skipped);
    match (id, children) {
        ("AlwaysSuccess" | "Script" | "Sleep" | "UnsetBlackboard", _) => SUCCEEDS,
        ("AlwaysFailure", _) => Results { success: false, ..FINISHES },
        (_, []) => FINISHES,
        ("Inverter", &[child]) => {
            Results { success: child.failure, failure: child.success, ..child }
        }
        ("ForceSuccess", &[child]) => {
            Results { success: child.success || child.failure, failure: false, ..child }
        }
        ("ForceFailure", &[child]) => {
            Results { success: false, failure: child.success || child.failure, ..child }
        }
        ("KeepRunningUntilFailure", &[child]) => {
            Results { success: false, skipped: false, ..child }
        }
        ("Repeat", &[child]) if rounds(xml) == Some(-1) => Results { success: false, ..child },
        ("RetryUntilSuccessful", &[child]) if rounds(xml) == Some(-1) => {
            Results { failure: false, ..child }
        }
        _ if is_sequence(id) => Results {
            success: all(|child| child.success || child.skipped),
            failure: any(|child| child.failure),
            skipped,
        },
        _ if is_fallback(id) => Results {
            success: any(|child| child.success),
            failure: all(|child| child.failure || child.skipped),
            skipped,
        },
        _ => ANY,
    }
}

/// The position of a child that is never ticked, and why.
fn first_unreachable(id: &str, xml: &Element, children: &[Results]) -> Option<(usize, String)> {
    let after = |blocks: fn(&Results) -> bool, cause: &str| {
        Some((children.iter().position(blocks)? + 1, cause.to_owned()))
    };
    let found = match (id, children.first()?) {
        _ if is_sequence(id) => {
            after(|child| !child.success && !child.skipped, "the node before it never succeeds")
        }
        _ if is_fallback(id) => {
            after(|child| !child.failure && !child.skipped, "the node before it never fails")
        }
        ("IfThenElse" | "WhileDoElse", Results { success: false, .. }) => {
            Some((1, "the condition never succeeds".into()))
        }
        ("IfThenElse" | "WhileDoElse", Results { failure: false, .. }) => {
            Some((2, "the condition never fails".into()))
        }
        ("Repeat" | "RetryUntilSuccessful", _) if rounds(xml) == Some(0) => {
            Some((0, "its parent runs no rounds".into()))
        }
        _ if id.starts_with("Switch") => {
            let cases: Vec<_> =
                (1..children.len().min(7)).map(|case| xml.value(&format!("case_{case}"))).collect();
            let repeated = (1..cases.len())
                .find(|case| cases[*case].is_some() && cases[..*case].contains(&cases[*case]));
            repeated.map(|case| (case, "an earlier case has the same value".into()))
        }
        _ => None,
    };
    found.filter(|(position, _)| *position < children.len())
}
