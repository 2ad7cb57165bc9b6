//! An error or a panic halts the whole tree, and says where it was.

use tickwood::PortError;
use tickwood::prelude::*;

use crate::harness::{Run, file, file_with_subtree, v4};

#[test]
fn an_error_names_the_path_the_line_and_the_values() {
    let mut run = Run::load(&file_with_subtree(
        4,
        r#"<SubTree ID="Sub" name="leg" limit="fast"/>"#,
        r#"<ScriptCondition name="slow" code="limit * 2 > 1"/>"#,
    ));
    assert_eq!(
        run.error(),
        r#"<text>:3: in `leg/slow`: `*` needs a number, not the text "fast" in `limit`"#
    );
}

#[test]
fn an_error_in_a_condition_attribute_quotes_it() {
    v4(r#"<Do name="a" _skipIf="missing"/>"#)
        .fails_with(r#"in `a`: _skipIf="missing": entry `missing` is not set"#);
}

#[test]
fn the_cause_can_be_matched_on() {
    let error = v4(r#"<Sleep msec="{wait}"/>"#).tree.tick(Duration::ZERO).unwrap_err();
    assert_eq!((error.uid, error.line, &*error.path), (1, 1, "Sleep"));
    assert!(
        matches!(error.cause.downcast_ref(), Some(PortError::Unset { key, .. }) if &**key == "wait")
    );
}

#[test]
fn an_error_or_a_panic_halts_everything_and_the_tree_can_start_again() {
    for (gives, cause) in
        [("ES", "a scripted error"), ("PS", "the node panicked: out of its depth")]
    {
        let mut run = v4(&format!(
            r#"<Parallel><Do name="drive" gives="R"/><ForceSuccess><Do name="bad" gives="{gives}"/></ForceSuccess></Parallel>"#
        ));
        assert_eq!(run.error(), format!("<text>:1: in `bad`: {cause}"));
        assert_eq!(run.calls.take(), ["drive", "bad", "!drive", "!bad"]);
        run.ticks(["RUNNING: drive bad"]);
    }
}

#[test]
fn a_parent_cannot_swallow_an_error() {
    struct Careless;

    impl Decorator for Careless {
        fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
            Ok(child.tick(cx).unwrap_or(Status::Success))
        }
    }

    Run::with(&file(4, r#"<Careless><Is gives="E"/></Careless>"#), |registry| {
        Ok(registry.decorator_with("Careless", |()| Ok(Careless))?)
    })
    .fails_with("a scripted error");
}

#[test]
fn an_error_in_on_halted_does_not_stop_the_halt() {
    let mut run = v4(
        r#"<Parallel><Do name="a" gives="R" _onHalted="missing += 1"/><Do name="b" gives="R"/></Parallel>"#,
    );
    run.ticks(["RUNNING: a b"]);
    assert_eq!(run.tree.halt().unwrap_err().path, "a");
    assert_eq!(run.calls.take(), ["!a", "!b"]);
}

#[test]
fn idle_and_a_missing_child_are_errors() {
    ports! { struct Pick { index: In<usize> } }

    impl Control for Pick {
        fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
            children.tick(cx.get(self.index)?, cx).map(|_| Status::Idle)
        }
    }

    let pick = |index| {
        let xml = file(4, &format!(r#"<Pick index="{index}"><Do/></Pick>"#));
        Run::with(&xml, |registry| Ok(registry.control::<Pick>("Pick")?))
    };
    pick(0).fails_with("a tick cannot give IDLE");
    pick(1).fails_with("there is no child 1");
}
