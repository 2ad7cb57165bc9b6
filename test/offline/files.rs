//! The keys of a test file that name other files and set the clock, and the example trees' tests.

use std::fs;

use crate::harness::*;

#[test]
fn every_example_tree_has_tests_that_pass() {
    let run = Folder::new("").run(&["test", &format!("{ROOT}/trees")]);
    assert_eq!(run.gives(0, &["0 failed"]).log, "");
    for entry in fs::read_dir(format!("{ROOT}/trees")).unwrap() {
        if let Some(tree) = entry.unwrap().file_name().to_str().unwrap().strip_suffix(".xml") {
            run.gives(0, &[&format!("tests/{tree}_")]);
        }
    }
}

#[test]
fn paths_are_relative_to_the_test_file_and_the_command_line_wins() {
    let folder = Folder::new(r#"<Sequence><Say/><Script code="sum := a + b + c"/></Sequence>"#);
    let params = |b| format!("/**:\n  ros__parameters: {{blackboard: {{b: {b}, c: 0}}}}");
    folder
        .write("config.yaml", "nodes: {Say: {publish: said, type: demo/msg/Level}}\nblackboard: {a: 1, b: 0}")
        .write("params.yaml", params(20))
        .write("other.yaml", params(40))
        .write(
            "deep/a.test.yaml",
            "{tree: ../tree.xml, config: ../config.yaml, params: ../params.yaml, interfaces: [., ../types],
              blackboard: {c: 300}, expect: {blackboard: {sum: 321}}}",
        );
    folder.run(&["test", "deep"]).passes();
    folder.run(&["test", "deep", "--params", "other.yaml"]).fails(&["it is 341"]);
}

#[test]
fn main_tree_and_dialect_choose_what_runs() {
    let folder = Folder::new("");
    folder.write(
        "tree.xml",
        r#"<root main_tree_to_execute="A"><BehaviorTree ID="A"><AlwaysFailure/></BehaviorTree>
           <BehaviorTree ID="B"><Parallel success_threshold="1"><AlwaysSuccess/></Parallel></BehaviorTree></root>"#,
    );
    folder.test("dialect: 3\nexpect: {status: FAILURE}").passes();
    folder.test("dialect: 3\nmain_tree: B\nexpect: {status: SUCCESS}").passes();
    folder.test("dialect: 5\nexpect: {status: SUCCESS}").is_refused(&["`dialect` is 3 or 4"]);
}

