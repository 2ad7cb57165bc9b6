//! Declared nodes that are pieces of tree.

use crate::config::check;
use crate::harness::*;

const NODES: &str = r#"
nodes:
  EachShelf:
    tree: <ForEach items="{shelves}" item="{shelf}"><Children/></ForEach>
    ports: {shelves: {required: true}, shelf: {}}
  SecondFirst:
    tree: |
      <Sequence>
        <Script code="own := 1"/>
        <Child index="1"/><Child index="0"/>
      </Sequence>
  Twice: {tree: <Sequence><Children/><Children/></Sequence>}
  Pause:
    tree: <Sleep name="nap" msec="{ms}" _onSuccess="naps += 1"/>
    ports: {ms: {type: int, default: 30}, naps: {}}
  TwiceEach: {tree: '<EachShelf shelves="a;b"><Twice><Child index="0"/></Twice></EachShelf>'}
blackboard: {log: '', naps: 0}"#;

fn note(text: &str) -> String {
    format!(r#"<Script code="log := log .. {text}"/>"#)
}

#[test]
fn its_entries_are_its_own_and_its_children_keep_their_callers() {
    let (shelf, own) = (note("s"), note("(has(own) ? '!' : '.')"));
    let tree = format!(
        r#"<EachShelf shelves="x;y" shelf="{{s}}"><SecondFirst>{own}{shelf}</SecondFirst></EachShelf>"#
    );
    let run = Folder::new(&tree).simulate_with(NODES, "");
    assert_eq!((run.entry("log"), run.entry("own")), (r#""x.y.""#.into(), "null".into()));
}

#[test]
fn one_may_be_made_of_others_and_be_its_own_child() {
    let tree = format!("<TwiceEach><TwiceEach>{}</TwiceEach></TwiceEach>", note("'.'"));
    assert_eq!(Folder::new(&tree).simulate_with(NODES, "").entry("log").len(), 16 + 2);
}

#[test]
fn it_is_reported_under_its_own_name_and_can_be_mocked() {
    let folder = Folder::new(r#"<Twice><Pause name="rest" naps="{naps}"/></Twice>"#);
    folder.write("config.yaml", NODES);
    let order = "[{node: Twice, status: RUNNING}, {node: rest/nap, status: SUCCESS, after_ms: 30}, {node: Pause}]";
    folder.test(&format!("config: config.yaml\nservers: {{}}\nexpect: {{blackboard: {{naps: 2}}, in_order: {order}}}")).passes();
    assert_eq!(folder.simulate_with(NODES, "mocks: {Twice: {}}").entry("naps"), "1");
}

#[test]
fn what_it_uses_gives_its_kind_and_the_directions_of_its_ports() {
    let run = Folder::new("<AlwaysSuccess/>").write("config.yaml", NODES).run(&[
        "model",
        "--config",
        "config.yaml",
    ]);
    let kinds = [
        ("Decorator", "EachShelf"),
        ("Control", "SecondFirst"),
        ("Control", "Twice"),
        ("Action", "Pause"),
        ("Decorator", "TwiceEach"),
    ];
    for (kind, id) in kinds {
        run.gives(0, &[&format!(r#"<{kind} ID="{id}""#)]);
    }
    run.gives(
        0,
        &[
            r#"<output_port name="shelf""#,
            r#"<input_port name="shelves""#,
            r#"<inout_port name="naps""#,
        ],
    );
}

#[test]
fn a_use_is_checked_as_any_nodes_is() {
    for (tree, cause) in [
        ("<EachShelf><Pause/></EachShelf>", "needs its port `shelves`"),
        (r#"<EachShelf shelves="a"><Pause/><Pause/></EachShelf>"#, "`EachShelf` takes one child"),
        ("<SecondFirst><Pause/></SecondFirst>", "takes 2 children"),
        (r#"<Pause ms="soon"/>"#, "takes int"),
        (r#"<Pause mss="1"/>"#, "did you mean `ms`"),
    ] {
        check(&Folder::new(tree), NODES).is_refused(&[cause, "tree.xml:1"]);
    }
}

#[test]
fn a_mistake_inside_it_points_at_its_line_of_the_config_file_however_that_is_quoted() {
    let folder = Folder::new("<Piece/>");
    for (tree, place) in [
        (
            "|\n      <Sequence name=\"北\">\n\n        <Slep/>\n      </Sequence>",
            "config.yaml:6:10",
        ),
        (">-\r\n      <Sequence>\r\n       <Slep/></Sequence>", "config.yaml:5:9"),
        ("<Sequence>\n      <Slep/></Sequence>", "config.yaml:4:8"),
        (r#""<Sequence name=\"\u00e9\"><Slep/></Sequence>""#, "config.yaml:3:39"),
        ("'<Sequence name=''a''><Slep/></Sequence>'", "config.yaml:3:34"),
    ] {
        check(&folder, &format!("nodes:\n  Piece:\n    tree: {tree}"))
            .is_refused(&["did you mean `Sleep`", place]);
    }
    let config = "nodes:\n  Piece:\n    tree: <Script code=\"a := lost\"/>";
    folder.simulate_with(config, "").gives(3, &["Piece/Script", "config.yaml:3"]);
}

#[test]
fn a_piece_that_cannot_be_is_refused_even_if_no_tree_uses_it() {
    for (tree, cause) in [
        ("<Inverter><Other/></Inverter>", "holds itself: Other -> Piece -> Other"),
        ("<Sleep/><Sleep/>", "put these in a `Sequence`"),
        ("Sleep", "one node in XML"),
        ("<Sequence>", "never closed"),
        ("<Sequence><Child index='1'/></Sequence>", "child 0 would never run"),
        ("<Inverter><Child index='first'/></Inverter>", "counts from 0"),
        ("<Inverter><Children/><Children/></Inverter>", "no number of children fits"),
    ] {
        let config = format!("nodes:\n  Piece:\n    tree: {tree}\n  Other: {{tree: <Piece/>}}");
        check(&Folder::new("<AlwaysSuccess/>"), &config).is_refused(&[cause, "config.yaml:"]);
    }
}

#[test]
fn pieces_that_double_at_each_level_are_refused_at_the_limit() {
    let levels = (0..60).map(|level| {
        format!("  L{}: {{tree: <Sequence><L{level}/><L{level}/></Sequence>}}\n", level + 1)
    });
    let config =
        format!("nodes:\n  L0: {{tree: <AlwaysSuccess/>}}\n{}", levels.collect::<String>());
    check(&Folder::new("<L60/>"), &config).is_refused(&["more than 1,000,000 nodes"]);
}

#[test]
fn a_mock_with_children_runs_them_as_a_sequence() {
    let folder = Folder::new(r#"<Both><Slow><Sleep msec="20"/></Slow><AlwaysFailure/></Both>"#);
    let run =
        folder.simulate("servers: {}\nmocks: {Both: {kind: control}, Slow: {kind: decorator}}");
    assert_eq!(run.end(), "20 FAILURE");
    folder
        .simulate("mocks: {Both: {kind: control, returns: [FAILURE]}}")
        .is_refused(&["no `returns`"]);
}
