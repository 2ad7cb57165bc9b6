//! The results of tests as JUnit XML.

use std::time::Duration;

use super::test_run::{TestOutcome, Verdict};
use crate::xml::Element;

pub(super) fn junit(outcomes: &[TestOutcome]) -> String {
    let seconds = |time: Duration| format!("{:.3}", time.as_secs_f64());
    let case = |outcome: &TestOutcome| {
        let account = |tag| Element { text: outcome.account.clone(), ..Element::new(tag) };
        let children = match &outcome.verdict {
            Verdict::Passed if outcome.account.is_empty() => vec![],
            Verdict::Passed => vec![account("system-out")],
            Verdict::Failed(first) => vec![account("failure").with("message", first)],
            Verdict::Unfinished => {
                vec![account("failure").with("message", "the exploration ran out of time")]
            }
            Verdict::Broken => {
                vec![
                    account("error")
                        .with("message", outcome.account.lines().next().unwrap_or_default()),
                ]
            }
        };
        let case =
            Element::new("testcase").with("name", &outcome.file).with("classname", "tickwood");
        Element { children, ..case.with("time", seconds(outcome.took)) }
    };
    let count = |test: fn(&Verdict) -> bool| {
        outcomes.iter().filter(|outcome| test(&outcome.verdict)).count().to_string()
    };
    let totals = |tag| {
        Element::new(tag)
            .with("name", "tickwood")
            .with("tests", outcomes.len().to_string())
            .with(
                "failures",
                count(|verdict| matches!(verdict, Verdict::Failed(_) | Verdict::Unfinished)),
            )
            .with("errors", count(|verdict| matches!(verdict, Verdict::Broken)))
            .with("time", seconds(outcomes.iter().map(|outcome| outcome.took).sum()))
    };
    let suite = Element { children: outcomes.iter().map(case).collect(), ..totals("testsuite") };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}",
        Element { children: vec![suite], ..totals("testsuites") }.to_xml()
    )
}
