//! `RecoveryNode`, `PipelineSequence` and `RoundRobin`.

use serde_json::json;

use crate::harness::{Workspace, errors, mocks, run, set};

const RECOVERY: &str = r#"<RecoveryNode number_of_retries="2"><A/><B/></RecoveryNode>"#;
const PIPELINE: &str = "<PipelineSequence><A/><B/><C/></PipelineSequence>";
const ROUND_ROBIN: &str = "<RoundRobin><A/><B/><C/></RoundRobin>";

#[track_caller]
fn tells(tree: &str, script: &str, story: &[&str]) {
    assert_eq!(run(tree, json!({"ticks": story.len(), "mocks": mocks(script)})).story(), story);
}

#[track_caller]
fn tells_with_a_halt_before_the_last_tick(tree: &str, script: &str, story: &[&str]) {
    let events = [json!({"before_tick": story.len(), "halt": true})];
    assert_eq!(
        run(tree, json!({"ticks": story.len(), "mocks": mocks(script), "events": events})).story(),
        story
    );
}

#[test]
fn a_recovery_node_runs_while_either_child_does() {
    tells(RECOVERY, "A=RF B=R", &["A=R > R", "A=F B=R > R", "B=R > R"]);
}

#[test]
fn a_recovery_node_retries_in_the_same_tick_and_a_success_gives_the_retries_back() {
    tells(RECOVERY, "A=FFS B=S", &["A=F B=S A=F B=S A=S > S"; 2]);
}

#[test]
fn a_recovery_node_fails_after_one_attempt_more_than_its_retries() {
    tells(RECOVERY, "A=F B=S", &["A=F B=S A=F B=S A=F > F"; 2]);
    tells("<RecoveryNode><A/><B/></RecoveryNode>", "A=F B=S", &["A=F B=S A=F > F"]);
}

#[test]
fn a_skipped_task_ends_a_recovery_node() {
    tells(RECOVERY, "A=FKFFF B=S", &["A=F B=S A=K > K", "A=F B=S A=F B=S A=F > F"]);
}

#[test]
fn a_failed_recovery_ends_a_recovery_node() {
    tells(RECOVERY, "A=F B=SFSS", &["A=F B=S A=F B=F > F", "A=F B=S A=F B=S A=F > F"]);
}

#[test]
fn a_skipped_recovery_fails_and_keeps_the_count() {
    tells(RECOVERY, "A=F B=SKS", &["A=F B=S A=F B=K > F", "A=F B=S A=F > F"]);
}

#[test]
fn a_halt_rewinds_a_recovery_node() {
    let story = ["A=F B=S A=F B=R > R", "B=halt A=F B=S A=F B=S A=F > F"];
    tells_with_a_halt_before_the_last_tick(RECOVERY, "A=F B=SRSS", &story);
}

#[test]
fn a_recovery_node_reads_its_limit_on_each_tick() {
    let tree = r#"<RecoveryNode number_of_retries="{n}"><A/><B/></RecoveryNode>"#;
    let scenario =
        json!({"blackboard": {"n": 5}, "mocks": mocks("A=RF B=S"), "events": [set(100, "n", 0)]});
    assert_eq!(run(tree, scenario).story(), ["A=R > R", "A=F > F"]);
}

#[test]
fn a_recovery_node_needs_two_children() {
    assert_eq!(errors("<RecoveryNode><AlwaysSuccess/></RecoveryNode>").len(), 1);
    assert_eq!(
        errors("<RecoveryNode><AlwaysSuccess/><AlwaysSuccess/><AlwaysSuccess/></RecoveryNode>")
            .len(),
        1
    );
}

#[test]
fn a_pipeline_passes_successes_and_skips_without_resetting_them() {
    tells(PIPELINE, "A=S B=K C=R", &["A=S B=K C=R > R", "B=K C=R > R"]);
}

#[test]
fn a_pipeline_waits_for_its_furthest_child_and_passes_those_before() {
    tells(
        PIPELINE,
        "A=RKRR B=RRK C=R",
        &["A=R > R", "A=K B=R > R", "A=R B=R > R", "A=R B=K C=R > R"],
    );
}

#[test]
fn a_failure_halts_and_rewinds_a_pipeline() {
    tells(PIPELINE, "A=KFR B=R C=S", &["A=K B=R > R", "A=F B=halt > F", "A=R > R"]);
}

#[test]
fn a_pipeline_that_succeeds_halts_what_still_runs_and_rewinds() {
    tells(PIPELINE, "A=KRR B=RS C=S", &["A=K B=R > R", "A=R B=S C=S A=halt > S", "A=R > R"]);
}

#[test]
fn a_pipeline_is_skipped_only_if_all_its_children_are() {
    tells(PIPELINE, "A=K B=KS C=K", &["A=K B=K C=K > K", "A=K B=S C=K > S"]);
}

#[test]
fn a_halt_rewinds_a_pipeline() {
    tells_with_a_halt_before_the_last_tick(
        PIPELINE,
        "A=SR B=R C=S",
        &["A=S B=R > R", "B=halt A=R > R"],
    );
}

#[test]
fn a_round_robin_stays_with_a_running_child_and_starts_after_the_last_success() {
    tells(ROUND_ROBIN, "A=RS B=S C=S", &["A=R > R", "A=S > S", "B=S > S", "C=S > S", "A=R > R"]);
}

#[test]
fn a_round_robin_passes_failures_and_skips_and_a_success_forgets_them() {
    tells(ROUND_ROBIN, "A=F B=KF C=S", &["A=F B=K C=S > S", "A=F B=F C=S > S"]);
}

#[test]
fn a_round_robin_fails_and_rewinds_once_every_child_has_failed() {
    tells(ROUND_ROBIN, "A=SFS B=F C=RK", &["A=S > S", "B=F C=R > R", "C=K A=F > F", "A=S > S"]);
}

#[test]
fn a_round_robin_is_skipped_if_all_its_children_are() {
    tells(ROUND_ROBIN, "A=K B=K C=K", &["A=K B=K C=K > K"]);
}

#[test]
fn a_halt_rewinds_a_round_robin_whether_it_runs_or_not() {
    tells_with_a_halt_before_the_last_tick(
        ROUND_ROBIN,
        "A=F B=RF C=S",
        &["A=F B=R > R", "B=halt A=F B=F C=S > S"],
    );
    tells_with_a_halt_before_the_last_tick(ROUND_ROBIN, "A=S B=S C=S", &["A=S > S", "A=S > S"]);
}

#[test]
fn only_the_mock_of_an_action_can_be_skipped() {
    let workspace = Workspace::with_tree("<A/>");
    workspace.write("scenario.yaml", "mocks: {A: {kind: condition, returns: [SKIPPED]}}");
    let output = workspace.output(&["simulate", "tree.xml", "--scenario", "scenario.yaml"]);
    assert!(str::from_utf8(&output.stderr).unwrap().contains("as an `action` SKIPPED"));
}
