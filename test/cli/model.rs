//! `tickwood model`. Validators judge its XML Schema in `test/ros/test_editors.py`.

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

const DRIVE: &str = "
nodes:
  Drive:
    action: drive
    type: demo/action/Drive
    before: lane := len(lane)
    ports:
      speed: goal.speed
      x: goal__stops__0__x
      stops: goal.stops
      whole: goal
      label: goal.label
      rounded: {field: goal.speed, type: int}
      place: {field: goal.stops.0, lookup: places}
      lane: goal.lane
      typo: goal.sped
      left: feedback.left
      code: result.code
  Ask: {service: ask, type: demo/srv/Ask, ports: {loud: request.loud, sizes: response.sizes}}
  Hear: {subscribe: spot, type: demo/msg/Spot, ports: {spot: message}}";

fn folder_with_types() -> Folder {
    let folder = Folder::with_tree(r#"<Ask loud="true" sizes="{sizes}"/>"#);
    let drive = "float32 speed\nSpot[] stops\nstring<=8 label\nuint8 lane\n---\nuint16 code\n---\nfloat64 left";
    folder.write("config.yaml", DRIVE).write("types/demo/action/Drive.action", drive);
    folder.write("types/demo/msg/Spot.msg", "float64 x");
    folder.write("types/demo/srv/Ask.srv", "bool loud\n---\nint32[3] sizes");
    folder
}

#[test]
fn a_declared_port_has_the_type_of_its_field() {
    let folder = folder_with_types();
    let model = folder.run("model --config config.yaml --interfaces types");
    for (port, type_name) in [
        ("speed", "float"),
        ("x", "double"),
        ("stops", "vector&lt;demo::msg::Spot&gt;"),
        ("whole", "demo::action::Drive_Goal"),
        ("label", "string"),
        ("rounded", "int"),
        ("place", "string"),
        ("lane", "any"),
        ("typo", "any"),
        ("left", "double"),
        ("code", "uint16"),
        ("loud", "bool"),
        ("sizes", "vector&lt;int32&gt;"),
        ("spot", "demo::msg::Spot"),
    ] {
        model.exits(0).prints(&format!(r#"name="{port}" type="{type_name}""#));
    }
    folder.write("nodes.xml", &model.stdout);
    folder.run("check tree.xml --models nodes.xml").exits(0).prints("0 errors, 0 warnings");
}

#[test]
fn with_no_interfaces_a_field_has_any_type() {
    let folder = folder_with_types();
    let model = folder.run("model --config config.yaml");
    model.exits(0).prints(r#"name="speed" type="any""#).prints(r#"name="rounded" type="int""#);
    assert_eq!(model.stderr, "");
    folder.run("model --interfaces typs").exits(2).complains("typs");
}

#[test]
fn a_file_of_models_is_only_for_the_schema() {
    let folder = Folder::new();
    folder.write("nodes.xml", "<root>\n<TreeNodesModel></root>");
    folder.run("model --models nodes.xml").exits(2).complains("`--format xsd`");
    let output = folder.run("model --format xsd --models nodes.xml");
    assert_eq!(output.exits(2).complains("nodes.xml:2").stdout, "");
}
