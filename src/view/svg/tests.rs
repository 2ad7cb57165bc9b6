use super::card::Card;
use super::layout::{self, PlacedCard};
use crate::Registry;
use crate::load::read_document;
use crate::xml::{Document, Element};

fn read(xml: &str) -> Document {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, xml).unwrap();
    read_document(file.path().to_str().unwrap()).unwrap()
}

fn tree(nodes: &str) -> Document {
    read(&format!(
        r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{nodes}</BehaviorTree></root>"#
    ))
}

fn picture(document: &Document) -> String {
    let registry = Registry::new();
    super::document(document, |id| registry.model(id).map(|model| model.kind))
}

fn kinds(svg: &str) -> Vec<&str> {
    svg.split(r#"class="node "#).skip(1).filter_map(|rest| rest.split('"').next()).collect()
}

fn card(nodes: &str) -> Card {
    let document = tree(nodes);
    Card::new(&document.trees().next().unwrap().children[0], &|_| None)
}

#[test]
fn the_picture_in_the_docs_is_current() {
    let mission = read(include_str!("../../../trees/mission.xml"));
    assert!(
        picture(&mission) == include_str!("../../../docs/images/mission.svg"),
        "run `tickwood render trees/mission.xml --format svg > docs/images/mission.svg`"
    );
}

#[test]
fn a_script_keeps_its_lines_and_a_text_its_spaces() {
    let script = "<Script code=\"a := 1\n      b := 'x   y'\"/>";
    let lines = Vec::from_iter(card(script).lines.into_iter().map(|line| line.text));
    assert_eq!(lines, ["Script", "code: a := 1", "b := 'x   y'"]);
    assert!(picture(&tree(script)).contains(r#"xml:space="preserve">b := "#));
}

#[test]
fn a_kind_comes_from_the_tag_the_models_the_registry_or_else_the_children() {
    let document = read(
        r#"<root BTCPP_format="4">
             <BehaviorTree ID="Main">
               <Mine>
                 <Condition ID="Tagged"/> <Modelled/> <ScriptCondition code="1"/> <SubTree ID="Far"/>
                 <Sequence><Leaf/></Sequence> <Wrapper><Leaf/></Wrapper>
               </Mine>
             </BehaviorTree>
             <TreeNodesModel><Condition ID="Modelled"/></TreeNodesModel>
           </root>"#,
    );
    assert_eq!(
        kinds(&picture(&document)).join(" "),
        "Control Condition Condition Condition SubTree Control Action Decorator Action"
    );
}

#[test]
fn markup_in_names_and_values_stays_text() {
    let nasty = "&lt;script>&quot;&amp;'";
    let svg = picture(&tree(&format!(r#"<Say name="{nasty}" text="{nasty}" _while="a&lt;b"/>"#)));
    assert_eq!(svg.matches("&lt;script&gt;&quot;&amp;'").count(), 2);
    assert!(svg.contains("a&lt;b") && !svg.contains("<script"));
}

#[test]
fn a_box_is_as_wide_as_its_script_needs() {
    let width = |name: &str| card(&format!(r#"<A name="{name}"/>"#)).width;
    assert_eq!(width("Поворот"), width("Turning"));
    assert_eq!(width("cafe\u{301}s"), width("cafes"));
    assert!(width("倉庫を巡回") > width("patrols"));
}

#[test]
fn long_text_is_wrapped_and_then_cut_short() {
    let card = card(&format!(r#"<Say text="{}"/>"#, "語".repeat(5000)));
    assert_eq!(card.lines.len(), 1 + 8);
    assert!(card.lines[8].text.ends_with("語…"));
    assert!(card.width < 400);
}

#[test]
fn no_two_boxes_overlap_and_children_are_in_order_right_of_their_parent() {
    /// Uneven in depth, in width and in height.
    fn grown(seed: usize, depth: usize) -> Element {
        let count = if depth == 0 { 0 } else { (seed * 7 + depth) % 5 };
        let children = (0..count).map(|index| grown(seed * 3 + index + 1, depth - 1)).collect();
        Element { children, ..Element::new("Node").with("text", "word ".repeat(seed * 11 % 50)) }
    }
    fn gather(node: &PlacedCard, boxes: &mut Vec<[u32; 4]>) {
        boxes.push([node.x, node.x + node.width, node.y, node.y + node.card.height]);
        assert!(node.width >= node.card.width);
        assert!(node.children.is_sorted_by_key(|child| child.y));
        for child in &node.children {
            assert!(child.x > node.x + node.width);
            gather(child, boxes);
        }
    }
    let cards = [1, 2, 3, 4].map(|seed| Card::new(&grown(seed, 6), &|_| None));
    let ((roots, bottom), mut boxes) = (layout::stack(&cards, 0, 0), Vec::new());
    roots.iter().for_each(|root| gather(root, &mut boxes));
    assert!(boxes.len() > 100);
    for (index, a) in boxes.iter().enumerate() {
        assert!(a[3] <= bottom);
        for b in &boxes[..index] {
            assert!(a[1] < b[0] || b[1] < a[0] || a[3] < b[2] || b[3] < a[2], "{a:?} and {b:?}");
        }
    }
}

#[test]
fn a_root_is_midway_along_few_children_and_at_the_top_of_many() {
    let level_child = |count| {
        let cards = [card(&format!("<Sequence>{}</Sequence>", "<A/>".repeat(count)))];
        let root = &layout::stack(&cards, 0, 0).0[0];
        root.children.iter().position(|child| child.middle() == root.middle())
    };
    assert_eq!((level_child(5), level_child(1001)), (Some(2), Some(0)));
}

#[test]
fn the_deepest_tree_that_loads_is_drawn() {
    let nodes = format!("{}<A/>{}", "<Inverter>".repeat(250), "</Inverter>".repeat(250));
    assert_eq!(kinds(&picture(&tree(&nodes))).len(), 251);
}
