//! The config file: what its nodes do, and what its mistakes are told.

use crate::harness::*;

pub fn check(folder: &Folder, config: &str) -> Run {
    let arguments = ["check", "tree.xml", "--config", "config.yaml", "--interfaces", "types"];
    folder.write("config.yaml", config).run(&arguments)
}

#[test]
fn a_port_wins_over_set_and_a_lookup_reads_the_table_as_it_is_then() {
    let raise = r#"<Script code="sizes.big = 30"/>"#;
    let nodes = ["<Work/>", r#"<Work amount="2"/>"#, raise, r#"<Sized size="big" note="unused"/>"#];
    let folder = Folder::new(&sequence(&nodes));
    folder.write(
        "config.yaml",
        "nodes:
          Work: &work {action: work, type: demo/action/Work, set: {goal.amount: 1}, ports: {amount: goal.amount}}
          Sized: {<<: *work, ports: {size: {field: goal.amount, lookup: sizes}, note: }}\n\
        blackboard: {sizes: {big: 3}}",
    );
    let goals = [1, 2, 30].map(|amount| format!("{{goal: work, with: {{amount: {amount}}}}}"));
    let test = format!(
        "config: config.yaml
        servers: {{work: [{{outcome: succeeded}}]}}
        expect: {{status: SUCCESS, in_order: [{}]}}",
        goals.join(", ")
    );
    folder.test(&test).passes();
}

#[test]
fn a_section_whose_entries_are_commented_out_is_empty() {
    let config = "libraries:\ntopics:\nserve:\nblackboard:\n  # speed: 1\n\
                  nodes:\n  Greet:\n    log: hello\n    set:\n    ports:\n";
    check(&Folder::new("<Greet/>"), config).gives(0, &["0 errors, 0 warnings"]);
}

#[test]
fn a_mistake_is_told_with_its_line_and_cause() {
    let folder = Folder::new("<AlwaysSuccess/>");
    let topic = |more| format!("topics:\n  a: {{topic: a, type: demo/msg/Level, {more}}}");
    for (config, cause) in [
        ("nodes: {}\nnode: {}", "did you mean `nodes`"),
        (&topic("max_age: 1"), "did you mean `max_age_ms`"),
        (&topic("qos: relaible"), "did you mean `reliable`"),
        ("topics:\n  a: {topic: a, type: demo/msg/Levl}", "Level"),
        ("nodes: {}\nnodes: {}", "duplicate mapping key `nodes`"),
        ("blackboard:\n  dock: {x: 1, x: 2}", "duplicate mapping key `x`"),
        ("blackboard:\n  speed:\n", "a value is missing here"),
        ("nodes:\n  A:\u{a0}{log:\u{a0}a}", "line 2 has a no-break space"),
        ("# 倉庫の地図と充電器の場所\nblackboard: {a: [}", "mismatched bracket"),
        ("nodes:\n\u{3000}A: {log: a}", "line 2 has a full-width space"),
        ("nodes: # 节点，动作\n  A：{log：a}", "line 2 has a full-width colon"),
        ("nodes:\n  A:\n", "expected a mapping"),
        ("nodes:\n  A: {log: a, before: }", "a value is missing here"),
        ("nodes:\n  A: {log: a, set: {level: {key}}}", r#"write `"{key}"`"#),
        ("nodes:\n  A: {condition: !docked }", "put the text in quotes"),
        ("nodes:\n  A: {condition: ! docked}", "put the text in quotes"),
        (&topic("wait_ms: 5s"), "expected a whole number"),
        ("nodes:\n\tA: {log: a}", "tabs"),
        ("nodes:\n  A: {log: a, script: b}", "needs exactly one of"),
        ("nodes:\n  A: {log: {a}}", "put it in quotes"),
        ("nodes:\n  A: {action: a}", "needs a `type`"),
        ("nodes:\n  A: {log: a, set: {levl: warn}}", "did you mean `level`"),
        ("nodes:\n  A: {log: a, ports: {b: {feild: text}}}", "did you mean `field`"),
        ("serve:\n  job: {type: demo/action/Work}", "needs a `tree`"),
        ("serve:\n  job: {type: demo/action/Work, tree: Mian}", "did you mean `Main`"),
    ] {
        check(&folder, config).is_refused(&["config.yaml:2", cause]);
    }
}

#[test]
fn deep_nesting_and_runaway_aliases_are_refused_with_the_limit() {
    let folder = Folder::new("<AlwaysSuccess/>");
    let deep = format!("blackboard: {}1{}", "{a: ".repeat(100_000), "}".repeat(100_000));
    check(&folder, &deep).is_refused(&["config.yaml:1", "more than 64 deep"]);

    check(&folder, &"[".repeat(100_000)).is_refused(&["more than 64 deep"]);

    let long = format!("blackboard: {{a: &a {}, b: [{}]}}", "x".repeat(1 << 20), "*a,".repeat(70));
    check(&folder, &long).is_refused(&["aliases expand to more than 64 MiB"]);

    let level = |n| format!("  a{0}: &a{0} [{1}]\n", n + 1, format!("*a{n}, ").repeat(9));
    let runaway = format!("blackboard:\n  a0: &a0 x\n{}", String::from_iter((0..20).map(level)));
    check(&folder, &runaway).is_refused(&["aliases expand to more than 50000"]);
}

#[test]
fn long_comments_and_a_much_used_anchor_are_within_the_limits() {
    let comments = "  # 주석\n".repeat(500);
    let uses = String::from_iter((0..500).map(|n| format!("  b{n}: *a\n")));
    let config = format!("blackboard:\n  a: &a\n{comments}  -\n{comments}    1\n{uses}");
    check(&Folder::new("<AlwaysSuccess/>"), &config).gives(0, &["0 errors"]);
}

#[test]
fn set_takes_a_list_with_nan_and_infinity() {
    let config =
        "nodes: {Work: {action: work, type: demo/action/Work, set: {goal.steps: [.nan, -.inf]}}}";
    Folder::new("<Work/>")
        .write("config.yaml", config)
        .test(
            "config: config.yaml
            servers: {work: [{}]}
            expect: {in_order: [{goal: work, with: {steps: [.nan, -.inf]}}]}",
        )
        .passes();
}

#[test]
fn a_port_with_semicolons_can_be_taken_apart() {
    let folder = Folder::new(&sequence(&[r#"<Work job="2; 0.5"/>"#, "<Work/>"]));
    folder.write(
        "config.yaml",
        "nodes:
          Work:
            action: work
            type: demo/action/Work
            before: amount = job[0] * 3
            ports:
              job: {type: 'double[]', field: goal.steps, default: [1]}
              amount: {type: int, default: 0, field: goal.amount}",
    );
    let goal = "{goal: work, with: {amount: 6, steps: [2, 0.5]}}, {goal: work, with: {amount: 3}}";
    let servers = "servers: {work: [{outcome: succeeded}]}";
    folder
        .test(&format!("config: config.yaml\n{servers}\nexpect: {{in_order: [{goal}]}}"))
        .passes();
}

#[test]
fn a_port_that_groot2_left_blank_counts_as_not_given() {
    let config = "nodes:
          Work: {action: work, type: demo/action/Work, ports: {amount: {field: goal.amount, default: 2}}}
          Above: {condition: 1 > share, ports: {share: {default: 0.2}}}
          Strict: {action: work, type: demo/action/Work, ports: {amount: {field: goal.amount, required: true}}}";
    let folder = Folder::new(&sequence(&[r#"<Above share=""/>"#, r#"<Work amount=""/>"#]));
    let expect = "expect: {in_order: [{goal: work, with: {amount: 2}}]}";
    let test = format!("config: config.yaml\nservers: {{work: [{{}}]}}\n{expect}");
    folder.write("config.yaml", config).test(&test).passes();
    check(&Folder::new(r#"<Strict amount=""/>"#), config).is_refused(&["`amount`, which is blank"]);
}

#[test]
fn a_list_reaches_a_script_as_a_list() {
    let config = "nodes: {Count: {script: 'count := len(stops)', ports: {stops: {default: [a, b]}, count: {}}}}";
    let folder = Folder::new(r#"<Count count="{count}"/>"#);
    folder
        .write("config.yaml", config)
        .test("config: config.yaml\nexpect: {blackboard: {count: 2}}")
        .passes();
}

#[test]
fn a_list_is_not_sent_as_text() {
    let config = "nodes: {Ask: {service: ask, type: demo/srv/Ask, set: {request.question: [a]}}}";
    check(&Folder::new("<Ask/>"), config).is_refused(&["cannot hold a list", "config.yaml:1"]);
}

#[test]
fn only_a_plain_root_entry_can_be_kept() {
    let folder = Folder::new(r#"<Script code="stop := 1"/>"#);
    check(&folder, "keep: [stop]").gives(0, &["0 errors, 0 warnings"]);
    for key in ["dock.x", "'{stop}'", "'@stop'", "''"] {
        check(&folder, &format!("keep: [{key}]")).is_refused(&["config.yaml:1", "plain key"]);
    }
    let topic = "topics: {name: {topic: name, type: std_msgs/msg/String}}\nkeep: [name]";
    check(&folder, topic).is_refused(&["config.yaml:2", "would be stale"]);
}
