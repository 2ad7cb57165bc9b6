//! Subtrees and their blackboards.

use crate::harness::{Run, file_with_subtree};

fn tree(main: &str, sub: &str) -> Run {
    Run::load(&file_with_subtree(4, main, sub))
}

#[test]
fn a_subtree_passes_on_results_and_halts() {
    tree(r#"<SubTree ID="Sub"/>"#, r#"<Do name="a" gives="FR"/>"#)
        .ticks(["FAILURE: a", "RUNNING: a"])
        .halts("!a");
}

#[test]
fn each_instance_keeps_entries_of_its_own_for_the_life_of_the_tree() {
    tree(
        r#"<Sequence><SubTree ID="Sub" n="0"/><SubTree ID="Sub" n="10"/></Sequence>"#,
        r#"<Do name="a" shows="{n}" _post="n += 1"/>"#,
    )
    .ticks(["SUCCESS: a(0) a(10)", "SUCCESS: a(1) a(11)"])
    .lacks("n");
}

#[test]
fn a_remap_reads_and_writes_the_parent_s_entry() {
    tree(
        r#"<SubTree ID="Sub" input="{a}" output="{b}" same="{=}"/>"#,
        r#"<Script code="output := input + same"/>"#,
    )
    .set("a", 1)
    .set("same", 2)
    .ticks(["SUCCESS"])
    .holds("b", 3);
}

#[test]
fn a_literal_is_a_number_if_all_of_it_is() {
    tree(
        r#"<SubTree ID="Sub" a="1" b="2.5" c="3 m" d="true"/>"#,
        r#"<Script code="@x := a + b; @y := c + d"/>"#,
    )
    .ticks(["SUCCESS"])
    .holds("x", 3.5)
    .holds("y", "3 mtrue");
}

#[test]
fn autoremap_shares_all_but_private_keys_and_literals() {
    tree(
        r#"<SubTree ID="Sub" _autoremap="true" own="5"/>"#,
        r#"<Script code="sum := shared + own; _mine := 1"/>"#,
    )
    .set("shared", 1)
    .set("own", 100)
    .ticks(["SUCCESS"])
    .holds("sum", 6)
    .holds("own", 100)
    .lacks("_mine");
}

#[test]
fn a_write_through_a_remap_to_a_root_key_arrives() {
    tree(r#"<SubTree ID="Sub" output="{@result}"/>"#, r#"<Script code="output := 1"/>"#)
        .ticks(["SUCCESS"])
        .holds("result", 1);
}

#[test]
fn conditions_on_a_subtree_use_the_parent_s_blackboard() {
    tree(
        r#"<SubTree ID="Sub" skip="1" _skipIf="skip" _onSuccess="done := true"/>"#,
        r#"<Do name="a"/>"#,
    )
    .set("skip", false)
    .ticks(["SUCCESS: a"])
    .holds("done", true);
}

#[test]
fn a_model_gives_a_subtree_s_ports_their_defaults() {
    Run::load(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
             <BehaviorTree ID="Main"><SubTree ID="Go home"/></BehaviorTree>
             <BehaviorTree ID="Go home"><Script code="reached := place"/></BehaviorTree>
             <TreeNodesModel>
               <SubTree ID="Go home">
                 <input_port name="place" default="dock"/>
                 <output_port name="reached" default="{position}"/>
               </SubTree>
             </TreeNodesModel>
           </root>"#,
    )
    .ticks(["SUCCESS"])
    .holds("position", "dock");
}

#[test]
fn paths_name_the_subtrees_round_a_node_and_siblings_may_share_a_name() {
    let run = tree(
        r#"<Sequence><SubTree ID="Sub" name="leg"/><SubTree ID="Sub" name="leg"/><SubTree ID="Sub"/></Sequence>"#,
        r#"<Do name="drive"/>"#,
    );
    let paths: Vec<_> = run.tree.nodes().map(|(node, _)| node.path()).collect();
    assert_eq!(
        paths,
        ["Sequence", "leg", "leg/drive", "leg", "leg/drive", "Sub::6", "Sub::6/drive"]
    );
}