#[test]
fn a_mock_that_cannot_read_an_input_gets_one_warning() {
    let folder = Folder::new(r#"<Go to="{dock}"/>"#);
    let test = |blackboard: &str| {
        let go = "{returns: [RUNNING, SUCCESS], ports: {to: {type: int}, not_given: {}}}";
        folder.test(&format!(
            "blackboard: {blackboard}\nmocks: {{Go: {go}}}\nexpect: {{status: SUCCESS}}"
        ))
    };
    let warning = "warning: the mock `Go` could not read its input `to`: entry `dock`";
    assert_eq!(test("{}").gives(0, &[]).log, format!("{warning} is not set\n"));
    test("{dock: far}").gives(0, &[warning, "is no int"]);
    test("{dock: 3}").passes();
}

#[test]
fn mocks_and_enums_serve_in_a_test() {
    let tree =
        r#"<Sequence><Look colour="{seen}"/><ScriptCondition code="seen == RED"/></Sequence>"#;
    Folder::new(tree)
        .test(
            "enums: {RED: 4}
            mocks: {Look: {returns: [RUNNING, SUCCESS], ports: {colour: {direction: output, type: int, writes: 4}}}}
            expect: {status: SUCCESS, in_order: [{node: Look, status: SUCCESS, after_ms: 100}]}",
        )
        .passes();
}

#[test]
fn a_mock_has_the_ports_of_a_model_and_of_the_config_file() {
    let folder = Folder::new("");
    folder
        .write("config.yaml", "nodes: {Report: {log: Done, ports: {words: text}}}")
        .write(
            "nodes.xml",
            r#"<root BTCPP_format="4"><TreeNodesModel><Action ID="Drive">
                 <input_port name="to"/><output_port name="left"/><output_port name="error"/>
               </Action></TreeNodesModel></root>"#,
        )
        .write(
            "tree.xml",
            r#"<root BTCPP_format="4"><include path="nodes.xml"/><BehaviorTree ID="Main"><Sequence>
                 <Drive to="dock" left="{left}" error="{error}"/><Report words="{left}"/>
               </Sequence></BehaviorTree></root>"#,
        );
    let run = folder.simulate(
        "config: config.yaml
        mocks: {Report: {}, Drive: {ports: {left: {writes: 4}}}}",
    );
    let calls = &run.gives(0, &[]).ticks()[0]["calls"];
    assert_eq!(calls[0]["inputs"].to_string(), r#"{"to":"dock"}"#);
    assert_eq!(calls[1]["inputs"].to_string(), r#"{"words":4}"#);
}

#[test]
fn a_parameter_file_is_read_as_the_node_reads_it() {
    let folder = Folder::new(SAY);
    let run = |params: &str| folder.write("params.yaml", params).simulate("params: params.yaml");
    let section = |node, text| format!("{node}:\n  ros__parameters:\n    {text}\n");
    let (own, all) = (section("tickwood", "blackboard.a: 1"), section("/**", "blackboard.a: 2"));
    assert_eq!(run(&format!("{own}{all}")).history("a"), ["0: 2"]);
    assert_eq!(run(&format!("{all}{own}")).history("a"), ["0: 1"]);
    let [far, near, other, renamed] = ["/one/**", "/one/tickwood", "/two/tickwood", "my_tree"]
        .map(|node| section(node, "blackboard.a: 3"));
    assert_eq!(run(&format!("{own}{far}{other}")).history("a"), ["0: 1"]);
    assert_eq!(run(&format!("{all}{renamed}")).history("a"), ["0: 3"]);
    assert_eq!(run(&format!("{all}{far}{near}")).history("a"), ["0: 3"]);
    run(&format!("{near}{other}")).is_refused(&["which node is meant", "`/two/tickwood`"]);
    run("ros__parameters: {tick_hz: 5.0}").is_refused(&["under the name of a node"]);
    run(&section("/**", "blackboard: {a: &x 1, b: *x}")).is_refused(&["params.yaml:3", "aliases"]);
    let values = run(&section("/**", "blackboard: {a: 010, b: 1_000, c: off}")).ticks();
    assert_eq!(values[0]["blackboard"].to_string(), r#"{"a":8,"b":"1_000","c":false}"#);
    run(&section("/**", "blackbord.a: 1"))
        .gives(0, &["params.yaml:3", "did you mean `blackboard`"]);
    run(&section("/**", "tick_hz: 1.0e+8")).is_refused(&["params.yaml:3", "`tick_hz` cannot be"]);
    run(&section("/**", "blackboard.a: [1, 2.5]")).is_refused(&["params.yaml:3", "of one type"]);
    for nested in ["blackboard.a: [[1]]", "blackboard:\n      a: {b: [{x: 1}]}"] {
        run(&section("/**", nested)).is_refused(&["params.yaml:", "holds only scalars"]);
    }
    let repeated = |node| section(node, "rate: 1\n    serial: null\n    rate: 2");
    assert_eq!(run(&format!("{}{own}", repeated("lidar"))).history("a"), ["0: 1"]);
    run(&repeated("tickwood")).is_refused(&["params.yaml:5", "`rate` is given twice"]);
    run(&section("/**", "for_another_node: [{x: 1}]")).gives(0, &[]);
    let long = format!("{0}: {{{0}: 1}}", "a".repeat(600));
    run(&section("/**", &long)).is_refused(&["params.yaml:3", "the limit of 1024 bytes"]);
    let open_block = "/**:\n  ros__parameters:\n    blackboard.a: |\n      x";
    assert_eq!(run(open_block).ticks()[0]["blackboard"]["a"], "x");
    assert_eq!(run(&section("/**", "blackboard.a: ~")).ticks()[0]["blackboard"]["a"], "~");
    for missing in ["blackboard.a:", "blackboard.a: [!a, b]"] {
        run(&section("/**", missing)).is_refused(&["params.yaml:3", "a value is missing"]);
    }
    let deep = format!("a: {}", "[".repeat(1000));
    run(&section("/**", &deep)).is_refused(&["params.yaml:3", "more than 64 deep"]);
    run("tickwood:\n  tick_hz: 5.0").is_refused(&["params.yaml:2", "`ros__parameters`"]);
}

#[test]
fn ticks_follow_the_nodes_schedule_only_with_servers_or_a_bag() {
    let folder = Folder::new(r#"<Sleep msec="25"/>"#);
    folder.write("params.yaml", "tickwood: {ros__parameters: {tick_hz: 50.0}}");
    let times = |keys: &str| {
        let ticks = folder.simulate(keys).ticks();
        ticks.iter().map(|tick| tick["time_ms"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(times(""), [0, 100]);
    assert_eq!(times("ticks: 3\ntick_ms: 20"), [0, 20, 40]);
    assert_eq!(times("servers: {}"), [0, 10, 20, 25]);
    assert_eq!(times("servers:"), [0, 10, 20, 25]);
    assert_eq!(times("servers: {}\nparams: params.yaml"), [0, 20, 25]);
    assert_eq!(times("servers: {}\nparams: params.yaml\ntick_ms: 15"), [0, 15, 25]);
    assert_eq!(times("servers: {}\nticks: 2"), [0, 10]);
}

#[test]
fn a_run_stops_at_its_limit_which_is_an_hour_unless_given() {
    let folder = Folder::new(r#"<Sleep msec="7200000"/>"#);
    let test =
        |limit: &str| folder.test(&format!("tick_ms: 60000\n{limit}\nexpect: {{status: SUCCESS}}"));
    test("").fails(&["RUNNING: the time limit was reached", "at 3600000 ms"]);
    test("limit_ms: 500").fails(&["at 500 ms"]);
    test("limit_ms: 7200000").passes();
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let folder = Folder::new(SAY);
    let clean = folder.test("description: Grüße, 你好\nexpect: {status: FAILURE}");
    let text = fs::read_to_string(folder.path("a.test.yaml")).unwrap();
    folder.write("a.test.yaml", format!("\u{feff}{}", text.replace('\n', "  \r\n")));
    assert_eq!(folder.run(&["test", "a.test.yaml"]).gives(1, &["Grüße, 你好"]), &clean);
}

#[test]
fn every_kind_of_file_may_be_utf_16_with_a_name_in_any_script() {
    let folder = Folder::new("");
    let files = [
        (
            "트리 파일.xml",
            r#"<root BTCPP_format="4"><BehaviorTree><Say name="말"/></BehaviorTree></root>"#,
        ),
        (
            "配置 1.yaml",
            "nodes: # 节点\n  Say: {publish: said, type: demo/msg/Level, set: {message.value: '{电量}'}}",
        ),
        ("参数 1.yaml", "/**:\n  ros__parameters:\n    blackboard.电量: 0.5 "),
        ("my types/demo/msg/Level.msg", "# 잔량\nfloat32 value "),
        (
            "a.test.yaml",
            "tree: 트리 파일.xml\nconfig: 配置 1.yaml\nparams: 参数 1.yaml\ninterfaces: my types\n\
             expect: {in_order: [{node: 말}, {publish: said, with: {value: 0.5}}]}",
        ),
    ];
    for (name, text) in files {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        folder.write(name, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    }
    folder.run(&["test", "."]).passes();

    let unmarked = Vec::from_iter("tree: tree.xml".encode_utf16().flat_map(u16::to_le_bytes));
    folder.write("a.test.yaml", unmarked).run(&["test", "."]).is_refused(&["no byte-order mark"]);
}

#[test]
fn digits_with_a_leading_zero_are_text() {
    let run = Folder::new(SAY).simulate("blackboard: {dock: 007}");
    assert_eq!(run.history("dock"), [r#"0: "007""#]);
}

#[test]
fn a_test_that_cannot_be_run_says_why() {
    let folder = Folder::new(SAY);
    for (text, cause) in [
        ("", "this file needs a `tree`"),
        ("tree: tree.xml", "expects nothing"),
        ("tree: tree.xml\nexpects: {}", "did you mean `expect`"),
        ("tree: tree.xml\ntree: tree.xml", "a.test.yaml:2"),
        ("tree: [", "a.test.yaml:1"),
        ("description: Grüße\nexpect:\n\tstatus: SUCCESS", "a.test.yaml:3:"),
        ("tree:\u{a0}tree.xml", "a no-break space"),
        ("description:\nevents:\nexpect:\n  never:\ntree: tree.xml", "expects nothing"),
        ("tick_ms: 0", "`tick_ms` is 1 at least"),
        ("{tree: absent.xml, expect: {status: SUCCESS}}", "absent.xml"),
        ("{tree: tree.xml, expect: {status: SUCCESS}}", "--interfaces"),
        ("{tree: tree.xml, interfaces: absent, expect: {status: SUCCESS}}", "absent"),
    ] {
        folder
            .write("a.test.yaml", text)
            .run(&["test", "."])
            .is_refused(&[cause, "0 passed, 1 failed"]);
    }
}
