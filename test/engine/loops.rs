//! The `Loop` nodes and `ForEach`.

use crate::harness::{Run, v4};

#[test]
fn a_loop_takes_one_item_a_tick() {
    for (id, queue, first, second) in [
        ("LoopInt", "1;2", "1", "2"),
        ("LoopDouble", "0.5;1.5;", "0.5", "1.5"),
        ("LoopBool", "true;0", "true", "false"),
        ("LoopString", "dock;door", "dock", "door"),
    ] {
        v4(&format!(r#"<{id} queue="{queue}" value="{{v}}"><Do name="a" shows="{{v}}"/></{id}>"#))
            .ticks([&format!("RUNNING: a({first})"), &format!("RUNNING: a({second})"), "SUCCESS"]);
    }
}

#[test]
fn a_loop_works_on_a_copy_and_stops_at_a_failure() {
    v4(r#"<LoopInt queue="{q}" value="{v}"><Do name="a" gives="RSF" shows="{v}"/></LoopInt>"#)
        .set("q", vec![1, 2, 3])
        .ticks(["RUNNING: a(1)"])
        .set("q", vec![7])
        .ticks(["RUNNING: ..a(1)", "FAILURE: a(2)", "RUNNING: a(7)"]);
}

#[test]
fn a_loop_reads_text_as_a_queue_and_ends_with_if_empty() {
    v4(r#"<LoopInt queue="{q}" value="{v}" if_empty="FAILURE"><Do name="a" shows="{v}"/></LoopInt>"#)
        .set("q", "4")
        .ticks(["RUNNING: a(4)", "FAILURE"]);
}

#[test]
fn a_skipped_loop_starts_over() {
    v4(r#"<LoopInt queue="1" value="{v}" if_empty="SKIPPED"><Do name="a" shows="{v}"/></LoopInt>"#)
        .ticks(["RUNNING: a(1)", "SKIPPED", "RUNNING: a(1)"]);
}

#[test]
fn an_item_of_the_wrong_type_is_an_error() {
    v4(r#"<LoopInt queue="{q}"><Do/></LoopInt>"#)
        .set("q", vec!["one"])
        .fails_with("\"one\" is no int");
}

fn for_each(ports: &str, gives: &str) -> Run {
    v4(&format!(
        r#"<ForEach {ports} item="{{item}}" index="{{i}}"><Do name="a" gives="{gives}" shows="{{item}}"/></ForEach>"#
    ))
}

#[test]
fn for_each_runs_as_a_sequence_would() {
    for_each(r#"items="1;door;2.5""#, "SRS")
        .ticks(["RUNNING: a(1) a(door)", "SUCCESS: ..a(door) a(2.5)"])
        .holds("i", 2);
    for_each(r#"items="1;2;3""#, "SF").ticks(["FAILURE: a(1) a(2)", "FAILURE: a(1) a(2)"]);
    for_each(r#"items="""#, "F").ticks(["SUCCESS"]);
}

#[test]
fn for_each_takes_a_list_of_structs() {
    v4(r#"<ForEach items='json:[{"x": 1}, {"x": 2}]' item="{stop}"><Do name="a" shows="{stop.x}"/></ForEach>"#)
        .ticks(["SUCCESS: a(1) a(2)"]);
}

#[test]
fn with_resume_it_keeps_its_place_until_the_list_changes() {
    for_each(r#"items="{stops}" resume="true""#, "SRFR")
        .set("stops", vec![1, 2])
        .ticks(["RUNNING: a(1) a(2)"])
        .halts("!a")
        .ticks(["FAILURE: a(2)", "RUNNING: a(2)"])
        .halts("!a")
        .set("stops", vec![8, 9])
        .ticks(["RUNNING: a(8) a(9)"]);
}

#[test]
fn for_each_fails_with_no_list_and_is_skipped_if_every_round_is() {
    for_each(r#"items="{stops}""#, "S").ticks(["FAILURE"]);
    v4(r#"<ForEach items="1;2"><Do _skipIf="true"/></ForEach>"#).ticks(["SKIPPED"]);
}
