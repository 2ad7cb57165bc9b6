//! What each diagnostic looks like. `cargo insta review` shows a change.

use std::fs;

use tempfile::TempDir;
use tickwood::prelude::*;
use tickwood::{Diagnostic, Dialect};

use crate::harness::{Calls, registry};

ports! { struct Measure { limit: In<f64>, distance: Out<f64> } }

fn nodes() -> Registry {
    let mut registry = registry(&Calls::default());
    let measure = |ports: &Measure, cx: &mut Context| {
        Ok(cx.set(ports.distance, cx.get(ports.limit)?).is_ok())
    };
    registry.action_fn("Measure", measure).unwrap();
    registry
        .condition_with("Broken", |()| Err::<Never, _>("the camera is unplugged".into()))
        .unwrap();
    registry
}

enum Never {}

impl Condition for Never {
    fn check(&mut self, _: &Context) -> Result<bool> {
        match *self {}
    }
}

fn shown(found: &[Diagnostic]) -> String {
    assert!(!found.is_empty());
    found.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n")
}

fn document(xml: &str) -> String {
    shown(&nodes().loader().check_str(xml))
}

/// Each of `lines` is a child of one node that ticks them all.
fn tree(lines: &[&str]) -> String {
    let children = lines.join("\n");
    document(&format!(
        "<root BTCPP_format=\"4\"><BehaviorTree><ParallelAll>\n{children}\n</ParallelAll></BehaviorTree></root>"
    ))
}

fn root(lines: &[&str]) -> String {
    document(&format!(
        "<root BTCPP_format=\"4\" main_tree_to_execute=\"Main\">\n{}\n</root>",
        lines.join("\n")
    ))
}

/// Checks the first of these files.
fn files(files: &[(&str, &str)]) -> String {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let found = nodes().loader().check_file(folder.path().join(files[0].0));
    shown(&found).replace(&format!("{}/", folder.path().display()), "")
}

macro_rules! snapshots {
    ($($name:ident: $shown:expr;)*) => {$(
        #[test]
        fn $name() {
            let shown = $shown;
            assert!(shown.contains(&format!("[{}]", stringify!($name).replace('_', "-"))), "{shown}");
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(shown);
            });
        }
    )*};
}

