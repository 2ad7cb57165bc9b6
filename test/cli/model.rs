//! `tickwood model`.

use crate::folder::Folder;

#[test]
fn the_model_has_what_behaviortree_cpp_lacks() {
    let output = Folder::new().run("model");
    output.exits(0).prints(r#"<Action ID="RosAction""#).prints(r#"<Decorator ID="ForEach""#);
    assert!(!output.stdout.contains("Sequence\""));
}

#[test]
fn check_reads_the_model_of_a_config_file_back() {
    let folder = Folder::with_tree(r#"<Greet mood="sunny"/>"#);
    folder.write(
        "config.yaml",
        "nodes: {Greet: {log: Hello, ports: {mood: {default: a<b, description: '\"&'}}}}",
    );
    folder.write("nodes.xml", &folder.run("model --config config.yaml").exits(0).stdout);
    folder.run("check tree.xml --models nodes.xml").exits(0).prints("0 errors, 0 warnings");
}
