//! `Parallel` and `ParallelAll`.

use crate::harness::{Run, v4};

/// The children are named `a`, `b` and so on.
fn parallel(id: &str, ports: &str, children: &[&str]) -> Run {
    let leaf = |(name, gives)| format!(r#"<Do name="{name}" gives="{gives}"/>"#);
    v4(&format!("<{id} {ports}>{}</{id}>", ('a'..).zip(children).map(leaf).collect::<String>()))
}

#[test]
fn by_default_all_must_succeed_and_a_finished_child_rests() {
    parallel("Parallel", "", &["S", "RRS"]).ticks(["RUNNING: a b", "RUNNING: ..b", "SUCCESS: ..b"]);
}

#[test]
fn by_default_one_failure_halts_the_rest() {
    parallel("Parallel", "", &["R", "RF", "R"]).ticks([
        "RUNNING: a b c",
        "FAILURE: ..a ..b !a !c",
        "RUNNING: a b c",
    ]);
}

#[test]
fn it_decides_after_each_child() {
    parallel("Parallel", r#"success_count="1""#, &["RS", "R"])
        .ticks(["RUNNING: a b", "SUCCESS: ..a !b"]);
}

#[test]
fn a_negative_count_is_taken_from_the_end() {
    parallel("Parallel", r#"success_count="-2" failure_count="-1""#, &["F", "S", "RS"])
        .ticks(["RUNNING: a b c", "SUCCESS: ..c"]);
}

#[test]
fn it_fails_once_enough_successes_are_out_of_reach() {
    parallel("Parallel", r#"success_count="2" failure_count="3""#, &["F", "F", "R"])
        .ticks(["FAILURE: a b"]);
}

#[test]
fn a_halt_forgets_the_tally() {
    parallel("Parallel", "", &["S", "R"])
        .ticks(["RUNNING: a b"])
        .halts("!b")
        .ticks(["RUNNING: a b"]);
}

#[test]
fn a_count_above_the_number_of_children_is_an_error() {
    parallel("Parallel", r#"success_count="{n}""#, &["S", "S"])
        .set("n", 3)
        .fails_with("a count of 3 cannot be reached with 2 children");
}

#[test]
fn skips_count_as_successes_only_for_a_negative_count() {
    let tree = |count| {
        v4(&format!(
            r#"<Parallel success_count="{count}"><Do _skipIf="1"/><Do _skipIf="1"/></Parallel>"#
        ))
    };
    tree(-1).ticks(["SUCCESS"]);
    tree(1).ticks(["SKIPPED"]);
}

#[test]
fn parallel_all_runs_every_child_to_its_end() {
    parallel("ParallelAll", "", &["F", "RS"]).ticks(["RUNNING: a b", "FAILURE: ..b"]);
    parallel("ParallelAll", r#"max_failures="2""#, &["F", "RS"])
        .ticks(["RUNNING: a b", "SUCCESS: ..b"]);
    v4(r#"<ParallelAll><Do _skipIf="1"/></ParallelAll>"#).ticks(["SKIPPED"]);
}
