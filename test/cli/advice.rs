//! What a newcomer is told at the first stumbles.

use crate::folder::Folder;

#[test]
fn the_first_unknown_node_of_each_shape_says_how_to_declare_it() {
    let nodes = r#"<Slep/><Drive/><Dock/><Condition ID="Clear"/><Throttle><Drive/></Throttle>"#;
    let output = Folder::with_tree(&format!("<Sequence>{nodes}</Sequence>")).run("check tree.xml");
    for kind in ["as `action`", "as `condition`, or as `service` with `poll_ms`", "as `tree`"] {
        assert_eq!(output.exits(2).stderr.matches(kind).count(), 1, "{kind}");
    }
}

#[test]
fn a_mistake_in_a_declaration_is_told_once_however_often_the_node_is_used() {
    let folder = Folder::with_tree("<Sequence><Drive/><Drive/><Drive/></Sequence>");
    folder.write("config.yaml", "nodes: {Drive: {action: drive, type: nowhere/action/Drive}}");
    let output = folder.run("check tree.xml --config config.yaml");
    output.exits(2).prints("1 error,").complains("`type` is set at config.yaml:1");
}

/// A search for the nearest name at each new key would take 10^9 comparisons.
#[test]
fn a_large_table_of_parameters_that_no_tree_uses_gets_one_warning() {
    let keys: String =
        (0..40_000).map(|number| format!("    blackboard.map.k{number}: 1\n")).collect();
    let folder = Folder::with_tree("<AlwaysSuccess/>");
    folder.write("params.yaml", &format!("/**:\n  ros__parameters:\n{keys}"));
    let output = folder.run("simulate tree.xml --params params.yaml --format quiet");
    assert_eq!(output.exits(0).stderr.matches("no tree uses the entry `map`").count(), 1);
}
