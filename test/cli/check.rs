//! `tickwood check`. The engine's tests have a snapshot of each diagnostic.

use serde_json::json;

use crate::folder::{Folder, tree};

const MODELS: &str = r#"<root><TreeNodesModel>
    <Action ID="Drive"><input_port name="speed" type="double"/></Action>
</TreeNodesModel></root>"#;

#[test]
fn a_clean_file_gives_only_the_count() {
    let output = Folder::with_tree("<AlwaysSuccess/>").run("check tree.xml");
    assert_eq!(output.exits(0).stdout, "checked 1 file: 0 errors, 0 warnings\n");
    assert_eq!(output.stderr, "");
}

#[test]
fn every_problem_of_every_file_is_reported_in_one_run() {
    let folder = Folder::with_tree(r#"<Sequence><Slep/><Sleep msec="soon"/></Sequence>"#);
    folder.write("other.xml", &tree(r#"<ScriptCondition code="never_set"/>"#));
    folder
        .run("check tree.xml other.xml missing.xml")
        .exits(2)
        .prints("checked 3 files: 3 errors, 1 warning")
        .complains("tree.xml:2:12")
        .complains("did you mean `Sleep`?")
        .complains("`never_set`")
        .complains("cannot read `missing.xml`");
}

#[test]
fn a_warning_alone_exits_with_0() {
    let folder = Folder::with_tree(r#"<ScriptCondition code="never_set"/>"#);
    folder.run("check tree.xml").exits(0).prints("0 errors, 1 warning");
}

#[test]
fn json_has_a_version_and_each_place() {
    let output = Folder::with_tree("<Slep/>").run("check tree.xml --format json");
    let diagnostic = json!({
        "severity": "error", "code": "unknown-node", "message": "there is no node `Slep`",
        "file": "tree.xml", "line": 2, "column": 2, "help": "did you mean `Sleep`?", "note": null,
    });
    let expected = json!({"version": 1, "errors": 1, "warnings": 0, "diagnostics": [diagnostic]});
    assert_eq!(output.exits(2).json(), [expected]);
    assert_eq!(output.stderr, "");
}

#[test]
fn an_unknown_node_may_be_allowed() {
    let folder = Folder::with_tree(r#"<Drive speed="2"/>"#);
    folder.run("check tree.xml").exits(2);
    folder.run("check tree.xml --allow-unknown").exits(0).prints("0 errors, 1 warning");
}

#[test]
fn a_model_file_describes_nodes_and_their_ports() {
    let folder = Folder::with_tree(r#"<Drive speed="2"/>"#);
    folder.write("nodes.xml", MODELS).write("typo.xml", &tree(r#"<Drive sped="2"/>"#));
    folder.run("check tree.xml --models nodes.xml").exits(0).prints("0 errors, 0 warnings");
    folder.run("check typo.xml --models nodes.xml").exits(2).complains("did you mean `speed`?");
}

#[test]
fn the_config_file_gives_nodes_and_entries() {
    let folder = Folder::with_tree(r#"<Greet _while="polite"/>"#);
    folder.write("config.yaml", "nodes: {Greet: {log: Hello}}\nblackboard: {polite: true}");
    folder.run("check tree.xml --config config.yaml").exits(0).prints("0 errors, 0 warnings");
}

#[test]
fn field_paths_and_literals_are_checked_against_msg_files() {
    let publish =
        r#"<RosPublish topic="t" type="demo/msg/Level" message.valeu="1" message.on="7x"/>"#;
    let folder = Folder::with_tree(publish);
    folder.write("types/demo/msg/Level.msg", "float32 value\nbool on");
    let output = folder.run("check tree.xml --interfaces types");
    output.exits(2).prints("2 errors").complains("did you mean `value`?").complains("7x");
}

#[test]
fn an_include_finds_a_package_through_the_ament_index() {
    let folder = Folder::new();
    folder.write(
        "tree.xml",
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
             <include ros_pkg="skills" path="trees/dock.xml"/>
           </root>"#,
    );
    folder.run("check tree.xml").exits(2).complains("has the package `skills`");
    folder.write("ros/share/ament_index/resource_index/packages/skills", "");
    folder.write("ros/share/skills/trees/dock.xml", &tree("<AlwaysSuccess/>"));
    folder.run("simulate tree.xml").exits(0);
    folder.run("check package://skills/trees/dock.xml").exits(0);
}

#[test]
fn the_main_tree_and_the_dialect_can_be_chosen() {
    let folder = Folder::new();
    folder.write(
        "tree.xml",
        r#"<root>
             <BehaviorTree ID="A"><Repeat num_cycles="2"><AlwaysSuccess/></Repeat></BehaviorTree>
             <BehaviorTree ID="B"><AlwaysFailure/></BehaviorTree>
           </root>"#,
    );
    folder.run("check tree.xml").exits(2).complains("`A`").complains("`B`");
    folder.run("check tree.xml --main-tree A").exits(0).complains("read as version 3");
    folder.run("check tree.xml --main-tree A --dialect 4").exits(0).prints("0 warnings");
    folder.run("check tree.xml --dialect 5").exits(2);
}

#[test]
fn with_a_config_file_a_node_that_could_not_run_is_named() {
    let folder = Folder::with_tree(r#"<Drive speed="2"/>"#);
    folder.write("nodes.xml", MODELS).write("config.yaml", "nodes: {}");
    let check = "check tree.xml --models nodes.xml --config config.yaml";
    folder.run(check).exits(0).prints("1 warning").complains("only describes it");
    folder.run(&format!("{check} --allow-unknown")).exits(0).prints("0 warnings");
}
