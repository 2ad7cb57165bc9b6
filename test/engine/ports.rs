//! How attributes become values: literals, keys, defaults and conversions.

use tickwood::PortError;
use tickwood::prelude::*;

use crate::harness::{Run, file, v4};

/// What a port of type `T` reads, with these attributes and with `entry` in the entry `value`.
fn read<T: PortValue>(attributes: &str, entry: Option<Value>) -> Result<T, PortError> {
    struct Read<T>(In<T>, Option<Result<T, PortError>>);

    impl<T: PortValue> Condition for Read<T> {
        fn check(&mut self, cx: &Context) -> Result<bool> {
            self.1 = Some(cx.get(self.0));
            Ok(true)
        }
    }

    let mut registry = Registry::new();
    let model = tickwood::Model::new("Read", tickwood::NodeKind::Condition);
    registry
        .builder(model, |setup| {
            Ok(tickwood::Behavior::condition(Read::<T>(setup.input("value"), None)))
        })
        .unwrap();
    let mut blackboard = Blackboard::new();
    entry.into_iter().for_each(|entry| blackboard.set("value", entry).unwrap());
    let xml = file(4, &format!("<Read {attributes}/>"));
    let mut tree = registry.loader().blackboard(blackboard).load_str(&xml).unwrap();
    tree.tick(Duration::ZERO).unwrap();
    tree.nodes_mut::<Read<T>>().next().unwrap().1.take().unwrap()
}

fn literal<T: PortValue>(text: &str) -> T {
    read(&format!(r#"value="{text}""#), None).unwrap()
}

fn entry<T: PortValue>(value: impl Into<Value>) -> Result<T, PortError> {
    read(r#"value="{value}""#, Some(value.into()))
}

#[test]
fn literals_are_parsed_as_the_port_s_type() {
    assert_eq!(literal::<i32>(" -3 "), -3);
    assert_eq!(literal::<i32>("3.0"), 3);
    assert_eq!(literal::<u64>("18446744073709551615"), u64::MAX);
    assert_eq!(literal::<f64>("2.5e1"), 25.0);
    assert!(literal::<bool>("True"));
    assert_eq!(literal::<String>("go {home} now"), "go {home} now");
    assert_eq!(literal::<Duration>("1500"), Duration::from_millis(1500));
    assert_eq!(literal::<Status>("SKIPPED"), Status::Skipped);
    assert_eq!(literal::<Vec<f64>>("1;2.5;"), [1.0, 2.5]);
}

#[test]
fn a_key_has_four_spellings() {
    for text in ["{value}", " { value } ", "{=}", "=", "{@value}"] {
        assert_eq!(read::<i32>(&format!(r#"value="{text}""#), Some(7.into())), Ok(7), "{text}");
    }
}

#[test]
fn reading_converts_what_loses_nothing() {
    assert_eq!(entry::<f64>(3), Ok(3.0));
    assert_eq!(entry::<u8>(3), Ok(3));
    assert_eq!(entry::<String>(3), Ok("3".into()));
    assert_eq!(entry::<i32>("42"), Ok(42));
    assert_eq!(entry::<Vec<i32>>("1;2"), Ok(vec![1, 2]));
}

#[test]
fn a_failed_read_says_which_way_it_failed() {
    assert!(
        matches!(read::<i32>("", None), Err(PortError::Absent { port, .. }) if &*port == "value")
    );
    let unset = read::<i32>(r#"value="{=}""#, None);
    assert!(matches!(unset, Err(PortError::Unset { key, .. }) if &*key == "value"));
    assert!(matches!(entry::<u8>(300), Err(PortError::WrongType { wanted: "uint8", .. })));
    assert!(matches!(entry::<i32>("3abc"), Err(PortError::WrongType { .. })));
    let past_the_end = read::<i32>(r#"value="{value.1}""#, Some(vec![5].into()));
    assert!(matches!(past_the_end, Err(PortError::Field { .. })));
}

ports! {
    struct Scale { input: In<f64> = "{speed}", factor: In<f64> = 2.0, output: Out<f64> = "{scaled}" }
}

impl SyncAction for Scale {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        cx.set(self.output, cx.get(self.input)? * cx.get(self.factor)?)?;
        Ok(true)
    }
}

fn scale(attributes: &str) -> Run {
    let xml = file(4, &format!("<Scale {attributes}/>"));
    Run::with(&xml, |registry| Ok(registry.sync_action::<Scale>("Scale")?))
}

#[test]
fn an_absent_or_blank_attribute_takes_the_default_but_an_unset_entry_does_not() {
    scale("").set("speed", 1.5).ticks(["SUCCESS"]).holds("scaled", 3.0);
    scale(r#"factor="""#).set("speed", 1.5).ticks(["SUCCESS"]).holds("scaled", 3.0);
    scale(r#"factor="{f}""#).set("speed", 1.5).fails_with("entry `f` is not set");
}

#[test]
fn a_constant_serves_as_a_literal() {
    scale(r#"input="GREEN""#).ticks(["SUCCESS"]).holds("scaled", 4.0);
}

#[test]
fn writing_to_a_literal_does_nothing() {
    scale(r#"input="1" output="out""#).ticks(["SUCCESS"]).lacks("out").lacks("scaled");
}

#[test]
fn a_dotted_key_is_an_entry_of_that_name_or_else_a_field() {
    v4(r#"<Sequence><Script code="a.b := 1"/><Do name="see" shows="{a.b}"/></Sequence>"#)
        .ticks(["SUCCESS: see(1)"]);
    v4(r#"<Do name="see" shows="{a.b}"/>"#).set("a.b", 2).ticks(["SUCCESS: see(2)"]).lacks("a");
    scale(r#"input="1" output="{pose.x}""#)
        .set("pose", Value::empty_struct())
        .ticks(["SUCCESS"])
        .holds("pose.x", 2.0);
}
