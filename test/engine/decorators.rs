//! Decorators that change a result, repeat their child or hold it back.

use tickwood::prelude::*;

use crate::harness::v4;

#[test]
fn the_constant_leaves_give_their_names() {
    v4("<AlwaysSuccess/>").ticks(["SUCCESS"]);
    v4("<AlwaysFailure/>").ticks(["FAILURE"]);
}

#[test]
fn each_mapping_changes_what_it_should() {
    for (id, success, failure, skipped) in [
        ("Inverter", "FAILURE", "SUCCESS", "SKIPPED"),
        ("ForceSuccess", "SUCCESS", "SUCCESS", "SKIPPED"),
        ("ForceFailure", "FAILURE", "FAILURE", "SKIPPED"),
        ("KeepRunningUntilFailure", "RUNNING", "FAILURE", "RUNNING"),
    ] {
        v4(&format!(r#"<{id}><Do name="a" gives="RSF" _skipIf="skip"/></{id}>"#))
            .set("skip", false)
            .ticks(["RUNNING: a", &format!("{success}: ..a"), &format!("{failure}: a")])
            .set("skip", true)
            .ticks([skipped]);
    }
}

#[test]
fn repeat_yields_between_instant_rounds() {
    v4(r#"<Repeat num_cycles="3"><Do name="a"/></Repeat>"#).ticks([
        "RUNNING: a",
        "RUNNING: a",
        "SUCCESS: a",
        "RUNNING: a",
    ]);
}

#[test]
fn repeat_goes_straight_on_after_a_round_that_took_time() {
    v4(r#"<Repeat num_cycles="2"><Do name="a" gives="RS"/></Repeat>"#).ticks([
        "RUNNING: a",
        "RUNNING: ..a a",
        "SUCCESS: ..a",
    ]);
}

#[test]
fn a_failure_or_a_halt_zeroes_the_count() {
    v4(r#"<Repeat num_cycles="2"><Do name="a" gives="SFSSS"/></Repeat>"#)
        .ticks(["RUNNING: a", "FAILURE: a", "RUNNING: a"])
        .halts("")
        .ticks(["RUNNING: a", "SUCCESS: a"]);
}

#[test]
fn no_rounds_end_at_once() {
    v4(r#"<Repeat num_cycles="0"><Do/></Repeat>"#).ticks(["SUCCESS"]);
    v4(r#"<RetryUntilSuccessful num_attempts="0"><Do/></RetryUntilSuccessful>"#).ticks(["FAILURE"]);
}

#[test]
fn retry_mirrors_repeat_under_both_spellings() {
    for id in ["RetryUntilSuccessful", "RetryUntilSuccesful"] {
        v4(&format!(r#"<{id} num_attempts="2"><Do name="a" gives="FFFS"/></{id}>"#)).ticks([
            "RUNNING: a",
            "FAILURE: a",
            "RUNNING: a",
            "SUCCESS: a",
        ]);
    }
}

#[test]
fn an_endless_repeat_still_gives_the_host_its_turn() {
    let mut run = v4(r#"<Repeat num_cycles="-1"><Do/></Repeat>"#);
    assert_eq!(run.tree.tick_through_yields(Duration::ZERO).unwrap(), Status::Running);
    assert_eq!(run.calls.take().len(), 101);
}

#[test]
fn a_child_left_by_a_lowered_count_is_halted_with_the_tree() {
    v4(r#"<Repeat num_cycles="{n}"><Do name="a" gives="R"/></Repeat>"#)
        .set("n", 1)
        .ticks(["RUNNING: a"])
        .set("n", 0)
        .ticks(["SUCCESS"])
        .halts("!a");
}

#[test]
fn run_once_remembers_through_halts() {
    v4(r#"<RunOnce><Do name="a" gives="RF"/></RunOnce>"#)
        .ticks(["RUNNING: a", "FAILURE: ..a"])
        .halts("")
        .ticks(["SKIPPED"]);
    v4(r#"<RunOnce then_skip="false"><Do name="a" gives="F"/></RunOnce>"#)
        .ticks(["FAILURE: a", "FAILURE"]);
}

#[test]
fn a_precondition_is_not_looked_at_while_its_child_runs() {
    v4(r#"<Precondition if="open"><Do name="a" gives="RS"/></Precondition>"#)
        .set("open", true)
        .ticks(["RUNNING: a"])
        .set("open", false)
        .ticks(["SUCCESS: ..a", "FAILURE"]);
}

#[test]
fn a_false_precondition_gives_its_else() {
    for status in ["SUCCESS", "RUNNING", "SKIPPED"] {
        v4(&format!(r#"<Precondition if="false" else="{status}"><Do/></Precondition>"#))
            .ticks([status]);
    }
}

#[test]
fn a_precondition_is_looked_at_again_after_a_halt_or_a_skip() {
    v4(r#"<Precondition if="open"><Do name="a" gives="R"/></Precondition>"#)
        .set("open", true)
        .ticks(["RUNNING: a"])
        .halts("!a")
        .set("open", false)
        .ticks(["FAILURE"]);
    v4(r#"<Precondition if="open"><Do _skipIf="true"/></Precondition>"#)
        .set("open", true)
        .ticks(["SKIPPED"])
        .set("open", false)
        .ticks(["FAILURE"]);
}
