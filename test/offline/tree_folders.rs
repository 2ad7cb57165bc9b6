//! The config file's `trees` and `enums`, and files as other tools leave them.

use crate::config::check;
use crate::harness::*;

fn file(id: &str, node: &str) -> String {
    format!(r#"<root BTCPP_format="4"><BehaviorTree ID="{id}">{node}</BehaviorTree></root>"#)
}

fn setting(value: &str) -> String {
    format!(r#"<Script code="@from := {value}"/>"#)
}

#[test]
fn any_tree_below_a_folder_beside_the_config_file_can_be_a_subtree() {
    let folder = Folder::new(r#"<SubTree ID="Dock"/>"#);
    folder.write("robot/skills/far/dock.xml", file("Dock", r#"<SubTree ID="Plug"/>"#));
    folder.write("robot/plug.tree", file("Plug", &setting("DOCKED")));
    folder
        .write("robot/skills/package.xml", "<package/>")
        .write("robot/skills/.old/a.xml", "<root");
    folder.write("robot/skills/unused.xml", file("Main", "<NotDeclared/>"));
    folder.write("robot/config.yaml", "trees: [skills/, plug.tree]\nenums: {DOCKED: 4}");
    folder.test("config: robot/config.yaml\nexpect: {blackboard: {from: 4}}").passes();
    folder
        .test("config: robot/config.yaml\nenums: {DOCKED: 5}\nexpect: {blackboard: {from: 5}}")
        .passes();
    folder.run(&["check", "tree.xml", "--config", "robot/config.yaml"]).gives(0, &["0 warnings"]);
}

#[test]
fn of_two_trees_with_one_id_the_first_is_used_with_a_warning_if_any_is() {
    let folder = Folder::new(r#"<SubTree ID="Dock"/>"#);
    for (name, id) in [("a", "Dock"), ("b", "Dock"), ("c", "Spare"), ("d", "Spare")] {
        folder.write(&format!("{name}.xml"), file(id, &setting(&format!("'{name}'"))));
    }
    assert_eq!(folder.simulate_with("trees: [.]", "").entry("from"), r#""a""#);
    check(&folder, "trees: [.]").gives(0, &["`Dock` is defined twice", "b.xml:1", "1 warning"]);
}

#[test]
fn a_folder_that_is_missing_or_has_a_broken_tree_is_refused() {
    let folder = Folder::new("<AlwaysSuccess/>");
    check(&folder, "enums:\ntrees: [skils]").is_refused(&["cannot read `skils`", "config.yaml:2"]);
    folder.write("skills/a.xml", "<root>\n<BehaviorTree>");
    check(&folder, "trees: [skills]").is_refused(&["skills/a.xml:2"]);
}

#[test]
fn a_project_with_several_missions_is_sound_and_each_is_checked() {
    let folder = Folder::new("<AlwaysSuccess/>");
    folder.write(
        "all.btproj",
        r#"<root BTCPP_format="4"><include path="tree.xml"/><include path="b.xml"/></root>"#,
    );
    let check = |node| folder.write("b.xml", file("B", node)).run(&["check", "all.btproj"]);
    check("<AlwaysFailure/>").gives(0, &["0 warnings"]);
    check("<Slep/>").is_refused(&["b.xml:1", "1 error"]);
    folder.run(&["simulate", "all.btproj"]).is_refused(&["nothing says which to run"]);
}

#[test]
fn the_early_threshold_of_a_parallel_is_of_version_3() {
    let parallel = r#"<Parallel threshold="2" failure_threshold="2"><AlwaysFailure/><AlwaysSuccess/><AlwaysSuccess/></Parallel>"#;
    let folder = Folder::new("");
    folder.write("tree.xml", format!("<root><BehaviorTree>{parallel}</BehaviorTree></root>"));
    assert_eq!(
        folder.simulate("").gives(0, &["here it is `success_threshold`"]).end(),
        "0 SUCCESS"
    );
}

#[test]
fn many_replies_at_once_do_not_each_take_a_tick() {
    let folder = Folder::new(&format!("<Parallel>{}</Parallel>", work("").repeat(400)));
    let run = folder.simulate("servers: {work: [{run_ms: 5}]}");
    assert_eq!(run.end(), "5 SUCCESS");
    assert!(run.ticks().len() < 200, "{}", run.ticks().len());
}

#[test]
fn a_link_to_a_file_that_is_gone_is_passed_over() {
    let folder = Folder::new(r#"<SubTree ID="Dock"/>"#);
    folder.write("skills/dock.xml", file("Dock", "<AlwaysSuccess/>"));
    std::os::unix::fs::symlink("gone.xml", folder.path("skills/stale.xml")).unwrap();
    check(&folder, "trees: [skills]").gives(0, &["0 warnings"]);
}
