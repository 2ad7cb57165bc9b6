//! The sequences, the fallbacks and `TryCatch`.

use tickwood::prelude::*;

use crate::harness::v4;

#[test]
fn a_sequence_keeps_its_place_while_a_child_runs() {
    v4(r#"<Sequence><Do name="a"/><Do name="b" gives="RS"/><Do name="c"/></Sequence>"#).ticks([
        "RUNNING: a b",
        "SUCCESS: ..b c",
        "RUNNING: a b",
    ]);
}

#[test]
fn a_sequence_starts_over_after_a_failure_or_a_halt() {
    v4(r#"<Sequence><Do name="a"/><Do name="b" gives="FRS"/></Sequence>"#)
        .ticks(["FAILURE: a b", "RUNNING: a b"])
        .halts("!b")
        .ticks(["SUCCESS: a b"]);
}

#[test]
fn a_fallback_stops_at_the_first_success() {
    v4(r#"<Fallback><Do name="a" gives="F"/><Do name="b" gives="RSF"/><Do name="c" gives="F"/></Fallback>"#)
        .ticks(["RUNNING: a b", "SUCCESS: ..b", "FAILURE: a b c"]);
}

#[test]
fn skipped_children_are_passed_over_and_only_all_of_them_skip_the_parent() {
    for (id, gives, result) in [
        ("Sequence", "S", "SUCCESS"),
        ("AsyncSequence", "S", "SUCCESS"),
        ("SequenceWithMemory", "S", "SUCCESS"),
        ("ReactiveSequence", "S", "SUCCESS"),
        ("Fallback", "F", "FAILURE"),
        ("AsyncFallback", "F", "FAILURE"),
        ("ReactiveFallback", "F", "FAILURE"),
    ] {
        v4(&format!(
            r#"<{id}><Do name="a" _skipIf="true"/><Do name="b" gives="{gives}" _skipIf="all"/></{id}>"#
        ))
        .set("all", false)
        .ticks([&format!("{result}: b")])
        .set("all", true)
        .ticks(["SKIPPED"]);
    }
}

#[test]
fn an_async_sequence_yields_only_after_an_instant_child() {
    v4(r#"<AsyncSequence><Do name="a"/><Do name="b" gives="RS"/><Do name="c"/></AsyncSequence>"#)
        .ticks(["RUNNING: a", "RUNNING: b", "SUCCESS: ..b c"]);
}

#[test]
fn an_async_fallback_yields_after_an_instant_failure() {
    v4(r#"<AsyncFallback><Do name="a" gives="F"/><Do name="b"/></AsyncFallback>"#)
        .ticks(["RUNNING: a", "SUCCESS: b"]);
}

#[test]
fn a_yield_lets_a_reactive_parent_look_and_costs_no_time() {
    let mut run = v4(r#"<ReactiveSequence>
                          <Is name="safe"/>
                          <AsyncSequence><Do name="a"/><Do name="b"/></AsyncSequence>
                        </ReactiveSequence>"#);
    assert_eq!(run.tree.tick_through_yields(Duration::ZERO).unwrap(), Status::Success);
    assert_eq!(run.calls.take(), ["safe", "a", "safe", "b"]);
}

#[test]
fn a_sequence_with_memory_keeps_its_place_after_a_failure_and_a_halt() {
    v4(r#"<SequenceWithMemory><Do name="a"/><Do name="b" gives="FRS"/></SequenceWithMemory>"#)
        .ticks(["RUNNING: a", "FAILURE: b", "RUNNING: b"])
        .halts("!b")
        .ticks(["SUCCESS: b", "RUNNING: a"]);
}

#[test]
fn a_reactive_sequence_halts_its_action_when_a_guard_fails() {
    v4(r#"<ReactiveSequence><Is name="safe" gives="SSF"/><Do name="drive" gives="R"/></ReactiveSequence>"#)
        .ticks(["RUNNING: safe drive", "RUNNING: safe ..drive", "FAILURE: safe !drive"]);
}

#[test]
fn a_reactive_parent_halts_the_old_branch_after_ticking_the_new_one() {
    v4(r#"<ReactiveFallback><Do name="dock" gives="FRS"/><Do name="patrol" gives="R"/></ReactiveFallback>"#)
        .ticks(["RUNNING: dock patrol", "RUNNING: dock !patrol", "SUCCESS: ..dock"]);
}

#[test]
fn two_async_sequences_may_share_a_reactive_parent() {
    v4(r#"<ReactiveSequence>
            <AsyncSequence><Do name="a"/></AsyncSequence>
            <AsyncSequence><Do name="b"/><Do name="c"/></AsyncSequence>
          </ReactiveSequence>"#)
    .ticks(["RUNNING: a b", "SUCCESS: a c"]);
}

#[test]
fn the_long_forms_work_under_a_reactive_sequence() {
    v4(r#"<Control ID="ReactiveSequence">
            <Condition ID="Is" name="a"/>
            <Decorator ID="Inverter"><Action ID="Do" name="b"/></Decorator>
          </Control>"#)
    .ticks(["FAILURE: a b"]);
}

#[test]
fn try_catch_runs_its_last_child_only_after_a_failure_and_still_fails() {
    v4(r#"<TryCatch><Do name="a"/><Do name="b" gives="SF"/><Do name="tidy" gives="RS"/></TryCatch>"#)
        .ticks(["SUCCESS: a b", "RUNNING: a b tidy", "FAILURE: ..tidy"]);
}

#[test]
fn catch_on_halt_gives_the_last_child_one_tick() {
    let tree = |catches| {
        v4(&format!(
            r#"<TryCatch catch_on_halt="{catches}"><Do name="a" gives="R"/><Do name="tidy" gives="R"/></TryCatch>"#
        ))
    };
    tree(true).ticks(["RUNNING: a"]).halts("!a tidy !tidy");
    tree(false).ticks(["RUNNING: a"]).halts("!a");
}

#[test]
fn a_skipped_try_catch_has_nothing_to_catch() {
    v4(r#"<TryCatch catch_on_halt="true"><Do name="a" _skipIf="true"/><Do name="tidy"/></TryCatch>"#)
        .ticks(["SKIPPED"])
        .halts("");
}
