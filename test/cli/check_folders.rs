//! `tickwood check` with a folder.

use std::fs;
use std::os::unix::fs::symlink;

use crate::folder::{Folder, tree};

const TWO_TREES: &str = r#"<root BTCPP_format="4">
    <BehaviorTree ID="A"><ScriptCondition code="callers"/></BehaviorTree>
    <BehaviorTree ID="B"><AlwaysFailure/></BehaviorTree>
</root>"#;

/// The file of each diagnostic, in order.
fn files_at_fault(folder: &Folder, arguments: &str) -> Vec<String> {
    let findings = folder.run(&format!("check {arguments} --format json")).json().remove(0);
    let diagnostics = findings["diagnostics"].as_array().unwrap();
    diagnostics.iter().map(|found| found["file"].as_str().unwrap().into()).collect()
}

#[test]
fn every_tree_file_is_checked_once_in_the_order_of_names() {
    let folder = Folder::new();
    for name in ["src/z.xml", "src/deep/er/m.XML", "src/a b.xml", "src/old.xml.bak"] {
        folder.write(name, &tree("<Slep/>"));
    }
    assert_eq!(files_at_fault(&folder, "src"), ["src/a b.xml", "src/deep/er/m.XML", "src/z.xml"]);
    folder.run("check src/z.xml src ./src/deep").exits(2).prints("checked 3 files: 3 errors");
}

#[test]
fn other_xml_is_passed_over() {
    let folder = Folder::with_tree("<AlwaysSuccess/>");
    folder.write("package.xml", "<?xml version=\"1.0\"?><package><name>a</name></package>");
    folder.write("start.launch.xml", "<!-- <root><BehaviorTree> --><launch><node></launch>");
    folder.write("data.xml", "<root><item/></root>");
    folder.write("nodes.xml", &folder.run("model").stdout);
    fs::write(folder.path("latin.xml"), b"<package>\xe9</package>").unwrap();
    folder.run("check .").exits(0).prints("checked 1 file: 0 errors, 0 warnings");
}

#[test]
fn a_broken_tree_file_is_not_passed_over() {
    let utf16 = Vec::from_iter(tree("<AlwaysSuccess/>").bytes().flat_map(|byte| [byte, 0]));
    for broken in [
        &b"<root><BehaviorTree><Sequence></root>"[..],
        b"<root BTCPP_format=\"4><BehaviorTree/></root>",
        b"<BehaviorTree><AlwaysSuccess/></BehaviorTree>",
        b"<roots><BehaviorTree><AlwaysSuccess/></BehaviorTree></roots>",
        b"<root><BehaviourTree><AlwaysSuccess/></BehaviourTree></root>",
        b"<root BTCPP_format=\"4\"><AlwaysSuccess/></root>",
        b"<root><!-- \xe9 --></root>",
        b"",
        &utf16,
    ] {
        let folder = Folder::with_tree("<AlwaysSuccess/>");
        fs::write(folder.path("broken.xml"), broken).unwrap();
        folder.run("check .").exits(2).prints("checked 2 files").complains("broken.xml");
    }
}

#[test]
fn a_folder_with_no_tree_file_is_an_error() {
    let folder = Folder::with_tree("<AlwaysSuccess/>");
    folder.write("src/package.xml", "<package/>");
    let output = folder.run("check src tree.xml");
    output.exits(2).complains("there is no tree file below `src`").prints("1 file: 1 error");
}

#[test]
fn hidden_and_build_folders_are_searched_only_when_named() {
    let folder = Folder::with_tree("<AlwaysSuccess/>");
    folder.write("install/COLCON_IGNORE", "").write("target/CACHEDIR.TAG", "");
    for name in [".git/a.xml", ".#tree.xml", "install/share/a.xml", "target/a.xml", "build/a.xml"] {
        folder.write(name, &tree("<Slep/>"));
    }
    assert_eq!(files_at_fault(&folder, "."), ["./build/a.xml"]);
    assert_eq!(files_at_fault(&folder, ".git install"), [".git/a.xml", "install/share/a.xml"]);
}

#[test]
fn links_are_followed_but_not_round_a_loop() {
    let folder = Folder::with_tree("<Slep/>");
    folder.write("src/own/a.xml", &tree("<Slep/>")).write("skills/b.xml", &tree("<Slep/>"));
    for (link, target) in [
        ("src/own/loop", ".."),
        ("src/up", ".."),
        ("src/self", "self"),
        ("src/gone.xml", "nowhere.xml"),
        ("src/same.xml", "own/a.xml"),
        ("src/skills", "../skills"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    assert_eq!(files_at_fault(&folder, "src"), ["src/own/a.xml", "src/skills/b.xml"]);
}

#[test]
fn an_included_file_is_checked_with_the_one_that_includes_it() {
    let folder = Folder::new();
    folder.write("skills.xml", TWO_TREES);
    folder.run("check .").exits(2).complains("no-main-tree");
    folder.write("all.btproj", r#"<root BTCPP_format="4"><include path="skills.xml"/></root>"#);
    folder.run("check .").exits(0).prints("checked 2 files: 0 errors, 0 warnings");
    folder.write("skills.xml", &TWO_TREES.replace("AlwaysFailure", "Slep"));
    folder.run("check .").exits(2).prints("checked 2 files: 1 error").complains("`Slep`");
}

#[test]
fn files_that_include_each_other_are_reported() {
    let folder = Folder::new();
    folder.write("a.xml", r#"<root><include path="b.xml"/></root>"#);
    folder.write("b.xml", r#"<root><include path="a.xml"/></root>"#);
    folder.run("check .").exits(2).complains("recursive-include");
}

#[test]
fn a_file_among_the_config_files_trees_needs_no_main_tree() {
    let folder = Folder::with_tree(r#"<SubTree ID="B"/>"#);
    folder.write("skills/two.xml", TWO_TREES).write("config.yaml", "trees: [skills]");
    folder.run("check . --config config.yaml").exits(0).prints("checked 2 files: 0 errors");
    folder.write("skills/two.xml", &TWO_TREES.replace("ScriptCondition", "Slep"));
    folder.run("check . --config config.yaml").exits(2).complains("`Slep`");
}

#[test]
fn a_packages_folder_can_be_named() {
    let folder = Folder::new();
    folder.write("ros/share/ament_index/resource_index/packages/skills", "");
    folder.write("ros/share/skills/trees/dock.xml", &tree("<Slep/>"));
    assert_eq!(files_at_fault(&folder, "package://skills"), ["package://skills/trees/dock.xml"]);
}
