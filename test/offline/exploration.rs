//! `explore`, and the plain tests that it writes.

use std::fs;
use std::process::Command;

use crate::harness::*;

const TWO_SERVERS: &str = "servers: {work: [{run_ms: 1000}], backup: [{run_ms: 1000}]}";
const BACKUP: &str = r#"<RosAction name="backup" action="backup" type="demo/action/Work"/>"#;

/// Its last resort reads an entry that nothing has written.
fn forgetful() -> Folder {
    let report = r#"<Script name="report" code="told := cause"/>"#;
    Folder::new(&format!("<Fallback>{}{BACKUP}{report}</Fallback>", work("")))
}

/// Asserts that exploration fails with `parts`, and that what it writes fails with them too.
#[track_caller]
fn finds(folder: &Folder, yaml: &str, parts: &[&str]) {
    let arguments = ["test", "a.test.yaml", "--explore", "2", "--counterexamples", "found/here"];
    folder.write_test("a.test.yaml", yaml).run(&arguments).fails(parts);
    let file = "found/here/a_1.test.yaml";
    assert!(!fs::read_to_string(folder.path(file)).unwrap().contains("explore"));
    folder.run(&["test", file]).fails(parts);
    let watched = folder.run(&["simulate", "--scenario", file]);
    assert!(matches!(watched.code, Some(1 | 3)) && watched.out.contains(" s  "), "{watched:?}");
}

#[test]
fn an_entry_that_is_unset_on_a_failure_path_is_found_with_no_expectation() {
    let story =
        "`work` is aborted at 1.0 s; then `backup` is aborted at 2.0 s; then `report` has an error";
    finds(&forgetful(), TWO_SERVERS, &[story, "expected no error in a tick", "`cause`"]);
}

#[test]
fn a_pass_tells_how_many_runs_there_were_and_what_none_reached() {
    let told = "4 runs: all with up to 1 fault\n    no run reached `report` (line 2)\n    `status`, `blackboard` and `in_order` judged only the scripted run";
    let folder = forgetful();
    folder.write_test(
        "a.test.yaml",
        &format!("{TWO_SERVERS}\nexplore: {{faults: 1}}\nexpect: {{status: SUCCESS}}"),
    );
    folder.run(&["test", "a.test.yaml", "--explore", "2", "--junit", "out.xml"]).gives(0, &[told]);
    assert!(fs::read_to_string(folder.path("out.xml")).unwrap().contains("<system-out>4 runs"));
}

#[test]
fn a_goal_left_active_is_found_where_only_a_halt_leaves_it() {
    let yaml = "servers: {work: [{run_ms: 60000, refuses_cancel: true}]}
        explore: {faults: 1, outcomes: [], events: [{halt: true}]}";
    let story = "the tree is halted at 0.001 s; then a goal is left active on `work`";
    finds(&Folder::new(&work("")), yaml, &[story, "expected no goal to be left active"]);
}

#[test]
fn a_livelock_is_found_with_or_without_a_limit() {
    let again = format!(
        r#"<RetryUntilSuccessful num_attempts="-1"><Timeout msec="10">{BACKUP}</Timeout></RetryUntilSuccessful>"#
    );
    let folder = Folder::new(&format!("<Fallback>{}{again}</Fallback>", work("")));
    for limit in ["", "limit_ms: 1500"] {
        let parts =
            ["goals on `backup` are sent and cancelled without end", "expected no livelock"];
        finds(&folder, &format!("{TWO_SERVERS}\n{limit}"), &parts);
    }
}

#[test]
fn an_event_is_tried_while_a_goal_is_being_accepted_and_while_it_is_being_cancelled() {
    let guarded = format!(
        r#"<ReactiveSequence><ScriptCondition code="!stop"/>{}</ReactiveSequence>"#,
        work("")
    );
    let yaml = |times, events, expect| {
        format!(
            "blackboard: {{stop: false, lift: false}}
        servers: {{work: [{{run_ms: 1000, {times}}}]}}
        explore: {{faults: 2, outcomes: [], events: [{events}]}}\nexpect: {{{expect}}}"
        )
    };
    let stops = "whenever: [{if: stop, then: \"active('work') == 0\", within_ms: 50}]";
    finds(
        &Folder::new(&guarded),
        &yaml("accept_ms: 100", "{set: {stop: true}}", stops),
        &["`stop` becomes true at 0.001 s"],
    );

    let lift =
        r#"<Precondition if="lift" else="RUNNING"><Sleep name="lift" msec="1"/></Precondition>"#;
    let folder = Folder::new(&format!("<Fallback>{guarded}{lift}</Fallback>"));
    let yaml = yaml(
        "cancel_ms: 100",
        "{set: {stop: true}}, {set: {lift: true}}",
        "always: \"!(running('lift') && active('work') > 0)\"",
    );
    finds(
        &folder,
        &format!("{yaml}\nlimit_ms: 2000"),
        &["`lift` becomes true", "active('work') was 1"],
    );
}

