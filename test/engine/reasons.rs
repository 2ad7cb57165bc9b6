//! A false condition says why, with the values that it read.

use tickwood::prelude::*;
use tickwood::{Observer, Transition};

use crate::harness::{file, file_with_subtree};

#[derive(Default)]
struct Reasons(Vec<String>);

impl Observer for Reasons {
    fn on_transition(&mut self, transition: &Transition) {
        self.0.extend(transition.reason.map(String::from));
    }
}

fn reasons_in(xml: &str, ticks: u64) -> Vec<String> {
    let mut tree = Registry::new().load_str(xml).unwrap();
    tree.observe(Reasons::default());
    for tick in 0..ticks {
        tree.tick(Duration::from_secs(tick)).unwrap();
    }
    tree.observer::<Reasons>().unwrap().0.clone()
}

/// Those of one tick of `node`, after a script.
fn reasons(setup: &str, node: &str) -> Vec<String> {
    reasons_in(&file(4, &format!(r#"<Sequence><Script code="{setup}"/>{node}</Sequence>"#)), 1)
}

fn condition(setup: &str, code: &str) -> String {
    reasons(setup, &format!(r#"<ScriptCondition code="{code}"/>"#)).concat()
}

#[test]
fn each_kind_of_condition_gives_its_text_and_its_values() {
    let (low, false_one) =
        ("charge := 0.125; test := 'charge > 0.2'", ["charge > 0.2 is false: charge = 0.125"]);
    assert_eq!(reasons(low, r#"<ScriptCondition code="charge > 0.2"/>"#), false_one);
    assert_eq!(reasons(low, r#"<ScriptCondition code="{test}"/>"#), false_one);
    assert_eq!(
        reasons(low, r#"<Precondition if="charge > 0.2"><AlwaysSuccess/></Precondition>"#),
        false_one
    );
    assert_eq!(
        reasons(low, r#"<AlwaysSuccess _failureIf="charge < 0.2" _onFailure="charge = 1"/>"#),
        ["_failureIf charge < 0.2 is true: charge = 0.125"]
    );
    let check =
        r#"<BlackboardCheckInt value_A="1" value_B="2"><AlwaysSuccess/></BlackboardCheckInt>"#;
    assert_eq!(
        reasons_in(&file(3, check), 1),
        ["value_A == value_B is false: value_A = 1, value_B = 2"]
    );
}

#[test]
fn a_condition_that_fails_no_node_gives_none() {
    for node in [
        r#"<Precondition if="n > 1" else="SUCCESS"><AlwaysFailure/></Precondition>"#,
        r#"<AlwaysFailure _failureIf="n > 1"/>"#,
        r#"<AlwaysFailure _skipIf="n == 1"/>"#,
    ] {
        assert_eq!(reasons("n := 1", node), [""; 0], "{node}");
    }
}

#[test]
fn parts_and_calls_are_shown_once_and_lists_not_at_all() {
    let setup = "pose.x := -3; stops := [4, 5]; i := 1; mode := 'dock'; ready := true";
    for (code, values) in [
        ("abs(pose.x) < 1 || pose.x > 0", ": abs(pose.x) = 3.0, pose.x = -3.0"),
        ("stops[i] < len(stops)", ": stops[i] = 5, i = 1, len(stops) = 2"),
        ("mode != 'dock' || !ready", ": mode = 'dock', ready = true"),
        ("has(goal) ? goal.x > 0 : 0", ": has(goal) = false"),
        ("1 > 2", ""),
    ] {
        assert_eq!(condition(setup, code), format!("{code} is false{values}"));
    }
}

#[test]
fn a_term_that_the_last_run_skipped_is_not_shown_with_an_older_value() {
    let tree = r#"<Sequence><Script code="n := has(n) ? n + 1 : 0"/><ScriptCondition code="n < 1 ? abs(n) < 5 : 0"/></Sequence>"#;
    assert_eq!(reasons_in(&file(4, tree), 2), ["n < 1 ? abs(n) < 5 : 0 is false: n = 1"]);
}

#[test]
fn a_subtree_shows_its_own_name_for_a_remapped_entry() {
    let main = r#"<Sequence><Script code="battery.level := 0.5"/><SubTree ID="Sub" charge="{battery.level}"/></Sequence>"#;
    let xml = file_with_subtree(4, main, r#"<ScriptCondition code="charge > 0.9"/>"#);
    assert_eq!(reasons_in(&xml, 1), ["charge > 0.9 is false: charge = 0.5"]);
}

#[test]
fn a_reason_is_one_line_of_bounded_length() {
    assert_eq!(condition("a := 1", "\n  a > 1 ||\n  a < 1\n"), "a > 1 || a < 1 is false: a = 1");
    let reason = condition(
        &format!("text := '{}'", "é".repeat(500)),
        &format!("text == '{}'", "ü".repeat(500)),
    );
    assert!(
        reason.len() < 400 && reason.contains("ü… is false: text = 'é") && reason.ends_with("é…'"),
        "{reason}"
    );
}
