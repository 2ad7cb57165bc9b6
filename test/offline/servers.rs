//! `servers`.

use crate::harness::*;

#[test]
fn a_goal_is_accepted_gives_feedback_and_ends_at_the_scripted_times() {
    let folder = Folder::new(&work(r#"feedback.percent="{percent}" result.done="{done}""#));
    let reply =
        "accept_ms: 25, run_ms: 300, feedback: [{percent: 30}, {percent: 60}], result: {done: 7}";
    let run = folder.simulate(&format!("servers: {{work: [{{{reply}}}]}}"));
    assert_eq!(run.traffic(), ["0 goal work"]);
    assert_eq!(run.history("percent"), ["125: 30", "225: 60"]);
    assert_eq!(run.history("done"), ["325: 7"]);
    assert_eq!(run.gives(0, &[]).end(), "325 SUCCESS");
}

#[test]
fn each_outcome_reaches_the_node() {
    let folder = Folder::new(&work(""));
    for outcome in ["succeeded", "aborted", "canceled", "rejected", "server_lost"] {
        let time = if outcome == "rejected" { 5 } else { 45 };
        let run = folder.simulate(&format!(
            "servers: {{work: [{{accept_ms: 5, run_ms: 40, outcome: {outcome}}}]}}"
        ));
        assert_eq!(run.history("outcome"), [format!("{time}: \"{outcome}\"")]);
        assert!(!run.log.contains("left active"), "{}", run.log);
    }
}

#[test]
fn replies_are_used_in_turn_and_the_last_repeats_however_the_name_is_spelt() {
    let absolute = ASK.replace(r#"service="ask""#, r#"service="/ask""#);
    let run = Folder::new(&sequence(&[ASK, &absolute, ASK]))
        .simulate("servers: {ask: [{run_ms: 5}, {run_ms: 70, response: {yes: true}}]}");
    assert_eq!(run.traffic(), ["0 call ask", "5 call /ask", "75 call ask"]);
    assert_eq!(run.history("yes"), ["145: true"]);
    assert_eq!(run.end(), "145 SUCCESS");
}

#[test]
fn a_service_can_be_lost_before_it_replies() {
    let run = Folder::new(ASK).simulate("servers: {ask: [{run_ms: 30, outcome: server_lost}]}");
    assert_eq!(run.history("outcome"), [r#"30: "server_lost""#]);
}

#[test]
fn a_server_that_is_not_listed_is_absent_and_a_misspelt_one_gets_a_warning() {
    let run = Folder::new(&work("")).simulate("servers: {wrok: [{}]}");
    run.gives(1, &["a.yaml:1: the tree has no action or service `wrok`", "did you mean `work`"]);
    assert_eq!(run.history("outcome"), [r#"5000: "no_server""#]);
}

fn halted_twice() -> Folder {
    let halted =
        format!(r#"<ForceSuccess><Timeout msec="100">{}</Timeout></ForceSuccess>"#, work(""));
    Folder::new(&sequence(&[&halted, &work("")]))
}

#[test]
fn the_next_goal_waits_for_a_slow_cancel() {
    let run = halted_twice().simulate("servers: {work: [{run_ms: 9000, cancel_ms: 605}, {}]}");
    assert_eq!(run.traffic(), ["0 goal work", "100 cancel work", "705 goal work"]);
}

#[test]
fn a_goal_that_is_accepted_after_its_halt_is_still_cancelled() {
    let run = halted_twice().simulate("servers: {work: [{accept_ms: 400, run_ms: 9000}, {}]}");
    assert_eq!(run.traffic(), ["0 goal work", "100 cancel work", "400 goal work"]);
    run.gives(0, &[]);
}

#[test]
fn a_goal_that_is_left_active_fails_a_test_whose_expectations_hold() {
    let test = |reply: &str| {
        halted_twice().test(&format!("servers: {{work: [{{{reply}}}]}}\nexpect: {{status: FAILURE, blackboard: {{outcome: cancel_failed}}}}"))
    };
    let left = ["expected no goal to be left active", "`work` still has a goal"];
    test("run_ms: 9000, refuses_cancel: true").fails(&left);
    test("run_ms: 9000, cancel_ms: 2001").fails(&left);
}

#[test]
fn a_run_that_stops_mid_goal_cancels_it_as_the_node_would() {
    let test = |reply: &str| {
        Folder::new(&work("")).test(&format!(
            "limit_ms: 50\nservers: {{work: [{{{reply}}}]}}\nexpect: {{status: RUNNING}}"
        ))
    };
    test("run_ms: 9000, cancel_ms: 1999").passes();
    test("run_ms: 9000, refuses_cancel: true").fails(&["left active", "at 50 ms", "in work"]);
}

#[test]
fn time_passes_though_a_server_answers_at_once_for_ever() {
    let forever = format!("<KeepRunningUntilFailure>{ASK}</KeepRunningUntilFailure>");
    let eager = format!(r#"<Repeat num_cycles="-1">{ASK}</Repeat>"#);
    for tree in [forever, eager] {
        Folder::new(&tree)
            .test("limit_ms: 200\nservers: {ask: [{}]}\nexpect: {status: RUNNING}")
            .passes();
    }
}

#[test]
fn a_wrong_reply_is_refused_with_its_line() {
    let folder = Folder::new(&sequence(&[&work(""), ASK]));
    for (servers, cause) in [
        ("work: []", "a server needs a reply"),
        ("work: [{}], /work: [{}]", "are the same server"),
        ("work: [{response: {}}]", "an action has a `result`"),
        ("ask: [{cancel_ms: 5}]", "a service's reply has only"),
        ("work: [{result: {dome: 1}}]", "did you mean `done`"),
        ("work: [{feedback: [{percent: 0.5}]}]", "percent"),
        ("work: [{outcome: failed}]", "failed"),
        ("work: [{run_ms: -1}]", "run_ms"),
        ("work: [{runms: 1}]", "did you mean `run_ms`"),
    ] {
        folder
            .simulate(&format!("limit_ms: 1\nservers: {{{servers}}}"))
            .is_refused(&["a.yaml:2:", cause]);
    }
}
