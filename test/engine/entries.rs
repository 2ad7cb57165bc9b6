//! Nodes that write, remove or watch entries.

use crate::harness::{Run, file_with_subtree, v4};

#[test]
fn set_blackboard_stores_text_or_parses_it_for_a_typed_entry() {
    v4(r#"<SetBlackboard output_key="n" value="42"/>"#).ticks(["SUCCESS"]).holds("n", "42");
    v4(r#"<SetBlackboard output_key="n" value="42"/>"#)
        .set("n", 1)
        .ticks(["SUCCESS"])
        .holds("n", 42);
    v4(r#"<SetBlackboard output_key="n" value="many"/>"#)
        .set("n", 1)
        .fails_with("\"many\" is no int");
}

#[test]
fn set_blackboard_copies_an_entry_and_fails_if_that_is_unset() {
    v4(r#"<SetBlackboard output_key="copy" value="{original}"/>"#)
        .set("copy", 1.0)
        .ticks(["FAILURE"])
        .holds("copy", 1.0)
        .set("original", 2.5)
        .ticks(["SUCCESS"])
        .holds("copy", 2.5);
}

#[test]
fn set_blackboard_does_not_erase_what_a_script_made() {
    v4(r#"<Sequence><Script code="s := 'old'"/><SetBlackboard output_key="s" value="new"/></Sequence>"#)
        .ticks(["SUCCESS"])
        .holds("s", "new");
}

#[test]
fn a_key_in_braces_is_named_by_that_entry_or_else_is_that_entry() {
    let tree = || v4(r#"<SetBlackboard output_key="{k}" value="here"/>"#);
    tree().set("k", "target").ticks(["SUCCESS"]).holds("target", "here").holds("k", "target");
    tree().ticks(["SUCCESS", "SUCCESS"]).holds("k", "here").lacks("here");
}

#[test]
fn unset_blackboard_removes_an_entry_with_its_type() {
    v4(r#"<UnsetBlackboard key="n"/>"#)
        .set("n", 1)
        .ticks(["SUCCESS", "SUCCESS"])
        .lacks("n")
        .set("n", "text now");
}

#[test]
fn unset_blackboard_follows_remaps_and_the_root_sign() {
    let sub = r#"<Sequence><UnsetBlackboard key="inner"/><UnsetBlackboard key="@b"/></Sequence>"#;
    Run::load(&file_with_subtree(4, r#"<SubTree ID="Sub" inner="{a}"/>"#, sub))
        .set("a", 1)
        .set("b", 2)
        .ticks(["SUCCESS"])
        .lacks("a")
        .lacks("b");
}

#[test]
fn was_entry_updated_sees_each_write_once() {
    v4(r#"<WasEntryUpdated entry="{goal}"/>"#)
        .ticks(["FAILURE"])
        .set("goal", 1)
        .ticks(["SUCCESS", "FAILURE"])
        .halts("")
        .ticks(["FAILURE"])
        .set("goal", 1)
        .ticks(["SUCCESS"]);
}

#[test]
fn the_watching_decorators_start_their_child_on_a_write() {
    for (id, otherwise) in [("SkipUnlessUpdated", "SKIPPED"), ("WaitValueUpdate", "RUNNING")] {
        v4(&format!(r#"<{id} entry="goal"><Do name="a" gives="RS"/></{id}>"#))
            .ticks([otherwise])
            .set("goal", 1)
            .ticks(["RUNNING: a", "SUCCESS: ..a", otherwise]);
    }
}
