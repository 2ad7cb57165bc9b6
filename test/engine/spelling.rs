//! A subtree's literal is a number to scripts, and is as it was written to ports.

use tickwood::prelude::*;

use crate::harness::file_with_subtree;

ports! {
    struct Note {
        text: In<String>,
        seen: Out<String>,
    }
}

impl SyncAction for Note {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        cx.set(self.seen, cx.get(self.text)?)?;
        Ok(true)
    }
}

const NOTE: &str = r#"<Note text="{given}" seen="{@seen}"/>"#;

/// What the subtree leaves in the root entry `seen`.
fn seen(literal: &str, nodes: &str) -> String {
    let mut registry = Registry::new();
    registry.sync_action::<Note>("Note").unwrap();
    let xml = file_with_subtree(
        4,
        &format!(r#"<SubTree ID="Sub" given="{literal}"/>"#),
        &format!("<Sequence>{nodes}</Sequence>"),
    );
    let mut tree = registry.load_str(&xml).unwrap();
    while tree.tick(Duration::ZERO).unwrap() == Status::Running {}
    format!("{:?}", tree.blackboard().get::<Value>("seen").unwrap())
}

#[test]
fn a_port_reads_the_spelling_and_a_script_the_number() {
    for literal in ["007", "2.10", "1e3", "-0", "99999999999999999999"] {
        assert_eq!(seen(literal, NOTE), format!("Text({literal:?})"));
    }
    assert_eq!(seen("007", r#"<Script code="@seen := given"/>"#), "Int(7)");
}

#[test]
fn a_copy_keeps_the_spelling_and_a_write_ends_it() {
    let copied =
        r#"<SetBlackboard output_key="copy" value="{given}"/><Note text="{copy}" seen="{@seen}"/>"#;
    assert_eq!(seen("007", copied), r#"Text("007")"#);
    assert_eq!(seen("007", &format!(r#"<Script code="given += 0"/>{NOTE}"#)), r#"Text("7")"#);
}

#[test]
fn it_serves_as_a_boolean_a_truth_and_a_list_of_one() {
    let once = r#"<RunOnce then_skip="{given}"><Script code="@seen := 1"/></RunOnce>"#;
    assert_eq!(seen("1", once), "Int(1)");
    assert_eq!(seen("false", r#"<Script code="@seen := 1" _skipIf="given"/>"#), "Int(1)");
    let keep = r#"<Script code="@seen := item"/>"#;
    assert_eq!(
        seen("4", &format!(r#"<LoopInt queue="{{given}}" value="{{item}}">{keep}</LoopInt>"#)),
        "Int(4)"
    );
    assert_eq!(
        seen("04", &format!(r#"<ForEach items="{{given}}" item="{{item}}">{keep}</ForEach>"#)),
        r#"Text("04")"#
    );
}

#[test]
fn json_is_text_and_no_key() {
    assert_eq!(seen("{&quot;a&quot;: 1}", NOTE), r#"Text("{\"a\": 1}")"#);
}
