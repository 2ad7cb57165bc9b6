//! Includes, projects, and files as people save them.

use std::fs;

use tempfile::TempDir;
use tickwood::LoadError;
use tickwood::prelude::*;

use crate::harness::{Calls, Run, file, registry, v4};

/// Loads the first of these files.
fn load(files: &[(&str, &[u8])]) -> Result<Run, LoadError> {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let calls = Calls::default();
    let tree = registry(&calls).load_file(folder.path().join(files[0].0))?;
    Ok(Run { tree, calls, now: Duration::ZERO })
}

#[test]
fn includes_are_relative_may_nest_and_repeat_and_share_the_dialect() {
    let main = br#"<root BTCPP_format="4">
                     <include path="my parts/leg.xml"/>
                     <include path="./step.xml"/>
                     <BehaviorTree ID="Main"><SubTree ID="Leg"/></BehaviorTree>
                   </root>"#;
    let leg = br#"<root>
                    <include path="../step.xml"/>
                    <BehaviorTree ID="Leg"><Repeat num_cycles="2"><SubTree ID="Step"/></Repeat></BehaviorTree>
                  </root>"#;
    let step = br#"<root><BehaviorTree ID="Step"><Do name="step"/></BehaviorTree></root>"#;
    let main =
        String::from_utf8_lossy(main).replace("<root ", r#"<root main_tree_to_execute="Main" "#);
    load(&[("main.xml", main.as_bytes()), ("my parts/leg.xml", leg), ("step.xml", step)])
        .unwrap()
        .ticks(["RUNNING: step", "SUCCESS: step"]);
}

#[test]
fn a_groot2_project_runs_the_main_tree_of_its_files() {
    let project = br#"<?xml version="1.0" encoding="UTF-8"?>
        <root BTCPP_format="4" project_name="Robot">
          <include path="main.xml"/>
          <include path="leg.xml"/>
          <TreeNodesModel><Action ID="Do" editable="true"/></TreeNodesModel>
        </root>"#;
    let main = br#"<root main_tree_to_execute="Main"><BehaviorTree ID="Main"><SubTree ID="Leg"/></BehaviorTree></root>"#;
    let leg = br#"<root><BehaviorTree ID="Leg"><Do name="step"/></BehaviorTree></root>"#;
    load(&[("robot.btproj", project), ("main.xml", main), ("leg.xml", leg)])
        .unwrap()
        .ticks(["SUCCESS: step"]);
}

#[test]
fn of_two_trees_with_one_id_version_3_takes_the_first_and_version_4_the_last() {
    for (version, trace) in [(3, "SUCCESS: first"), (4, "SUCCESS: last")] {
        let tree = |name| format!(r#"<BehaviorTree ID="Main"><Do name="{name}"/></BehaviorTree>"#);
        Run::load(&format!(
            r#"<root BTCPP_format="{version}">{}{}</root>"#,
            tree("first"),
            tree("last")
        ))
        .ticks([trace]);
    }
}

#[test]
fn the_reader_takes_what_behaviortree_cpp_takes() {
    v4("<!-- a -- b --><Script code=\"x := 1<2 && 2>1;\n\ty := 'a&b'\"/>")
        .ticks(["SUCCESS"])
        .holds("x", true)
        .holds("y", "a&b");
    v4(r#"<Script code="x := &apos;&lt;&#65;&#x42;&amp;&unknown;&apos;"/>"#)
        .ticks(["SUCCESS"])
        .holds("x", "<AB&&unknown;");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = file(4, "\n  <!-- 充电 -->\n  <Do  name = '충전'\n      shows=\"café\" />\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    };
    let saved: [Vec<u8>; 6] = [
        text.clone().into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        format!("\n <?xml version='1.0'?>\n{text}\n\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        load(&[("tree.xml", &bytes)]).unwrap().ticks(["SUCCESS: 충전(café)"]);
    }
}

#[test]
fn another_encoding_is_read_if_it_is_declared_and_named_if_not() {
    let latin1 = |text: String| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let text = file(4, "\n<Do name=\"café\"/>");
    let declared = latin1(format!(r#"<?xml version="1.0" encoding="ISO-8859-1"?>{text}"#));
    load(&[("tree.xml", &declared)]).unwrap().ticks(["SUCCESS: café"]);
    let refusal = load(&[("tree.xml", &latin1(text))]).err().unwrap().to_string();
    assert!(refusal.contains("line 2 is not valid UTF-8"), "{refusal}");
}