#[test]
fn a_mock_gives_its_opposite_in_one_turn_of_one_node() {
    let folder = Folder::new(
        r#"<Sequence><Grasp/><Fallback><Grasp/><Script name="drop" code="x := y"/></Fallback></Sequence>"#,
    );
    finds(
        &folder,
        "mocks: {Grasp: {}}",
        &["`Grasp` gives FAILURE at 0.0 s; then `drop` has an error"],
    );
}

#[test]
fn an_outcome_can_have_a_result_or_a_response() {
    let folder =
        Folder::new(&sequence(&[ASK, r#"<Script name="why" code="x := y" _skipIf="yes"/>"#]));
    let yaml = "servers: {ask: [{response: {yes: true}}]}";
    folder.test(&format!("{yaml}\nexplore: {{faults: 1}}")).gives(0, &["2 runs"]);
    let other = "explore: {faults: 1, outcomes: [{server: ask, response: {yes: false}}]}";
    finds(&folder, &format!("{yaml}\n{other}"), &["`ask` answers with", "`why` has an error"]);
}

#[test]
fn a_served_goal_is_cancelled_only_after_it_has_come() {
    let folder = Folder::new(&work(""));
    folder.write("config.yaml", "serve: {job: {type: demo/action/Work, tree: Main}}");
    let yaml = "config: config.yaml\nservers: {work: [{run_ms: 100}]}
        explore: {faults: 2, outcomes: [], events: [{cancel: true}, {goal: {action: job}}]}
        expect: {never: [{result: job, outcome: canceled}]}";
    finds(&folder, yaml, &["a goal comes on `job` at 0.0 s; then the goal is cancelled at 0.0 s"]);
}

#[test]
fn each_way_to_fail_is_told_once_and_alike_on_one_core() {
    let folder = forgetful();
    let yaml = "explore: {faults: 3, events: [{halt: true}, {start: true}, {pause: true}]}
        limit_ms: 5000\nexpect: {ends: true, never: [{goal: backup, before_ms: 5}]}";
    let run = folder.test(&format!("{TWO_SERVERS}\n{yaml}"));
    assert_eq!(run.out.matches("    expected ").count(), 3, "{}", run.out);
    let program = ["-c", "0", env!("CARGO_BIN_EXE_tickwood"), "test", "a.test.yaml"];
    let alone =
        Command::new("taskset").args(program).current_dir(folder.path("")).output().unwrap();
    assert_eq!(String::from_utf8(alone.stdout).unwrap(), run.out);
}

#[test]
fn an_exploration_that_runs_out_of_time_has_not_passed() {
    let folder = forgetful();
    folder.write_test("a.test.yaml", TWO_SERVERS);
    let arguments =
        ["test", "a.test.yaml", "--explore", "1", "--time-limit", "0", "--junit", "out.xml"];
    folder.run(&arguments).fails(&[
        "UNFINISHED",
        "out of time after",
        "0 passed, 0 failed, 1 unfinished",
    ]);
    assert!(fs::read_to_string(folder.path("out.xml")).unwrap().contains(r#"failures="1""#));
}

#[test]
fn a_mistake_in_what_is_to_be_tried_is_refused_with_its_line() {
    for (yaml, cause) in [
        ("explore: {}", "`faults`"),
        ("explore: {faults: 1, outcomes: [abort]}", "abort"),
        ("explore: {faults: 1, outcomes: [{outcome: aborted}]}", "has a `server`"),
        (
            "explore: {faults: 1, outcomes: [{server: wrok, outcome: aborted}]}",
            "none of the `servers`",
        ),
        ("explore: {faults: 0, outcomes: [{server: work, result: {dnoe: 1}}]}", "dnoe"),
        ("explore: {faults: 0, events: [{at_ms: 5, halt: true}]}", "no `at_ms`"),
        ("explore: {faults: 0, events: [{}]}", "does nothing"),
        ("departures: [{server: work}]\nexpect: {}", "counts from 1"),
        ("departures: [{mock: Grasp, turn: 1}]\nexpect: {}", "one of the `mocks`"),
        ("expect: {always: \"running('wrok')\"}", "did you mean `work`"),
        ("expect: {always: \"active('wrok') == 0\"}", "no action `wrok`"),
        ("expect: {always: \"active(work) == 0\"}", "one name, in quotes"),
        ("expect: {whenever: [{if: x}]}", "`then`"),
    ] {
        forgetful().test(&format!("{TWO_SERVERS}\n{yaml}")).is_refused(&["a.test.yaml:2", cause]);
    }
}

#[test]
fn whenever_holds_up_to_its_last_millisecond_and_through_the_shutdown() {
    let folder = Folder::new(&format!(
        r#"<ReactiveSequence><ScriptCondition code="!stop"/>{}</ReactiveSequence>"#,
        work("")
    ));
    let run = |within: &str| {
        folder.test(&format!(
            "blackboard: {{stop: false}}\nservers: {{work: [{{run_ms: 1000, cancel_ms: 80}}]}}
            events: [{{at_ms: 100, set: {{stop: true}}}}]
            expect: {{whenever: [{{if: stop, then: \"active('work') == 0\"{within}}}]}}"
        ))
    };
    run(", within_ms: 80").passes();
    run("").passes();
    run(", within_ms: 79").fails(&[
        "has not held since 100 ms",
        "active('work') was 1",
        "at 179 ms",
    ]);
    let never = "expect: {whenever: [{if: \"running('work')\", then: stop}]}";
    folder
        .test(&format!("blackboard: {{stop: false}}\nservers: {{work: [{{run_ms: 9}}]}}\n{never}"))
        .fails(&["stop was false"]);
}

#[test]
fn ends_fails_on_a_tree_that_is_still_running() {
    let run = |limit| {
        Folder::new(r#"<Sleep msec="500"/>"#)
            .test(&format!("limit_ms: {limit}\nexpect: {{ends: true}}"))
    };
    run(500).passes();
    run(499).fails(&["expected the tree to end", "RUNNING: the time limit was reached"]);
}

#[test]
fn coverage_counts_starts_and_results_over_all_tests_and_runs() {
    let folder = Folder::new(&format!(
        "\n<Fallback>\n{}\n{BACKUP}\n<AlwaysSuccess/></Fallback>",
        work("").replace('\n', "")
    ));
    folder.write_test("a.test.yaml", &format!("{TWO_SERVERS}\nexpect: {{}}"));
    folder.write_test("b.test.yaml", &format!("{TWO_SERVERS}\nexplore: {{faults: 1}}"));
    let summary = "Main (tree.xml): 3 of 4 nodes ran\n    never ran: `AlwaysSuccess` (line 5)\n    never failed: `Fallback` (line 2), `backup` (line 4)";
    folder.run(&["test", ".", "--coverage", "lcov.info"]).gives(0, &[summary]);
    let lcov = fs::read_to_string(folder.path("lcov.info")).unwrap();
    let lines = "DA:3,5\nBRDA:3,0,0,2\nBRDA:3,0,1,3\nDA:4,3\nBRDA:4,0,0,3\nBRDA:4,0,1,0\nDA:5,0\nBRDA:5,0,0,-\n";
    assert!(
        lcov.contains(lines) && lcov.ends_with("BRF:8\nBRH:4\nLF:4\nLH:3\nend_of_record\n"),
        "{lcov}"
    );
    folder.run(&["test", "--coverage", "a.test.yaml", "b.test.yaml"]).is_refused(&["not a test"]);
}

#[test]
fn a_loop_of_cancels_that_ends_or_is_meant_is_no_livelock() {
    let folder = Folder::new(&format!(
        r#"<Repeat num_cycles="120"><ForceSuccess><Timeout msec="50">{BACKUP}</Timeout></ForceSuccess></Repeat>"#
    ));
    let run = |more| {
        folder.test(&format!(
            "servers: {{backup: [{{run_ms: 900}}]}}\nexplore: {{faults: 0}}\n{more}"
        ))
    };
    run("expect: {ends: true}").passes();
    run("limit_ms: 1000").fails(&["`ends: false`"]);
    run("limit_ms: 1000\nexpect: {ends: false}").passes();
}

#[test]
fn a_goal_that_the_script_cancels_can_be_aborted_sooner() {
    let last = r#"<Script name="report" code="x := y"/>"#;
    let folder = Folder::new(&format!(
        r#"<Timeout msec="500"><Fallback>{BACKUP}{last}</Fallback></Timeout>"#
    ));
    let yaml = "servers: {backup: [{run_ms: 900}]}
        explore: {faults: 1, outcomes: [aborted, {server: backup, outcome: aborted, run_ms: 100}]}";
    finds(&folder, yaml, &["`backup` is aborted at 0.1 s"]);
}

#[test]
fn an_expected_error_excuses_no_other() {
    let folder = Folder::new(&format!(
        r#"<IfThenElse>{BACKUP}<Script code="a := b"/><Script name="other" code="c := d"/></IfThenElse>"#
    ));
    finds(&folder, "servers: {backup: [{}]}\nexpect: {status: ERROR}", &["`other` has an error"]);
}

#[test]
fn a_counterexample_that_was_kept_stays_and_warns_once_it_tests_nothing() {
    let folder = forgetful();
    folder.write_test("a.test.yaml", TWO_SERVERS).write("found/a_1.test.yaml", "kept");
    for _ in 0..2 {
        let arguments = ["test", "a.test.yaml", "--explore", "2", "--counterexamples", "found"];
        folder.run(&arguments).fails(&["wrote found/a_2.test.yaml"]);
    }
    assert_eq!(fs::read_to_string(folder.path("found/a_1.test.yaml")).unwrap(), "kept");
    folder.write(
        "tree.xml",
        fs::read(Folder::new(&sequence(&[&work(""), BACKUP])).path("tree.xml")).unwrap(),
    );
    folder.run(&["test", "found/a_2.test.yaml"]).gives(0, &["the run ended before this turn"]);
}
