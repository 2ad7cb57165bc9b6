//! The scripts of the config file: what they see, and what they write.

use crate::config::check;
use crate::harness::*;

const WORK: &str = "action: work, type: demo/action/Work";
const DOES_6: &str = "servers: {work: [{result: {done: 6}}, {outcome: aborted}]}";

#[test]
fn after_runs_on_success_with_the_ports_and_both_messages() {
    let config = format!(
        "nodes: {{Count: {{{WORK}, set: {{goal.amount: 2}}, after: 'total := result.done * factor + goal.amount; runs += 1',
           ports: {{factor: {{type: int, default: 1}}, total: {{type: int}}, runs: {{}}}}}}}}\nblackboard: {{n: 0}}"
    );
    let count = r#"<Count factor="3" total="{sum}" runs="{n}"/>"#;
    let folder = Folder::new(&sequence(&[count, count]));
    let run = folder.simulate_with(&config, DOES_6);
    assert_eq!([run.entry("sum"), run.entry("n"), run.entry("total")], ["20", "1", "null"]);
    let ports = [
        r#"<input_port name="factor""#,
        r#"<output_port name="total""#,
        r#"<inout_port name="runs""#,
    ];
    folder.run(&["model", "--config", "config.yaml"]).gives(0, &ports);
}

#[test]
fn a_port_with_a_field_that_before_changes_stays_private_unless_it_has_a_direction() {
    let folder = Folder::new(r#"<Work amount="{n}" was="{old}"/>"#);
    for (more, left) in [
        ("", "4"),
        (", type: int", "4"),
        (", direction: inout", "8"),
        (", type: int, direction: inout", "8"),
    ] {
        let config = format!(
            "nodes: {{Work: {{{WORK}, before: 'was := amount; amount *= 2', ports: {{amount: {{field: goal.amount{more}}}, was: {{}}}}}}}}\nblackboard: {{n: 4}}"
        );
        let run = folder.simulate_with(&config, DOES_6);
        assert_eq!(run.messages(), [r#"0 goal work {"amount":8,"steps":[]}"#], "{more}");
        assert_eq!([run.entry("n"), run.entry("old")], [left, "4"], "{more}");
    }
}

#[test]
fn before_and_after_serve_topics_and_the_log_and_before_may_edit_the_message() {
    let config = "nodes:
      Say: {publish: level, type: demo/msg/Level, before: 'message.value := message.value + more', after: said := message.value,
            ports: {base: message.value, more: {}, said: {}}}
      Hear: {subscribe: level, type: demo/msg/Level, set: {wait: true}, after: 'heard := message.value * 2', ports: {heard: {}}}
      Tell: {log: 'it is {word}', before: \"word := format('{:.2}', level)\", ports: {level: {}, word: {type: string}}}";
    let nodes = [
        r#"<Say base="1" more="0.5" said="{a}"/>"#,
        r#"<Hear heard="{b}"/>"#,
        r#"<Tell level="{b}"/>"#,
    ];
    let run = Folder::new(&sequence(&nodes)).simulate_with(config, "");
    assert_eq!([run.gives(0, &["it is 3.00"]).entry("a"), run.entry("b")], ["1.5", "3.0"]);
}

#[test]
fn succeed_if_sees_a_port_unless_an_entry_hides_it_which_gets_a_warning() {
    let config = format!(
        "nodes: {{Work: {{{WORK}, set: {{succeed_if: result.done >= least}}, ports: {{least: {{}}}}}}}}"
    );
    let end = |folder: &Folder| folder.simulate_with(&config, DOES_6).end();
    let plain = Folder::new(r#"<Work least="7"/>"#);
    assert_eq!(end(&plain), "0 FAILURE");
    check(&plain, &config).gives(0, &["0 warnings"]);
    let hidden =
        Folder::new(&sequence(&[r#"<Script code="least := 1"/>"#, r#"<Work least="7"/>"#]));
    assert_eq!(end(&hidden), "0 SUCCESS");
    check(&hidden, &config).gives(0, &["the entry `least` hides this node's port"]);
}

#[test]
fn ports_that_go_nowhere_get_a_warning_unless_they_are_inputs_beside_one_that_is_used() {
    let folder = Folder::new(r#"<Work speed="7"/>"#);
    let with = |ports| check(&folder, &format!("nodes: {{Work: {{{WORK}, ports: {{{ports}}}}}}}"));
    with("speed: {}").gives(0, &["unused-port", "does nothing with its port `speed`"]);
    with("speed: {}, amount: goal.amount").gives(0, &["0 warnings"]);
    with("speed: goal.amount, done: {direction: output}").gives(0, &["its port `done`"]);
}

#[test]
fn the_ports_of_a_script_may_have_types() {
    let config = "nodes:
      Speed: {script: 'out := on ? x : 0', ports: {x: {type: double}, on: {type: bool, default: 'True'}, out: {}}}
      Named: {condition: 'bay := has(id) ? id : \"none\"; true', ports: {id: {type: string}, bay: {}}}";
    let nodes = [
        r#"<Speed x="1" out="{v}"/>"#,
        r#"<Speed x="0.5" out="{v}"/>"#,
        r#"<Named id="007" bay="{a}"/>"#,
        r#"<Named id="{unset}" bay="{b}"/>"#,
    ];
    let run = Folder::new(&sequence(&nodes)).simulate_with(config, "");
    assert_eq!(["v", "a", "b"].map(|key| run.entry(key)), ["0.5", r#""007""#, r#""none""#]);
    check(&Folder::new(r#"<Speed x="fast"/>"#), config).is_refused(&["takes double"]);
}

fn with_subtree(attributes: &str, node: &str) -> Folder {
    let trees = format!(
        r#"<BehaviorTree ID="Main"><SubTree ID="Leg" {attributes}/></BehaviorTree><BehaviorTree ID="Leg">{node}</BehaviorTree>"#
    );
    let folder = Folder::new("");
    folder.write(
        "tree.xml",
        format!(r#"<root BTCPP_format="4" main_tree_to_execute="Main">{trees}</root>"#),
    );
    folder
}

#[test]
fn a_declared_node_sees_a_topics_entry_from_a_subtree_that_has_none_of_its_own() {
    let config = r#"
nodes:
  Script1: {condition: "has(cell) ? cell.value > 0.2 : true"}
  Piece: {tree: <ScriptCondition code="cell.value > 0.2"/>}
  Field: {service: ask, type: demo/srv/Ask, set: {succeed_if: cell.value > 0.2}}
topics: {cell: {topic: cell, type: demo/msg/Level}}
blackboard: {spare: {value: 0.9}}"#;
    let scenario = "servers: {ask: [{}]}\nevents: [{at_ms: 0, publish: {topic: cell, message: {value: 0.01}}}]";
    for node in ["<Script1/>", "<Piece/>", "<Field/>"] {
        assert_eq!(
            with_subtree("", node).simulate_with(config, scenario).end(),
            "0 FAILURE",
            "{node}"
        );
        assert_eq!(
            with_subtree(r#"cell="{spare}""#, node).simulate_with(config, scenario).end(),
            "0 SUCCESS",
            "{node}"
        );
    }
}

#[test]
fn a_subtrees_literal_reaches_a_field_as_it_was_written() {
    let nodes = sequence(&[&ASK.replace("why", "{bay}"), &work(r#"goal.steps="{bay}""#)]);
    let run = with_subtree(r#"bay="2.50""#, &nodes).simulate("servers: {ask: [{}], work: [{}]}");
    assert_eq!(
        run.messages(),
        [r#"0 call ask {"question":"2.50"}"#, r#"0 goal work {"amount":7,"steps":[2.5]}"#]
    );
}

#[test]
fn on_message_runs_for_each_message_in_order_and_is_checked() {
    let config = |script: &str| {
        format!(
            "blackboard: {{all: []}}\ntopics:\n  level: {{topic: level, type: demo/msg/Level, on_message: '{script}'}}"
        )
    };
    let events = [1, 2, 2].map(|value| {
        format!("{{at_ms: 0, publish: {{topic: level, message: {{value: {value}}}}}}}")
    });
    let (folder, events) = (
        Folder::new(r#"<ScriptCondition code="last == 2"/>"#),
        format!("events: [{}]", events.join(", ")),
    );
    let good = config("all += [message.value]; last := level.value");
    assert_eq!(folder.simulate_with(&good, &events).gives(0, &[]).entry("all"), "[1.0,2.0,2.0]");
    check(&folder, &good).gives(0, &["0 warnings"]);
    check(&folder, &config("last := message.valu"))
        .is_refused(&["did you mean `value`", "config.yaml:3"]);
    check(&folder, &config("last := ")).is_refused(&["expected a value", "config.yaml:3"]);
    let failing = folder.simulate_with(&config("last := 2; x := lost"), &events);
    assert_eq!(failing.log.matches("`on_message` of `level` failed").count(), 1, "{}", failing.log);
}

#[test]
fn now_is_the_time_that_a_stamp_takes_and_random_numbers_repeat_in_a_test() {
    let folder = Folder::new(&sequence(&[
        r#"<Sleep msec="1500"/><Script code="t := now(); r := random()"/>"#,
        r#"<RosPublish topic="at" type="builtin_interfaces/msg/Time" message="{t}"/>"#,
    ]));
    let run = folder.simulate("servers: {}");
    assert_eq!(run.messages(), [r#"1500 publish at {"nanosec":500000000,"sec":1}"#]);
    assert_eq!(run.entry("r"), folder.simulate("servers: {}").entry("r"));
}

#[test]
fn before_starts_from_a_literal_each_time() {
    let config = format!(
        "nodes: {{Work: {{{WORK}, before: 'n *= 2; goal.amount := n', ports: {{n: {{}}}}}}}}"
    );
    let run = Folder::new(r#"<Repeat num_cycles="2"><Work n="2"/></Repeat>"#)
        .simulate_with(&config, "servers: {work: [{}]}");
    assert_eq!(run.messages(), [r#"0 goal work {"amount":4,"steps":[]}"#; 2]);
}

#[test]
fn check_warns_of_a_before_that_edits_a_message_which_is_not_sent() {
    let config = format!("nodes: {{Work: {{{WORK}, before: 'request.amount := 1'}}}}");
    check(&Folder::new("<Work/>"), &config)
        .gives(0, &["`request` is an entry here", "the `goal`", "config.yaml:1"]);
}

#[test]
fn a_wrong_field_or_entry_in_a_declaration_is_told_with_the_config_files_line() {
    let node = |key: &str| {
        format!("nodes:\n  Work:\n    action: work\n    type: demo/action/Work\n    {key}")
    };
    let folder = Folder::new("<Work/>");
    check(&folder, &node("after: n := result.doen"))
        .is_refused(&["`doen`", "`after` is set at config.yaml:5"]);
    check(&folder, &node("before: goal.amount := lost"))
        .gives(0, &["`lost`", "`before` is set at config.yaml:5"]);
}

#[test]
fn check_warns_of_entries_that_the_config_file_names_in_vain() {
    let folder = Folder::new(r#"<Script code="stop := 1"/>"#);
    check(&folder, "keep: [stop,\n  sotp]")
        .gives(0, &["config.yaml:2", "did you mean `stop`", "1 warning"]);
    let topic = "topics: {level: {topic: level, type: demo/msg/Level, on_message: 'v := message.value; v *= 2; sum += v'}}";
    check(&folder, topic).gives(0, &["`sum`, which has no first value", "1 warning"]);
    check(&folder, &format!("{topic}\nblackboard: {{sum: 0}}")).gives(0, &["0 warnings"]);
}