snapshots! {
    unreadable_file: shown(&nodes().loader().check_file("no such tree.xml"));

    bad_xml: [
        "",
        "<BehaviorTree/>",
        "<root>\n<BehaviorTree>\n</root>",
        "<root>\n<BehaviorTree>",
        "<root/></root>",
        "<root><!-- open",
        "<root><Sleep msec=5/></root>",
        "<root><Sleep msec=“5”/></root>",
        "<root><Sleep msec=\"5\" msec=\"6\"/></root>",
        "<root>\n<Sleep msec=\"5\"\n<Do/></root>",
        "<\0r\0o\0o\0t\0/\0>\0",
    ].map(document).join("\n\n");

    doubtful_xml: root(&[
        r#"<BehaviorTree ID="Main"><ScriptCondition code="1 &lt; 2 && true"/></BehaviorTree>"#,
        r#"<BehaviourTree ID="Other"/>"#,
    ]);

    bad_include: files(&[("main.xml", r#"<root>
<include/>
<include path="missing.xml"/>
<include ros_pkg="no_such_package" path="trees/leg.xml"/>
<BehaviorTree><Do/></BehaviorTree>
</root>"#)]);

    recursive_include: files(&[
        ("a.xml", "<root>\n<include path=\"b.xml\"/>\n<BehaviorTree><Do/></BehaviorTree></root>"),
        ("b.xml", r#"<root><include path="a.xml"/></root>"#),
    ]);

    no_main_tree: [
        "<root/>",
        "<root>\n<BehaviorTree ID=\"Day\"><Do/></BehaviorTree>\n<BehaviorTree ID=\"Night\"><Do/></BehaviorTree></root>",
    ].map(document).join("\n\n");

    duplicate_tree: root(&[
        r#"<BehaviorTree ID="Main"><Do/></BehaviorTree>"#,
        r#"<BehaviorTree ID="Main"><Is/></BehaviorTree>"#,
    ]);

    unknown_tree: root(&[
        r#"<BehaviorTree ID="main"><SubTree ID="Dok"/></BehaviorTree>"#,
        r#"<BehaviorTree ID="Dock"><Do/></BehaviorTree>"#,
    ]);

    recursive_subtree: root(&[
        r#"<BehaviorTree ID="Main"><SubTree ID="Dock"/></BehaviorTree>"#,
        r#"<BehaviorTree ID="Dock"><Inverter><SubTree ID="Main"/></Inverter></BehaviorTree>"#,
    ]);

    unknown_node: root(&[
        r#"<BehaviorTree ID="Main"><Sequnce>"#,
        r#"<Action ID="measure"/>"#,
        r#"<Dock/>"#,
        r#"<Teleport/>"#,
        r#"</Sequnce></BehaviorTree><BehaviorTree ID="Dock"><Do/></BehaviorTree>"#,
    ]);

    missing_id: tree(&[r#"<Action name="go"/>"#, "<SubTree/>"]);

    child_count: root(&[
        r#"<BehaviorTree ID="Main"><Parallel>"#,
        "<Sequence/>",
        "<Inverter><Do/><Do/></Inverter>",
        "<Do><Do/></Do>",
        "<IfThenElse><Is/></IfThenElse>",
        "<TryCatch><Do/></TryCatch>",
        "</Parallel></BehaviorTree>",
        r#"<BehaviorTree ID="Two"><Do/><Do/></BehaviorTree>"#,
    ]);

    unknown_port: tree(&[r#"<Measure limt="2"/>"#, r#"<AlwaysSuccess skipIf="true"/>"#, r#"<Do _onsuccess="a := 1"/>"#]);

    missing_port: root(&[
        r#"<BehaviorTree ID="Main"><Timeout>"#,
        r#"<SubTree ID="Dock"/>"#,
        r#"</Timeout></BehaviorTree><BehaviorTree ID="Dock"><Do/></BehaviorTree>"#,
        r#"<TreeNodesModel><SubTree ID="Dock"><input_port name="station"/></SubTree></TreeNodesModel>"#,
    ]);

    bad_port: root(&[
        r#"<BehaviorTree ID="Main"><SubTree ID="Dock" _autoremap="{share}"/></BehaviorTree>"#,
        r#"<BehaviorTree ID="Dock"><Do/></BehaviorTree>"#,
    ]);

    bad_literal: tree(&[
        r#"<Measure limit="1,5"/>"#,
        r#"<Sleep name="잠깐" msec="-1"/>"#,
        r#"<LoopInt queue="1;two" if_empty="DONE"><Do/></LoopInt>"#,
    ]);

    dropped_fraction: tree(&[r#"<Sleep msec="0.5"/>"#]);

    literal_output: tree(&[r#"<Measure limit="1" distance="range"/>"#]);

    type_clash: tree(&[r#"<Measure limit="1" distance="{range}"/>"#, r#"<RunOnce then_skip="{range}"><Do/></RunOnce>"#]);

    count_too_high: tree(&[r#"<Parallel success_count="3"><Do/><Do/></Parallel>"#]);

    bad_script: tree(&[
        r#"<Script code="a := 1 &lt; 2 + * 3"/>"#,
        "<Script code=\"a := 1;\n              b := 'open\"/>",
        r#"<Do _skipIf="{battery} > 20"/>"#,
        r#"<ScriptCondition code=""/>"#,
    ]);

    doubtful_script: tree(&[r#"<Script code="a := 4; a == 5"/>"#]);

    unwritten_entry: root(&[
        r#"<BehaviorTree ID="Main"><Sequence>"#,
        r#"<Measure limit="1" distance="{distance}"/>"#,
        r#"<ScriptCondition code="1 > distanse"/>"#,
        r#"<SubTree ID="Dock"/>"#,
        r#"</Sequence></BehaviorTree>"#,
        r#"<BehaviorTree ID="Dock"><Measure limit="{station}"/></BehaviorTree>"#,
    ]);

    unreachable_node: tree(&[
        r#"<Fallback><ForceSuccess><Do/></ForceSuccess><Is/></Fallback>"#,
        r#"<Sequence><Repeat num_cycles="-1"><Do/></Repeat><Is/></Sequence>"#,
        r#"<IfThenElse><AlwaysSuccess/><Do/><Is/></IfThenElse>"#,
        r#"<Repeat num_cycles="0"><Is/></Repeat>"#,
        r#"<Switch2 variable="a" case_1="b" case_2="b"><Do/><Is/><Do/></Switch2>"#,
    ]);

    cannot_build: tree(&["<Broken/>"]);

    other_dialect: tree(&[
        "<SequenceStar><Do/></SequenceStar>",
        r#"<Parallel success_threshold="1"><Do/></Parallel>"#,
        r#"<RetryUntilSuccesful num_attempts="2"><Do/></RetryUntilSuccesful>"#,
    ]);

    unclear_dialect: [
        document(r#"<root><BehaviorTree><Repeat num_cycles="2"><Do/></Repeat></BehaviorTree></root>"#),
        document(r#"<root BTCPP_format="4.6"><BehaviorTree><Do/></BehaviorTree></root>"#),
        shown(&nodes().loader().dialect(Dialect::V3).check_str(r#"<root BTCPP_format="4"><BehaviorTree><Do/></BehaviorTree></root>"#)),
    ].join("\n\n");

    mixed_dialects: document("<root><BehaviorTree>\n<SequenceStar>\n<Sleep msec=\"1\"/>\n</SequenceStar></BehaviorTree></root>");

    limit: {
        let level = |n| format!(r#"<BehaviorTree ID="T{n}"><Sequence>{}</Sequence></BehaviorTree>"#, format!(r#"<SubTree ID="T{}"/>"#, n + 1).repeat(10));
        let levels: Vec<_> = (0..6).map(level).collect();
        root(&[r#"<BehaviorTree ID="Main"><SubTree ID="T0"/></BehaviorTree>"#, &levels.concat(), r#"<BehaviorTree ID="T6"><Do/></BehaviorTree>"#])
    };
}

#[test]
fn a_model_is_enough_to_check_a_node_but_not_to_run_it() {
    let xml = r#"<root BTCPP_format="4">
<BehaviorTree><Spin angle="1.5"/></BehaviorTree>
<TreeNodesModel><Action ID="Spin"><input_port name="angle" type="double"/></Action></TreeNodesModel>
</root>"#;
    assert!(nodes().loader().check_str(xml).is_empty());
    assert!(document(&xml.replace("1.5", "left")).starts_with("error[bad-literal]"));
    assert!(
        nodes()
            .load_str(xml)
            .unwrap_err()
            .to_string()
            .contains("a `TreeNodesModel` only describes it")
    );
}
