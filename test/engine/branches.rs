//! `IfThenElse`, `WhileDoElse` and `Switch`.

use crate::harness::{Run, v4};

#[test]
fn if_then_else_does_not_look_again_while_a_branch_runs() {
    v4(r#"<IfThenElse><Do name="if" gives="RSF"/><Do name="then" gives="RF"/><Do name="else"/></IfThenElse>"#)
        .ticks(["RUNNING: if", "RUNNING: ..if then", "FAILURE: ..then", "SUCCESS: if else"]);
}

#[test]
fn while_do_else_changes_branch_with_its_condition() {
    v4(r#"<WhileDoElse><Is name="if" gives="SSF"/><Do name="do" gives="R"/><Do name="else" gives="R"/></WhileDoElse>"#)
        .ticks(["RUNNING: if do", "RUNNING: if ..do", "RUNNING: if !do else", "RUNNING: if !else do"]);
}

#[test]
fn with_two_children_a_false_condition_fails_and_an_action_there_runs_again() {
    for id in ["IfThenElse", "WhileDoElse"] {
        v4(&format!(r#"<{id}><Do name="if" gives="FS"/><Do name="then"/></{id}>"#))
            .ticks(["FAILURE: if", "SUCCESS: if then"]);
    }
}

#[test]
fn while_do_else_starts_an_action_in_its_condition_on_each_tick() {
    v4(r#"<WhileDoElse><Do name="if" _failureIf="stop"/><Do name="do" gives="R"/></WhileDoElse>"#)
        .set("stop", false)
        .ticks(["RUNNING: if do", "RUNNING: if ..do"])
        .set("stop", true)
        .ticks(["FAILURE: !do"]);
}

#[test]
fn a_skipped_condition_skips_the_node() {
    for id in ["IfThenElse", "WhileDoElse"] {
        v4(&format!(r#"<{id}><Is _skipIf="true"/><Do/><Do/></{id}>"#)).ticks(["SKIPPED"]);
    }
}

fn switch(first: &str, second: &str) -> Run {
    v4(&format!(
        r#"<Switch2 variable="{{x}}" case_1="{first}" case_2="{second}">
             <Do name="first" gives="R"/><Do name="second"/><Do name="default"/>
           </Switch2>"#
    ))
}

#[test]
fn a_switch_halts_the_old_case_before_it_ticks_the_new() {
    switch("dock", "wait")
        .ticks(["SUCCESS: default"])
        .set("x", "dock")
        .ticks(["RUNNING: first", "RUNNING: ..first"])
        .set("x", "wait")
        .ticks(["SUCCESS: !first second"]);
}

#[test]
fn a_switch_matches_numbers_constants_and_booleans() {
    switch("1", "2.0").set("x", 2).ticks(["SUCCESS: second"]);
    switch("RED", "GREEN").set("x", 2.0).ticks(["SUCCESS: second"]);
    switch("false", "true").set("x", true).ticks(["SUCCESS: second"]);
    switch("1", "2").set("x", "2abc").ticks(["SUCCESS: default"]);
}

#[test]
fn there_are_switches_of_two_to_six_cases() {
    for count in 2..=6 {
        let cases: String = (1..=count).map(|case| format!(r#" case_{case}="{case}""#)).collect();
        let children: String =
            (1..=count + 1).map(|case| format!(r#"<Do name="{case}"/>"#)).collect();
        v4(&format!(r#"<Switch{count} variable="{count}"{cases}>{children}</Switch{count}>"#))
            .ticks([&format!("SUCCESS: {count}")]);
    }
}
