use std::time::Duration;

use super::*;
use crate::message::Literal;

/// What `text` gives in a field of type `ty`.
fn literal(ty: &str, text: &str) -> Result<Value, FieldError> {
    let schema = schema(&format!("int16 LIMIT=300\nstring HOME=dock\n{ty} f"));
    Ok(schema.field(&FieldPath::from("f"))?.literal(text)?.at(Duration::new(1_700_000_000, 1)))
}

#[test]
fn literals_are_read_by_the_type_of_their_field() {
    for (ty, text, expected) in [
        ("bool", " True ", "true"),
        ("bool", "0", "false"),
        ("int8", " -128", "-128"),
        ("uint8", "0xff", "255"),
        ("int32", "1e3", "1000"),
        ("int32", "LIMIT", "300"),
        ("uint64", "18446744073709551615", "18446744073709551615"),
        ("float32", "+2", "2.0"),
        ("string", " a;b ", r#"" a;b ""#),
        ("string", "HOME", r#""dock""#),
        ("string", "json:{}", r#""json:{}""#),
        ("int32[]", "1; 2 ;LIMIT;", "[1, 2, 300]"),
        ("string[]", "", "[]"),
        ("float64[2]", "json:[1, 2.5]", "[1.0, 2.5]"),
        ("Point", r#"json:{"y": 2}"#, r#"{"x": 0, "y": 2}"#),
        ("duration", "-0.25", r#"{"sec": -1, "nanosec": 750000000}"#),
        ("duration", "0.9999999999", r#"{"sec": 1, "nanosec": 0}"#),
        ("time", "now", r#"{"sec": 1700000000, "nanosec": 1}"#),
    ] {
        assert_eq!(literal(ty, text), Ok(json(expected)), "{ty} {text}");
    }
    assert_eq!(literal("float32", "-inf"), Ok(f64::NEG_INFINITY.into()));
}

#[test]
fn a_wrong_literal_is_refused_with_what_the_field_takes() {
    for (ty, text, words) in [
        ("uint8", "256", "field `f` cannot hold the text \"256\": uint8 is a whole number from 0"),
        ("uint8", "LIMIT", "from 0 to 255"),
        ("int32", "LIMT", "did you mean `LIMIT`?"),
        ("int32", "1.5", "whole number"),
        ("int64", "9007199254740993.0", "whole number"),
        ("bool", "2", "`true` or `false`"),
        ("float32", "1e39", "float32 is a number within"),
        ("float64", "1e999", "float64 is a number"),
        ("float64", "1,5", "float64 is a number"),
        ("string<=2", "abc", "at most 2 bytes"),
        ("string", "a\0", "NUL"),
        ("int8[2]", "1", "exactly 2 items"),
        ("int8[<=2]", "1;2;3", "at most 2 items"),
        ("int8[]", "1;x", "in item 1"),
        ("string[]", "[a, b]", "such as `a;b;c`, or `json:[...]`"),
        ("Point", "1;2", "has fields"),
        ("Point", "json:{", "its JSON is wrong"),
        ("Point", r#"json:{"xx": 1}"#, "did you mean `x`?"),
        ("Point[]", r#"json:[{}, {"x": []}]"#, "field `f.1.x` cannot hold a list"),
        ("Turn", r#"json:{"yaw": 1, "w": 1}"#, "a `yaw`, or `x`"),
        ("time", "-1", "a stamp is from 0"),
        ("duration", "now", "a duration is within"),
        ("duration", "nan", "a duration is within"),
    ] {
        assert_refused(literal(ty, text), words);
    }
}

#[test]
fn a_constant_is_found_in_the_fields_own_message_first() {
    let schema = schema("uint8 FAST=9\nStop stop\nuint8 own");
    let literal = |path, text| schema.field(&FieldPath::from(path)).unwrap().literal(text).unwrap();
    assert_eq!(literal("stop.pace", "FAST"), Literal::Value(2.into()));
    assert_eq!(literal("own", "FAST"), Literal::Value(9.into()));
    assert_eq!(literal("own", "SLOW"), Literal::Value(1.into()));
    let written = set(&Message::default(&schema), "stop.pace", "FAST").unwrap();
    assert_eq!(get(&written, "stop.pace"), 2.into());
}

#[test]
fn whole_values_apply_before_fields_and_the_rest_keep_their_defaults() {
    let changes = [
        (FieldPath::from("stop.pose.position.x"), 5.into()),
        (FieldPath::from("stop"), json(r#"{"pose": {"position": {"x": 1, "y": 2}}}"#)),
    ];
    let message = Message::default(&schema("Stop stop")).with(&changes).unwrap();
    assert_eq!(get(&message, "stop.pose.position"), json(r#"{"x": 5, "y": 2}"#));
    assert_eq!(get(&message, "stop.name"), "dock".into());
    assert_eq!(get(&message, "stop.pose.orientation.w"), 1.into());
}

#[test]
fn a_list_grows_to_an_index_but_not_without_bound() {
    let message = Message::default(&schema("Stop[] stops\nint8[<=2] few\nint8[] many [4]"));
    let grown = set(&message, "stops.2.pace", 2).unwrap();
    assert_eq!(get(&grown, "stops").item_count(), Some(3));
    assert_eq!((get(&grown, "stops.1.pace"), get(&grown, "stops.2.pace")), (1.into(), 2.into()));
    assert_eq!(get(&set(&message, "many.1", 5).unwrap(), "many"), json("[4, 5]"));
    assert_refused(set(&message, "few.2", 1), "at most 2 items");
    assert_refused(set(&message, "many.4000000000", 1), "a write may skip at most");
}

#[test]
fn a_short_list_cannot_ask_for_gigabytes_of_defaults() {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Big", "float64[1000000] cells");
    interfaces.add_definitions("t/Many", "Big[] items");
    let message = Message::default(&interfaces.message("t/Many").unwrap());
    assert_refused(set(&message, "items", vec![Value::empty_struct(); 1000]), "over 64 MiB");
}

#[test]
fn a_list_of_one_shared_message_cannot_ask_for_gigabytes() {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Big", "string text");
    interfaces.add_definitions("t/Many", "Big[] items");
    let [big, many] =
        ["t/Big", "t/Many"].map(|name| Message::default(&interfaces.message(name).unwrap()));
    let big = Value::from(set(&big, "text", "a".repeat(1 << 20)).unwrap());
    assert_refused(set(&many, "items", vec![big; 300]).map(drop), "over 256 MiB");
}

#[test]
fn a_yaw_is_written_and_read_as_a_quaternion() {
    let message = Message::default(&schema("Turn q"));
    let by_path = set(&set(&message, "q.x", 1).unwrap(), "q.yaw", "-2").unwrap();
    assert_eq!(by_path, set(&message, "q", json(r#"{"yaw": -2}"#)).unwrap());
    assert_eq!(get(&by_path, "q.x"), 0.into());
    assert_eq!(get(&by_path, "q.z"), (-1.0_f64).sin().into());
    assert!((get(&by_path, "q.yaw").as_f64().unwrap() + 2.0).abs() < 1e-12);
    assert_refused(set(&message, "q.yaw", f64::NAN), "field `q.yaw` cannot hold");
    let both = ["q.yaw", "q.w"].map(|path| (FieldPath::from(path), Value::from(1)));
    assert_refused(message.with(&both), "a `yaw`, or `x`");
}

#[test]
fn a_message_moves_into_another_bit_for_bit() {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Odd", "float32 a\nuint64 b\nfloat32[] c");
    interfaces.add_definitions("t/Outer", "uint8 first\nOdd odd\nfloat32[1] c");
    let signalling_nan = 0x7fa0_0001_u32.to_le_bytes();
    let cdr =
        [[0, 1, 0, 0], signalling_nan, [0; 4], [255; 4], [255; 4], [1, 0, 0, 0], signalling_nan];
    let odd = Message::from_cdr(&interfaces.message("t/Odd").unwrap(), cdr.concat()).unwrap();

    let outer = Message::default(&interfaces.message("t/Outer").unwrap());
    let outer = set(&set(&outer, "odd", odd.clone()).unwrap(), "c", get(&odd, "c")).unwrap();
    assert_eq!(get(&outer, "odd.b"), Value::UInt(u64::MAX));
    assert_eq!(Message::of(&get(&outer, "odd")).unwrap().cdr(), cdr.concat());
    assert!(outer.cdr().ends_with(&signalling_nan));
}

#[test]
fn a_message_of_another_type_fits_only_with_the_same_fields() {
    let point = Message::from_value(&schema("int8 y\nfloat32 x"), &json(r#"{"y": 2}"#)).unwrap();
    let pose = Message::default(&interfaces().message("t/Pose").unwrap());
    assert_eq!(get(&set(&pose, "position", point.clone()).unwrap(), "position.y"), 2.into());
    assert_refused(set(&pose, "orientation", point), "t/msg/Turn has other fields");
}

#[test]
fn editing_a_value_leaves_its_copies_alone() {
    let message = Message::default(&schema("Stop stop"));
    let mut pose = get(&message, "stop.pose");
    pose.set(&FieldPath::from("position.x"), 3.into()).unwrap();
    assert_eq!(*pose.get(&FieldPath::from("position.x")).unwrap(), 3.into());
    assert_eq!(get(&message, "stop.pose.position.x"), 0.into());
    assert_refused(pose.set(&FieldPath::from("position.x"), "far".into()), "field `position.x`");
}
