//! `events`, and trees that are served.

use crate::harness::*;

const SLOW: &str = "servers: {work: [{run_ms: 1000}]}";

#[test]
fn a_set_ticks_at_once_and_events_need_not_be_listed_in_order() {
    let run = Folder::new(&work(r#"_while="allowed""#)).simulate(&format!(
        "{SLOW}
        blackboard: {{allowed: true}}
        events: [{{at_ms: 123, set: {{allowed: false}}}}, {{at_ms: 50, set: {{allowed: true}}}}]"
    ));
    assert_eq!(run.traffic(), ["0 goal work", "123 cancel work"]);
}

#[test]
fn a_set_keeps_the_type_of_its_entry_as_on_the_node() {
    let folder = Folder::new(r#"<Sleep msec="1000" _skipIf="bay == 'none' || speed == 0"/>"#);
    let set = |entry| {
        folder.simulate(&format!(
            "blackboard: {{bay: A, speed: 0.5}}\nevents: [{{at_ms: 100, set: {{{entry}}}}}]"
        ))
    };
    set("bay: 7").is_refused(&[".yaml:", "`bay` is text, so it cannot take"]);
    assert_eq!(set("speed: 2").history("speed"), ["0: 0.5", "100: 2.0"]);
}

#[test]
fn a_set_can_name_a_field_and_come_before_a_tick() {
    let wait = r#"<Precondition if="dock.x == 2 &amp;&amp; dock.y == 5" else="RUNNING"><AlwaysSuccess/></Precondition>"#;
    let run = Folder::new(wait)
        .simulate("blackboard: {dock: {x: 1, y: 5}}\nevents: [{before_tick: 4, set: {dock.x: 2}}]");
    assert_eq!(run.end(), "300 SUCCESS");
}

#[test]
fn a_published_message_comes_at_its_time_or_with_no_servers_at_the_next_tick() {
    let event = "events: [{at_ms: 155, publish: {topic: /level, message: {value: 0.5}}}]";
    let folder = Folder::new(LISTEN);
    assert_eq!(folder.simulate(&format!("servers: {{}}\n{event}")).history("level"), ["155: 0.5"]);
    assert_eq!(folder.simulate(event).history("level"), ["200: 0.5"]);
}

#[test]
fn a_tree_hears_what_it_publishes() {
    let folder = Folder::new(&sequence(&[&SAY.replace("said", "level"), LISTEN]));
    folder.test("expect: {status: SUCCESS, blackboard: {level: 0.1}}").passes();
}

#[test]
fn a_halt_cancels_and_a_start_begins_again() {
    let folder = Folder::new(&work(""));
    let halt = "{at_ms: 100, halt: true}";
    let halted =
        "expect: {status: HALTED, in_order: [{cancel: work, after_ms: 100, before_ms: 100}]}";
    folder.test(&format!("{SLOW}\nevents: [{halt}]\n{halted}")).passes();
    let run = folder.simulate(&format!("{SLOW}\nevents: [{halt}, {{at_ms: 500, start: true}}]"));
    assert_eq!(run.end(), "1500 SUCCESS");
}

#[test]
fn a_pause_freezes_timers_and_a_resume_sends_the_goal_again() {
    let folder = Folder::new(&format!(r#"<Timeout msec="1200">{}</Timeout>"#, work("")));
    let pause = "{at_ms: 100, pause: true}";
    folder.test(&format!("{SLOW}\nevents: [{pause}]\nexpect: {{status: PAUSED}}")).passes();
    folder
        .test(&format!(
            "{SLOW}
            events: [{pause}, {{at_ms: 5000, resume: true}}]
            expect: {{status: SUCCESS, in_order: [{{cancel: work, before_ms: 100}}, {{goal: work, after_ms: 5000}}]}}"
        ))
        .passes();
}

fn serving() -> Folder {
    let (report, wait) = (r#"<Script code="feedback.percent := 50"/>"#, r#"<Sleep msec="300"/>"#);
    let folder =
        Folder::new(&sequence(&[report, wait, r#"<Script code="result.done := goal.amount"/>"#]));
    folder
        .write("config.yaml", "serve: {job: {type: demo/action/Work, tree: Main, on_busy: queue}}");
    folder
}

fn served(events: &str, expected: &str) -> Run {
    let first = "{at_ms: 100, goal: {action: job, message: {amount: 3}}}";
    serving()
        .test(&format!("config: config.yaml\nevents: [{first}, {events}]\nexpect: {{{expected}}}"))
}

#[test]
fn served_goals_give_feedback_and_results() {
    let second = "{at_ms: 200, goal: {action: job, message: {amount: 4}}}";
    let expected = "in_order: [{feedback: job, with: {percent: 50}, before_ms: 100},
        {result: job, outcome: succeeded, with: {done: 3}, after_ms: 400, before_ms: 400},
        {result: job, with: {done: 4}, after_ms: 700}]"
        .replace('\n', " ");
    served(second, &expected).passes();
    served(second, "never: [{result: job, with: {done: 4}}]").fails(&["at 700 ms"]);
}

#[test]
fn a_served_goal_can_be_cancelled() {
    let cancel = "{at_ms: 250, cancel: true}";
    served(cancel, "status: HALTED, in_order: [{result: job, outcome: canceled}]").passes();
    served(cancel, "in_order: [{result: job, outcome: succeeded}]")
        .fails(&["expected result job succeeded", "at 250 ms, result job canceled"]);
}

#[test]
fn with_update_a_new_goal_takes_over_the_running_tree() {
    let folder = serving();
    folder.write(
        "config.yaml",
        "serve: {job: {type: demo/action/Work, tree: Main, on_busy: update}}",
    );
    let goal = |at_ms, amount| {
        format!("{{at_ms: {at_ms}, goal: {{action: job, message: {{amount: {amount}}}}}}}")
    };
    let old = "{result: job, outcome: aborted, after_ms: 200, before_ms: 200}";
    let new = "{result: job, outcome: succeeded, with: {done: 4}, before_ms: 400}";
    let (events, expect) =
        (format!("[{}, {}]", goal(100, 3), goal(200, 4)), format!("[{old}, {new}]"));
    folder
        .test(&format!("config: config.yaml\nevents: {events}\nexpect: {{in_order: {expect}}}"))
        .passes();
}

#[test]
fn a_goal_can_name_its_tree_and_its_result_has_the_reason_of_a_failure() {
    let folder = Folder::new("<AlwaysSuccess/>");
    let own = r#"<BehaviorTree ID="Main"><AlwaysSuccess/></BehaviorTree>
        <BehaviorTree ID="Second"><AlwaysFailure/></BehaviorTree>"#;
    let other =
        r#"<BehaviorTree ID="Other"><ScriptCondition name="gate" code="false"/></BehaviorTree>"#;
    folder
        .write(
            "tree.xml",
            format!(r#"<root BTCPP_format="4" main_tree_to_execute="Main">{own}</root>"#),
        )
        .write("other.xml", format!(r#"<root BTCPP_format="4">{other}</root>"#))
        .write("types/demo/action/Run.action", "string plan\n---\nstring error_msg\n---")
        .write("config.yaml", "serve: {job: {type: demo/action/Run, tree: Main, tree_from: plan}}");
    let other = folder.path("other.xml").display().to_string();
    for (plan, outcome, reason) in [
        ("", "succeeded", ""),
        ("Main", "succeeded", ""),
        ("Second", "aborted", "AlwaysFailure"),
        (&other, "aborted", "gate"),
        ("Gone", "aborted", "Gone"),
    ] {
        let goal = format!("{{at_ms: 0, goal: {{action: job, message: {{plan: '{plan}'}}}}}}");
        let next = "{at_ms: 100, goal: {action: job}}";
        let run = folder
            .simulate(&format!("config: config.yaml\nservers: {{}}\nevents: [{goal}, {next}]"));
        let end = run.out.lines().find(|line| line.contains(r#""kind":"result""#)).expect(&run.log);
        let (_, told) = end.split_once("error_msg").unwrap();
        assert!(end.contains(outcome) && told.contains(reason), "{plan}: {end}");
    }
}

#[test]
fn an_event_that_comes_too_late_to_matter_gets_a_warning() {
    Folder::new(SAY)
        .test("events: [{at_ms: 900, halt: true}]\nexpect: {status: SUCCESS}")
        .gives(0, &["warning: a.test.yaml:1: the run ended at 0 ms, before this event"]);
}

#[test]
fn a_wrong_event_is_refused_with_its_line() {
    let folder = Folder::new(LISTEN);
    for (event, cause) in [
        ("at_ms: 1", "this event does nothing"),
        ("halt: true", "either `at_ms` or `before_tick`"),
        ("at_ms: 1, before_tick: 1, halt: true", "either `at_ms` or `before_tick`"),
        ("before_tick: 0, halt: true", "counts from 1"),
        ("at_ms: 1, publish: {topic: levels}", "did you mean `level`"),
        ("at_ms: 1, publish: {topic: level, message: {valve: 1}}", "did you mean `value`"),
        ("at_ms: 1, goal: {action: job}", "no served action `job`"),
        ("at_ms: 1, cancel: true", "needs an earlier event with a `goal`"),
        ("at_ms: 1, set: {count: many}", "count"),
    ] {
        let run = folder.simulate(&format!("blackboard: {{count: 1}}\nevents: [{{{event}}}]"));
        run.is_refused(&["a.yaml:2", cause]);
    }
}

/// `Main` is served with its own type, and every tree by name.
fn served_both_ways(other_tree: &str, expected: &str) -> Run {
    let folder = Folder::new("<AlwaysSuccess/>");
    let execute_tree = "string target_tree\nstring payload\n---\n---";
    folder.write("types/btcpp_ros2_interfaces/action/ExecuteTree.action", execute_tree);
    folder.write(
        "config.yaml",
        "serve: {job: {type: demo/action/Work, tree: Main}, any: {type: btcpp_ros2_interfaces/action/ExecuteTree}}",
    );
    folder.write(
        "tree.xml",
        format!(
            r#"<root BTCPP_format="4">
            <BehaviorTree ID="Main"><SubTree ID="Leg" _autoremap="true"/></BehaviorTree>
            <BehaviorTree ID="Leg"><ScriptCondition name="enough" code="goal.amount > 2"/></BehaviorTree>
            <BehaviorTree ID="Other">{other_tree}</BehaviorTree></root>"#
        ),
    );
    let events = "{at_ms: 0, goal: {action: job, message: {amount: 3}}}, \
                  {at_ms: 100, goal: {action: any, message: {target_tree: Leg}}}";
    folder.test(&format!("config: config.yaml\nevents: [{events}]\nexpect: {{{expected}}}"))
}

#[test]
fn a_subtree_need_not_fit_the_server_whose_goals_name_their_tree() {
    let ends = "in_order: [{result: job, outcome: succeeded}, {result: any, outcome: aborted}]";
    served_both_ways("<AlwaysSuccess/>", ends).gives(0, &["1 passed"]);
    served_both_ways(r#"<ScriptCondition code="goal.paylaod == ''"/>"#, ends)
        .is_refused(&["has no field `paylaod`"]);
}

#[test]
fn a_node_of_any_served_tree_can_be_named_and_no_other() {
    let never = |name: &str| {
        served_both_ways(r#"<AlwaysSuccess name="idle"/>"#, &format!("never: [{{node: {name}}}]"))
    };
    never("idle").gives(0, &["1 passed"]);
    never("enough").fails(&["expected never node enough"]);
    never("idel").is_refused(&["the tree has no node `idel`; did you mean `idle`"]);
}

#[test]
fn a_halted_tree_stays_halted_with_no_servers_too() {
    let folder = Folder::new(r#"<Sleep msec="500"/>"#);
    let halt = "{at_ms: 200, halt: true}";
    folder.test(&format!("events: [{halt}]\nexpect: {{status: HALTED}}")).passes();
    let start = "{at_ms: 1000, start: true}";
    let expect = "expect: {in_order: [{node: Sleep, status: SUCCESS, after_ms: 1500}]}";
    folder.test(&format!("events: [{halt}, {start}]\n{expect}")).passes();
}

#[test]
fn a_passing_test_still_shows_a_slip_in_its_events() {
    let folder = Folder::new(r#"<Sleep msec="{pause}"/>"#);
    let test = |event| {
        let rest = "blackboard: {pause: 500}\nexpect: {status: SUCCESS}";
        folder.test(&format!("events: [{event}]\n{rest}"))
    };
    test("{at_ms: 200, set: {pauze: 3}}").gives(0, &["did you mean `pause`?"]);
    test("{at_ms: , before_tick: 2, halt: true}").is_refused(&["a value is missing"]);
}
