//! `Sleep`, `Delay` and `Timeout`. Ticks are 100 ms apart.

use tickwood::prelude::*;

use crate::harness::v4;

#[test]
fn sleep_runs_until_its_time_has_passed() {
    v4(r#"<Sleep msec="150"/>"#).ticks(["RUNNING", "RUNNING", "SUCCESS"]);
    v4(r#"<Sleep msec="0"/>"#).ticks(["SUCCESS"]);
}

#[test]
fn a_deadline_that_falls_on_a_tick_has_come() {
    v4(r#"<Sleep msec="100"/>"#).ticks(["RUNNING", "SUCCESS"]);
    v4(r#"<Timeout msec="100"><Do name="a" gives="RS"/></Timeout>"#)
        .ticks(["RUNNING: a", "FAILURE: !a"]);
    v4(r#"<Delay delay_msec="0"><Do name="a"/></Delay>"#).ticks(["SUCCESS: a"]);
}

#[test]
fn an_integer_entry_serves_as_milliseconds() {
    v4(r#"<Sequence><Script code="wait := 50"/><Sleep msec="{wait}"/></Sequence>"#)
        .ticks(["RUNNING", "SUCCESS"]);
}

#[test]
fn delay_waits_anew_each_time() {
    v4(r#"<Delay delay_msec="150"><Do name="a" gives="RS"/></Delay>"#)
        .ticks(["RUNNING", "RUNNING", "RUNNING: a", "SUCCESS: ..a", "RUNNING", "RUNNING"])
        .halts("")
        .ticks(["RUNNING", "RUNNING", "RUNNING: a"]);
}

#[test]
fn a_timeout_halts_its_child_at_the_deadline_with_no_tick() {
    let mut run = v4(r#"<Timeout msec="50"><Do name="a" gives="R"/></Timeout>"#);
    run.ticks(["RUNNING: a"]);
    assert_eq!(run.tree.next_timer(), Some(Duration::from_millis(50)));
    run.tree.advance(Duration::from_millis(50)).unwrap();
    assert_eq!(run.calls.take(), ["!a"]);
    assert!(run.tree.take_wake_up());
    run.ticks(["FAILURE"]);
}

#[test]
fn a_timeout_ends_with_its_child_and_zero_is_no_limit() {
    let mut run = v4(r#"<Timeout msec="500"><Do name="a" gives="RS"/></Timeout>"#);
    run.ticks(["RUNNING: a", "SUCCESS: ..a"]);
    assert_eq!(run.tree.next_timer(), None);
    v4(r#"<Timeout msec="0"><Do name="a" gives="R"/></Timeout>"#).ticks([
        "RUNNING: a",
        "RUNNING: ..a",
        "RUNNING: ..a",
    ]);
}

#[test]
fn timers_fire_earliest_first() {
    v4(r#"<ParallelAll>
            <Timeout msec="70"><Do name="late" gives="R"/></Timeout>
            <Timeout msec="30"><Do name="early" gives="R"/></Timeout>
          </ParallelAll>"#)
    .ticks(["RUNNING: late early", "FAILURE: !early !late"]);
}

#[test]
fn a_skipped_timeout_or_delay_starts_over() {
    v4(r#"<Timeout msec="150"><Do name="a" gives="R" _skipIf="skip"/></Timeout>"#)
        .set("skip", true)
        .ticks(["SKIPPED", "SKIPPED"])
        .set("skip", false)
        .ticks(["RUNNING: a", "RUNNING: ..a", "FAILURE: !a"]);
    v4(r#"<Delay delay_msec="50"><Do _skipIf="true"/></Delay>"#)
        .ticks(["RUNNING", "SKIPPED", "RUNNING"]);
}

#[test]
fn the_longest_wait_does_not_overflow() {
    let mut run = v4(
        r#"<Timeout msec="18446744073709551615"><Sleep msec="18446744073709551615"/></Timeout>"#,
    );
    assert_eq!(run.tree.tick(Duration::MAX - Duration::from_secs(1)).unwrap(), Status::Running);
}
