//! Where version 3 differs, and how a file's dialect is decided.

use tickwood::Dialect;
use tickwood::prelude::*;

use crate::harness::{Calls, Run, file, file_with_subtree, findings, registry, v3, v4};

#[test]
fn all_instant_rounds_run_in_one_tick() {
    v3(r#"<Repeat num_cycles="3"><Do name="a"/></Repeat>"#).ticks(["SUCCESS: a a a"]);
    v3(r#"<RetryUntilSuccessful num_attempts="2"><Do name="a" gives="F"/></RetryUntilSuccessful>"#)
        .ticks(["FAILURE: a a"]);
}

#[test]
fn an_endless_loop_over_an_instant_child_returns() {
    v3(r#"<Repeat num_cycles="-1"><AlwaysSuccess/></Repeat>"#).ticks(["RUNNING", "RUNNING"]);
}

#[test]
fn sequence_star_keeps_its_place_after_a_failure_but_not_after_a_halt() {
    v3(r#"<SequenceStar><Do name="a"/><Do name="b" gives="F"/></SequenceStar>"#)
        .ticks(["FAILURE: a b", "FAILURE: b"])
        .halts("")
        .ticks(["FAILURE: a b"]);
}

#[test]
fn parallel_counts_afresh_on_each_tick() {
    let children = r#"<Do name="a" gives="RS"/><Do name="b" gives="R"/><Do name="c"/>"#;
    v3(&format!(r#"<Parallel success_threshold="2">{children}</Parallel>"#))
        .ticks(["RUNNING: a b c", "SUCCESS: ..a ..b !b"]);
    v4(&format!(r#"<Parallel success_count="2">{children}</Parallel>"#))
        .ticks(["RUNNING: a b c", "SUCCESS: ..a !b"]);
}

#[test]
fn a_switch_matches_equal_text_only() {
    v3(r#"<Switch2 variable="1.0" case_1="1" case_2="1.0"><Do name="a"/><Do name="b"/><Do/></Switch2>"#)
        .ticks(["SUCCESS: b"]);
}

#[test]
fn a_blackboard_check_ticks_its_child_while_two_values_are_equal() {
    for (kind, wanted, same, other) in [
        ("Int", "1", "1", "2"),
        ("Double", "0.5", "0.50", "0.6"),
        ("Bool", "true", "1", "0"),
        ("String", "*", "*", "a"),
    ] {
        v3(&format!(
            r#"<BlackboardCheck{kind} value_A="{{x}}" value_B="{wanted}" return_on_mismatch="SUCCESS">
                 <Do name="a" gives="R"/>
               </BlackboardCheck{kind}>"#
        ))
        .ticks(["SUCCESS"])
        .set("x", same)
        .ticks(["RUNNING: a"])
        .set("x", other)
        .ticks(["SUCCESS: !a"]);
    }
}

#[test]
fn a_halted_timeout_forgets_its_deadline() {
    v3(r#"<Timeout msec="150"><Do name="a" gives="R"/></Timeout>"#)
        .ticks(["RUNNING: a"])
        .halts("!a")
        .ticks(["RUNNING: a", "RUNNING: ..a", "FAILURE: !a"]);
}

#[test]
fn set_blackboard_from_an_unset_entry_keeps_the_target() {
    v3(r#"<SetBlackboard output_key="a" value="${b}"/>"#)
        .set("a", 1)
        .ticks(["FAILURE"])
        .holds("a", 1);
}

#[test]
fn a_bad_literal_fails_only_when_it_is_read() {
    v3(r#"<Delay delay_msec="soon"><Do/></Delay>"#).fails_with("\"soon\" is no milliseconds");
}

fn subtree_shows(element: &str) -> Run {
    let mut run = Run::load(&file_with_subtree(3, element, r#"<Do name="see" shows="{a}"/>"#));
    run.set("a", "the parent's a").set("b", "the parent's b");
    run
}

#[test]
fn a_subtree_remaps_with_or_without_braces() {
    subtree_shows(r#"<SubTree ID="Sub" a="b"/>"#).ticks(["SUCCESS: see(the parent's b)"]);
    subtree_shows(r#"<SubTree ID="Sub" a="{b}"/>"#).ticks(["SUCCESS: see(the parent's b)"]);
    subtree_shows(r#"<Sub a="b"/>"#).ticks(["SUCCESS: see(the parent's b)"]);
    subtree_shows(r#"<SubTree ID="Sub" a="b" __shared_blackboard="true"/>"#)
        .ticks(["SUCCESS: see(the parent's a)"]);
}

#[test]
fn a_subtree_plus_literal_never_overwrites_the_parent_s_entry() {
    subtree_shows(r#"<SubTreePlus ID="Sub" __autoremap="true" a="b"/>"#)
        .ticks(["SUCCESS: see(b)"])
        .holds("a", "the parent's a");
    subtree_shows(r#"<SubTreePlus ID="Sub" __autoremap="true"/>"#)
        .ticks(["SUCCESS: see(the parent's a)"]);
}

#[test]
fn what_version_3_insists_on_may_be_left_out() {
    v3(r#"<Parallel><Do name="a"/><Do name="b"/></Parallel>"#).ticks(["SUCCESS: a b"]);
    v3(r#"<WhileDoElse><Is name="a" gives="F"/><Do/></WhileDoElse>"#).ticks(["FAILURE: a"]);
}

#[test]
fn the_other_version_s_names_work_with_a_warning() {
    let old = r#"<SequenceStar><Parallel success_threshold="1"><Do name="a"/><Do/></Parallel></SequenceStar>"#;
    v4(old).ticks(["SUCCESS: a"]);
    assert_eq!(findings(&file(4, old)), ["other-dialect"; 2]);
    let new = r#"<Sleep msec="0" _skipIf="true"/>"#;
    v3(new).ticks(["SKIPPED"]);
    assert_eq!(findings(&file(3, new)), ["other-dialect"; 2]);
}

/// The dialect that a file with this root and this node is run in, told by whether `Repeat` yields.
fn dialect_of(root: &str, node: &str, setting: Option<Dialect>) -> Dialect {
    let xml = format!(
        r#"<root {root}><BehaviorTree><Repeat num_cycles="2">{node}</Repeat></BehaviorTree></root>"#
    );
    let registry = registry(&Calls::default());
    let loader = setting.into_iter().fold(registry.loader(), tickwood::Loader::dialect);
    match loader.load_str(&xml).unwrap().tick(Duration::ZERO).unwrap() {
        Status::Running => Dialect::V4,
        _ => Dialect::V3,
    }
}

#[test]
fn the_attribute_decides_then_the_setting_then_the_signs() {
    use Dialect::{V3, V4};
    assert_eq!(dialect_of(r#"BTCPP_format="4""#, "<Do/>", Some(V3)), V4);
    assert_eq!(dialect_of("", r#"<Do shows="${a}"/>"#, Some(V4)), V4);
    assert_eq!(dialect_of("", r#"<Do shows="${a}"/>"#, None), V3);
    assert_eq!(dialect_of("", "<Do/>", None), V3);
    for sign in [
        r#"<Sleep msec="0"/>"#,
        r#"<Do _post="a := 1"/>"#,
        r#"<Do shows="{=}"/>"#,
        "<Parallel><Do/></Parallel>",
    ] {
        assert_eq!(dialect_of("", sign, None), V4, "{sign}");
    }
}

#[test]
fn a_node_of_the_user_s_own_is_no_sign() {
    let xml =
        r#"<root><BehaviorTree><Repeat num_cycles="2"><Sleep/></Repeat></BehaviorTree></root>"#;
    Run::with(xml, |registry| Ok(registry.action_fn("Sleep", |(), _| Ok(true))?))
        .ticks(["SUCCESS"]);
}
