use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Element, Source, read};

/// Any text that XML can hold.
const TEXT: &str = "([<>&\"'; \t\r\n]|&amp;|&#65;|]]>|-->|[a-z]|\\PC){0,8}";
const NAME: &str = "[A-Za-z_é충][a-z0-9_.-]{0,4}";

fn any_element() -> impl Strategy<Value = Element> {
    let bare = || {
        (NAME, prop::collection::btree_map(NAME, TEXT, 0..4), TEXT).prop_map(
            |(tag, attributes, text)| {
                let element = Element { text: text.trim_ascii().into(), ..Element::new(&tag) };
                attributes
                    .into_iter()
                    .fold(element, |element, (name, value)| element.with(&name, value))
            },
        )
    };
    bare().prop_recursive(4, 20, 4, move |child| {
        (bare(), prop::collection::vec(child, 1..4))
            .prop_map(|(element, children)| Element { children, ..element })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back_the_same(element in any_element()) {
        let source = Source::new("written.xml", &element.to_xml())?;
        let mut doubts = Vec::new();
        prop_assert_eq!(read::elements(&source.text, &mut doubts), Ok(vec![element]));
        prop_assert_eq!(doubts, []);
    }
}
