//! Slips that BehaviorTree.CPP takes in silence, or finds only when the node is ticked.

use tickwood::prelude::*;

use crate::harness::{file, findings, v4};

#[track_caller]
fn each_gives(expected: &[&str], nodes: &[&str]) {
    for node in nodes {
        assert_eq!(findings(&file(4, node)), expected, "{node}");
    }
}

#[test]
fn a_condition_that_is_commented_out_is_not_true() {
    v4(r#"<AlwaysFailure _skipIf="// low" _successIf="/* done */"/>"#).ticks(["FAILURE"]);
    each_gives(
        &["bad-script"],
        &[r#"<ScriptCondition code="// x > 20"/>"#, r#"<Precondition if=""><Do/></Precondition>"#],
    );
    v4(r#"<ScriptCondition code="{test}"/>"#).set("test", "").fails_with("this one is empty");
}

#[test]
fn a_script_that_does_less_than_it_seems() {
    each_gives(
        &["doubtful-script"],
        &[
            r#"<ScriptCondition code="x := 1; x = 3"/>"#,
            r#"<Do _skipIf="x = 3"/>"#,
            r#"<Script code="a := 1; b := a 3"/>"#,
            r#"<Do _post="1 == 2"/>"#,
        ],
    );
}

#[test]
fn a_postcondition_is_not_suggested_for_a_port_that_only_resembles_it() {
    let suggests = |port: &str| {
        let error = Registry::new().load_str(&file(4, &format!(r#"<AlwaysSuccess {port}="1"/>"#)));
        error.unwrap_err().to_string().contains("did you mean `_post`")
    };
    assert_eq!([suggests("post"), suggests("pose")], [true, false]);
}

#[test]
fn a_function_that_does_not_exist_is_named() {
    for call in ["sqtr()", "sqtr(2)", "sqtr(2, 3)"] {
        let error = Registry::new().load_str(&file(4, &format!(r#"<Script code="x := {call}"/>"#)));
        assert!(error.unwrap_err().to_string().contains("no function `sqtr`; did you mean `sqrt`"));
    }
}

#[test]
fn a_required_port_left_blank() {
    each_gives(
        &["missing-port"],
        &[r#"<Sleep msec=""/>"#, r#"<SetBlackboard output_key="" value="3"/>"#],
    );
}

#[test]
fn a_node_that_lost_its_bracket() {
    each_gives(&["doubtful-xml"], &["<Sequence>AlwaysFailure/><Do/></Sequence>"]);
}

#[test]
fn a_key_without_its_braces_or_with_version_3_s() {
    each_gives(&["unreachable-node"], &[r#"<Switch2 variable="mode"><Do/><Do/><Do/></Switch2>"#]);
    each_gives(&["other-dialect"], &[r#"<SetBlackboard output_key="b" value="${a}"/>"#]);
}

#[test]
fn only_a_key_that_is_really_computed_hides_unwritten_entries() {
    let tail = r#"<SetBlackboard output_key="{k}" value="5"/><Sleep msec="{pause}"/>"#;
    let warnings = |head| {
        let xml = file(4, &format!("<Sequence>{head}{tail}</Sequence>"));
        Registry::new().loader().check_str(&xml).len()
    };
    assert_eq!((warnings(""), warnings(r#"<Script code="k := 'pause'"/>"#)), (1, 0));
}

#[test]
fn a_misspelt_attribute_of_a_subtree() {
    for attribute in [r#"sped="3""#, r#"autoremap="true""#] {
        let xml = format!(
            r#"<root BTCPP_format="4" main_tree_to_execute="Main">
                 <BehaviorTree ID="Main"><SubTree ID="Leg" {attribute}/></BehaviorTree>
                 <BehaviorTree ID="Leg"><Do/></BehaviorTree>
                 <TreeNodesModel>
                   <SubTree ID="Leg"><input_port name="speed" default="7"/></SubTree>
                 </TreeNodesModel>
               </root>"#
        );
        assert_eq!(findings(&xml), ["unknown-port"], "{attribute}");
    }
}

#[test]
fn an_included_file_of_the_other_version() {
    let folder = tempfile::TempDir::new().unwrap();
    let top = folder.path().join("top.xml");
    std::fs::write(&top, r#"<root BTCPP_format="4"><include path="old.xml"/></root>"#).unwrap();
    std::fs::write(folder.path().join("old.xml"), file(3, "<AlwaysSuccess/>")).unwrap();
    let found = Registry::new().loader().check_file(top);
    assert_eq!(found.iter().map(|found| found.code).collect::<Vec<_>>(), ["unclear-dialect"]);
}

#[test]
fn literal_items_keep_their_spelling() {
    v4(r#"<ForEach items="007;1.10;7" item="{i}"><Script code="all = all .. i .. ' '"/></ForEach>"#)
        .set("all", "")
        .ticks(["SUCCESS"])
        .holds("all", "007 1.10 7 ");
    each_gives(&["bad-literal"], &[r#"<ForEach items="[1, 2]"><Do/></ForEach>"#]);
}

#[test]
fn a_field_cannot_be_unset() {
    v4(r#"<Sequence><Script code="p.x := 1; p.y := 2; q := p"/><UnsetBlackboard key="q.x"/></Sequence>"#)
        .fails_with("only entries can be unset");
}

#[test]
fn an_assignment_to_an_entry_that_nothing_creates() {
    let messages = |head: &str| {
        let xml = file(4, &format!(r#"<Sequence>{head}<Script code="x = 1; y := x"/></Sequence>"#));
        let found = Registry::new().loader().check_str(&xml);
        found.into_iter().map(|found| found.message).collect::<Vec<_>>()
    };
    assert!(matches!(&messages("")[..], [only] if only.contains("`x` is never created")));
    for creator in [r#"<Script code="x := 0"/>"#, r#"<Sleep msec="{x}" _skipIf="true"/>"#] {
        assert_eq!(messages(creator), [""; 0], "{creator}");
    }
}

#[test]
fn an_assignment_to_a_part_that_nothing_creates() {
    let warnings = |code| {
        let xml = file(4, &format!(r#"<Script code="{code}"/>"#));
        Registry::new().loader().check_str(&xml).len()
    };
    assert_eq!(["z.x = 1", "z[0] = 1", "z.x := 0; z.x = 1"].map(warnings), [1, 1, 0]);
}

#[test]
fn a_count_that_looks_endless_and_is_none() {
    each_gives(&["doubtful-node"], &[r#"<Repeat num_cycles="-2"><Do/></Repeat>"#]);
    each_gives(&[], &[r#"<RetryUntilSuccessful num_attempts="-1"><Do/></RetryUntilSuccessful>"#]);
}

#[test]
fn a_version_3_check_that_can_never_match() {
    let check = r#"<BlackboardCheckInt value_A="{n}" value_B="one"><Do/></BlackboardCheckInt>"#;
    assert_eq!(findings(&file(3, check)), ["bad-literal"]);
}
