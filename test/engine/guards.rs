//! Pre- and postconditions.

use crate::harness::v4;

#[test]
fn preconditions_are_tried_in_a_fixed_order() {
    v4(r#"<Do name="a" _skipIf="n >= 1" _successIf="n >= 2" _failureIf="n >= 3"/>"#)
        .set("n", 0)
        .ticks(["SUCCESS: a"])
        .set("n", 1)
        .ticks(["SKIPPED"])
        .set("n", 2)
        .ticks(["SUCCESS"])
        .set("n", 3)
        .ticks(["FAILURE"]);
}

#[test]
fn only_while_is_looked_at_once_the_node_runs() {
    v4(r#"<Do name="a" gives="R" _failureIf="late" _while="allowed" _onHalted="stopped := true"/>"#)
        .set("late", false)
        .set("allowed", true)
        .ticks(["RUNNING: a"])
        .set("late", true)
        .ticks(["RUNNING: ..a"])
        .set("allowed", false)
        .ticks(["SKIPPED: !a"])
        .holds("stopped", true);
}

#[test]
fn postconditions_follow_any_result_even_a_precondition_s() {
    v4(r#"<Do name="a" gives="RSF" _successIf="done"
              _post="log += 'p'" _onSuccess="log += 's'" _onFailure="log += 'f'"/>"#)
    .set("log", "")
    .set("done", false)
    .ticks(["RUNNING: a", "SUCCESS: ..a", "FAILURE: a"])
    .set("done", true)
    .ticks(["SUCCESS"])
    .holds("log", "spfpsp");
}

#[test]
fn a_halt_runs_on_halted_once_inner_first_and_only_for_what_runs() {
    v4(r#"<Sequence _onHalted="log += 'outer '" _post="log += 'post '">
            <Do name="a" _onHalted="log += 'finished '"/>
            <Do name="b" gives="R" _onHalted="log += 'inner '"/>
            <Do name="c" _onHalted="log += 'unstarted '"/>
          </Sequence>"#)
    .set("log", "")
    .ticks(["RUNNING: a b"])
    .halts("!b")
    .halts("")
    .holds("log", "inner outer ");
}

#[test]
fn a_skipped_parent_does_not_count_as_running() {
    v4(r#"<Sequence _failureIf="stop" _onHalted="halted := true"><Do _skipIf="true"/></Sequence>"#)
        .set("stop", false)
        .ticks(["SKIPPED"])
        .set("stop", true)
        .ticks(["FAILURE"])
        .halts("")
        .lacks("halted");
}

#[test]
fn an_empty_condition_is_no_condition() {
    v4(r#"<Do name="a" _skipIf="" _while=" " _description="ignored"/>"#).ticks(["SUCCESS: a"]);
}
