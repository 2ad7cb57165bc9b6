//! `expect`: each kind holds where it should, and fails where it should not.

use crate::harness::*;

/// A goal at 0 ms, a call at 100 ms, and a message at 150 ms, when the tree succeeds.
fn expect(expected: &str) -> Run {
    let work = work(r#"goal.steps="0.1;0.2" result="{result}""#);
    Folder::new(&sequence(&[&work, ASK, SAY])).test(&format!(
        "servers: {{work: [{{run_ms: 100, result: {{done: 7}}}}], ask: [{{run_ms: 50}}]}}
        expect: {{{expected}}}"
    ))
}

#[test]
fn status() {
    expect("status: SUCCESS").passes();
    expect("status: FAILURE").fails(&["expected status FAILURE", "instead SUCCESS", "at 150 ms"]);
}

#[test]
fn blackboard_takes_entries_fields_and_parts_of_structs() {
    expect("blackboard: {outcome: succeeded, yes: false, result.done: 7, result: {done: 7.0}}")
        .passes();
    expect("blackboard: {result: {done: 8}}")
        .fails(&[r#"result to be {"done":8}"#, r#"it is {"done":7}"#]);
    expect("blackboard: {result.done: '7'}").fails(&["it is 7"]);
    expect("blackboard: {absent: 1}").fails(&["expected absent to be 1"]);
}

#[test]
fn in_order_lets_other_things_come_between() {
    expect("in_order: [{goal: work}, {node: work, status: SUCCESS}, {publish: /said}]").passes();
    expect("in_order: [{call: ask}, {goal: work}]")
        .fails(&["expected goal work", "none after the item before"]);
    expect("in_order: [{goal: work}, {goal: work}]").fails(&["expected goal work"]);
    expect("in_order: [{cancel: work}]").fails(&["instead there was none\n"]);
}

#[test]
fn with_compares_fields_as_their_type_holds_them() {
    expect("in_order: [{goal: work, with: {amount: 7, steps: [0.1, 0.2], steps.1: 0.2}}]").passes();
    expect("in_order: [{call: ask, with: {question: why}}, {publish: said, with: {value: 0.1}}]")
        .passes();
    expect("in_order: [{goal: work, with: {amount: 8}}]")
        .fails(&["expected goal work with amount: 8", "at 0 ms, a goal with amount: 7"]);
    for wrong in ["steps: [0.1]", "steps.1: 0.2001", "steps.2: 0"] {
        expect(&format!("in_order: [{{goal: work, with: {{{wrong}}}}}]"))
            .fails(&["a goal with steps"]);
    }
}

#[test]
fn a_window_includes_both_its_ends() {
    expect("in_order: [{call: ask, after_ms: 100, before_ms: 100}]").passes();
    expect("in_order: [{call: ask, after_ms: 101}]").fails(&["at 100 ms, too early: call ask"]);
    expect("in_order: [{call: ask, before_ms: 99}]").fails(&[
        "too late",
        "at 99 ms",
        "in all > work",
    ]);
}

#[test]
fn never_looks_at_the_message_the_status_and_the_window() {
    expect("never: [{cancel: work}, {goal: work, with: {amount: 8}}, {call: ask, after_ms: 101}]")
        .passes();
    expect("never: [{node: ask, status: FAILURE}]").passes();
    expect("never: [{call: ask}]").fails(&["expected never call ask", "at 100 ms", "in all > ask"]);
    expect("never: [{node: say}]").fails(&["instead node say SUCCESS", "in all > say"]);
}

#[test]
fn a_node_is_named_by_its_name_its_path_or_its_id() {
    let folder = Folder::new("<AlwaysSuccess/>");
    folder.write(
        "tree.xml",
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
          <BehaviorTree ID="Main"><Parallel success_count="1">
            <SubTree ID="Leg" name="left"/><SubTree ID="Leg" name="right"/>
          </Parallel></BehaviorTree>
          <BehaviorTree ID="Leg"><Sleep name="step" msec="100"/></BehaviorTree></root>"#,
    );
    let test = |items: &str| folder.test(&format!("expect: {{in_order: [{items}]}}"));
    test("{node: step}, {node: Sleep}, {node: left/step, status: SUCCESS}, {node: right/step, status: HALTED}").passes();
    test("{node: right/step, status: SUCCESS}").fails(&[
        "at 100 ms, node right/step HALTED",
        "in Parallel > left > step\n",
        "in Parallel > right > step\n",
    ]);
}

#[test]
fn always_is_judged_after_every_tick() {
    let folder = Folder::new(r#"<Sleep msec="1000" _skipIf="level &gt; 9"/>"#);
    let test = |condition: &str| {
        folder.test(&format!(
            "blackboard: {{level: 1}}
            events: [{{at_ms: 300, set: {{level: 0}}}}, {{at_ms: 400, set: {{level: 1}}}}]
            expect: {{always: {condition}}}"
        ))
    };
    test("level >= 0").passes();
    test("level > 0").fails(&["expected always level > 0", "level was 0", "at 300 ms", "in Sleep"]);
    test("depth > 0").fails(&["depth", "at 0 ms"]);
    test("level := 2").is_refused(&["a.test.yaml:3"]);
}

#[test]
fn an_error_in_a_tick_fails_a_test_that_does_not_expect_it() {
    let folder = Folder::new(r#"<Script name="add" code="a := missing + 1"/>"#);
    folder
        .test("expect: {never: [{node: add, status: SUCCESS}]}")
        .fails(&["no error in a tick", "missing"]);
    folder.test("expect: {status: ERROR}").passes();
}

#[test]
fn what_could_never_happen_is_refused_with_its_line() {
    for (expected, cause) in [
        ("status: success", "`status` is one of"),
        ("never: [{goal: wrok}]", "did you mean `work`"),
        ("never: [{goal: ask}]", "no action `ask`"),
        ("never: [{node: sya}]", "did you mean `say`"),
        ("never: [{node: say, status: DONE}]", "a node's `status` is one of"),
        ("never: [{goal: work, with: {amuont: 1}}]", "did you mean `amount`"),
        ("never: [{goal: work, with: {amount: lots}}]", "lots"),
        ("never: [{goal: work, call: ask}]", "exactly one of"),
        ("never: [{after_ms: 1}]", "exactly one of"),
        ("never: [{goal: work, status: SUCCESS}]", "`status` goes with `node`"),
        ("never: [{goal: work, outcome: aborted}]", "`outcome` goes with `result`"),
        ("never: [{cancel: work, with: {amount: 1}}]", "no message for `with`"),
        ("never: [{goal: work, after_ms: 2, before_ms: 1}]", "later than"),
        ("always: 1 +", "a.test.yaml"),
        ("nevre: []", "did you mean `never`"),
    ] {
        expect(expected).is_refused(&["a.test.yaml:2:", cause]);
    }
    expect("never: []").is_refused(&["this test expects nothing"]);
}

#[test]
fn a_never_about_an_absent_server_is_refused() {
    let folder = Folder::new(&sequence(&[&work(""), ASK]));
    for (servers, item) in
        [("", "goal: work"), ("wrok: [{}]", "cancel: work"), ("work: [{}]", "call: ask")]
    {
        folder
            .test(&format!("servers: {{{servers}}}\nexpect: {{never: [{{{item}}}]}}"))
            .is_refused(&["a.test.yaml:2:", "is absent; add it to `servers`"]);
    }
    folder.test("servers: {/work: [{}]}\nexpect: {never: [{cancel: work}]}").passes();
}

#[test]
fn a_never_does_not_hold_of_a_time_that_the_run_was_stopped_before() {
    let folder = Folder::new(&sequence(&[r#"<Sleep msec="1000"/>"#, SAY]));
    let test = |bound: &str, after: u32| {
        folder.test(&format!("{bound}\nexpect: {{never: [{{publish: said, after_ms: {after}}}]}}"))
    };
    test("limit_ms: 500", 501).fails(&["long enough to judge never publish said after 501 ms"]);
    test("limit_ms: 500", 500).passes();
    test("ticks: 0", 0).is_refused(&["`ticks` is 1 at least"]);
}

#[test]
fn with_converts_the_parts_of_structs_and_lists_too() {
    let folder =
        Folder::new(r#"<RosPublish topic="said" type="demo/msg/Outer" message.inner.mode="2"/>"#);
    folder.write("types/demo/msg/Outer.msg", "Inner inner");
    folder.write("types/demo/msg/Inner.msg", "uint8 SLOW=1\nuint8 FAST=2\nuint8 mode");
    let never = |mode: &str| {
        folder.test(&format!(
            "expect: {{never: [{{publish: said, with: {{inner: {{mode: {mode}}}}}}}]}}"
        ))
    };
    never("FAST").fails(&["instead publish said"]);
    never("SLOW").passes();
    expect("never: [{goal: work, with: {steps: ['0.1', '0.2']}}]").fails(&["instead goal work"]);
}

/// Runs a test that expects an entry to be `expected`, which is `found`.
fn compare(found: &str, expected: &str) -> Run {
    Folder::new(r#"<Script code="copy := t"/>"#)
        .test(&format!("blackboard: {{t: {found}}}\nexpect: {{blackboard: {{t: {expected}}}}}"))
}

#[test]
fn large_reals_are_not_matched_loosely() {
    compare("1700000000.5", "1700000001.5").fails(&["it is 1700000000.5"]);
    compare("1700000000.5", "1700000000.5000005").passes();
    let as_float32 = f64::from(1234567.8_f32).to_string();
    compare(&as_float32, "1234567.8").passes();
}

#[test]
fn always_refuses_several_statements_of_which_only_the_last_would_count() {
    for several in [r#""1 > 2; 2 > 1""#, r#""1 > 2\n2 > 1""#] {
        expect(&format!("always: {several}"))
            .is_refused(&["a.test.yaml:2:", "join several with `&&`"]);
    }
    expect(r#"always: "';' != 'a';""#).passes();
}

#[test]
fn a_mock_that_the_tree_does_not_use_gets_a_warning() {
    let folder = Folder::new("<Report/>");
    folder.write("config.yaml", "nodes: {Report: {log: Done}}");
    let test = |id: &str| {
        folder.test(&format!(
            "mocks: {{{id}: {{}}}}\nconfig: config.yaml\nexpect: {{status: SUCCESS}}"
        ))
    };
    test("Reprot")
        .gives(0, &["a.test.yaml:1: the tree has no node `Reprot`; did you mean `Report`"]);
    test("Report").passes();
}

#[test]
fn a_key_that_is_left_blank_is_refused() {
    for blank in [
        "status: , always: true",
        "always: , status: SUCCESS",
        "in_order: [{node: say, status: }]",
        "in_order: [{call: ask, before_ms: }]",
        "in_order: [{call: ask, after_ms: ~}]",
    ] {
        expect(blank).is_refused(&["a.test.yaml:2:", "a value is missing here"]);
    }
    for blank in ["bag:", "limit_ms:", "params:", "servers: {work: [{outcome: }]}"] {
        Folder::new(&work(""))
            .test(&format!("expect: {{status: FAILURE}}\n{blank}"))
            .is_refused(&["a.test.yaml:2:", "a value is missing here"]);
    }
}

#[test]
fn a_coordinate_is_matched_within_a_step_and_nan_matches_nan() {
    compare("126.97797", "126.97801").fails(&["it is 126.97797"]);
    compare("126.97797", "126.9779704").passes();
    compare(".nan", ".nan").passes();
    compare("1.5", ".nan").fails(&["it is 1.5"]);
}
