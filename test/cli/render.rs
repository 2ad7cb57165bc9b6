//! `tickwood render` as text and JSON.

use serde_json::json;

use crate::folder::Folder;

const NODES: &str = r#"<Sequence name="all"><Action ID="Drive" goal="a&lt;b"/><SubTree ID="Elsewhere"/></Sequence>"#;

#[test]
fn json_has_this_file_s_trees_and_needs_no_definitions() {
    let output = Folder::with_tree(NODES).run("render tree.xml --format json");
    let trees = &output.exits(0).json()[0]["trees"];
    let root = &trees[0]["root"];
    assert_eq!((&trees[0]["id"], &root["name"]), (&json!("Main"), &json!("all")));
    assert_eq!(root["children"][0]["id"], "Drive");
    assert_eq!(root["children"][0]["ports"], json!({"goal": "a<b"}));
    assert_eq!(root["children"][1]["children"], json!([]));
}

#[test]
fn text_has_a_line_for_each_node() {
    insta::assert_snapshot!(Folder::with_tree(NODES).run("render tree.xml").exits(0).stdout);
}

#[test]
fn broken_xml_is_refused_with_its_line() {
    Folder::with_tree("<Sequence>").run("render tree.xml").exits(2).complains("tree.xml:3");
}

#[test]
fn a_file_without_a_tree_gives_no_picture() {
    let folder = Folder::new();
    folder.write("models.xml", r#"<root BTCPP_format="4"><TreeNodesModel/></root>"#);
    for format in ["text", "svg"] {
        folder.run(&format!("render models.xml --format {format}")).exits(2).complains("to draw");
    }
    folder.run("render models.xml --format json").exits(0).prints(r#"{"trees":[]}"#);
}
