use super::*;
use crate::engine::Step;

fn little_endian(body: &[u8]) -> Vec<u8> {
    [&[0, 1, 0, 0], body].concat()
}

#[test]
fn both_byte_orders_give_the_same_message() {
    let schema = schema("int8 a\nint16[] b\nstring c\nfloat64 d");
    let little =
        b"\0\x01\0\0\xff...\x02\0\0\0\x01\0\xfe\xff\x03\0\0\0hi\0.....\0\0\0\0\0\0\xf8\x3f";
    let big = b"\0\0\0\0\xff___\0\0\0\x02\0\x01\xff\xfe\0\0\0\x03hi\0_____\x3f\xf8\0\0\0\0\0\0";
    let little = Message::from_cdr(&schema, little).unwrap();
    let big = Message::from_cdr(&schema, big).unwrap();
    for message in [&little, &big] {
        let value = Value::from(message.clone());
        assert_eq!(value, json(r#"{"a": -1, "b": [1, -2], "c": "hi", "d": 1.5}"#));
    }
    assert_eq!(little, big);
    assert_eq!(set(&big, "a", 3).unwrap().cdr(), set(&little, "a", 3).unwrap().cdr());
    assert_ne!(set(&big, "a", 3).unwrap(), little);
}

#[test]
fn the_bytes_given_are_kept_and_shared() {
    let schema = schema("uint8[] data");
    let cdr = little_endian(&[2, 0, 0, 0, 7, 8]);
    let address = cdr.as_ptr();
    let value = Value::from(Message::from_cdr(&schema, cdr).unwrap());
    assert_eq!(Message::of(&value).unwrap().cdr().as_ptr(), address);
    assert_eq!(Message::from_value(&schema, &value).unwrap().cdr().as_ptr(), address);
}

#[test]
fn an_empty_list_has_no_padding_and_an_empty_message_one_byte() {
    let message = Message::default(&schema("float64[] a\nNothing b\nuint8 c 9"));
    assert_eq!(message.cdr(), little_endian(&[0, 0, 0, 0, 0, 9]));
    assert_eq!(get(&message, "b").field_names(), Some(vec![]));
}

#[test]
fn malformed_bytes_are_refused_with_the_field() {
    let refused = |text, body: &[u8], words| {
        assert_refused(Message::from_cdr(&schema(text), little_endian(body)), words);
    };
    refused("Point p", &[0; 15], "field `p.y` runs past the end");
    refused("Point[] p", &[255; 8], "field `p` has 4294967295 items, but only 4 bytes are left");
    refused("string s", &[255; 8], "field `s` runs past the end");
    refused("string s", b"\x02\0\0\0hi", "field `s` does not end with a NUL");
    refused("uint8[<=1] b", &[2, 0, 0, 0, 1, 2], "has 2 items, and may have 1");
    refused("uint8 b", &[0; 20], "19 bytes are left after its last field");
    assert_refused(Message::from_cdr(&schema(""), [0, 1]), "too few for a header");
    assert_refused(Message::from_cdr(&schema(""), [0, 7, 0, 0, 0]), "not plain CDR");
}

#[test]
fn trailing_padding_is_dropped() {
    let message = Message::from_cdr(&schema("uint8 b"), [0, 1, 0, 3, 5, 9, 9, 9]).unwrap();
    assert_eq!(message.cdr(), [0, 1, 0, 0, 5]);
}

#[test]
fn bad_text_spoils_only_its_own_field() {
    let cdr = little_endian(b"\x02\0\0\0\xe9\0\x07");
    let message = Message::from_cdr(&schema("string s\nuint8 n"), cdr).unwrap();
    assert_eq!(get(&message, "n"), Value::Int(7));
    assert_refused(message.get(&FieldPath::from("s")), "field `s` is not UTF-8");
}

#[test]
fn a_wrong_path_gets_a_suggestion() {
    let schema = schema("Stop[] stops\nPose[2] ends\nint8[<=3] few");
    let field = |path| schema.field(&FieldPath::from(path));
    assert_refused(field("stops.0.pose.positon"), "did you mean `position`?");
    assert_refused(field("stops.name"), "did you mean `0.name`?");
    assert_refused(field("ends.0.orientation.jaw"), "did you mean `yaw`?");
    assert_refused(field("ends.0.position.yaw"), "`t/msg/Point` has no field `yaw`");
    assert_refused(field("ends.2"), "index 2 is past the end of a list of 2");
    assert_refused(field("few.3"), "index 3 is past the end of a list of 3");
    let types = ["few", "few.2", "ends.1.orientation.yaw", "stops", "stops.9"]
        .map(|path| field(path).unwrap().to_string());
    assert_eq!(types, ["int8[<=3]", "int8", "float64", "t/msg/Stop[]", "t/msg/Stop"]);
    assert_refused(Message::default(&schema).get(&FieldPath::from("stops.0")), "a list of 0");
}

/// Walking from the start for each of these items would take 10^10 steps.
#[test]
fn every_item_of_a_long_list_can_be_read_in_turn() {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Row", "string[20] cells");
    interfaces.add_definitions("t/Table", "string[] names\nRow[20] rows\nint32 last 7");
    let names: Vec<String> = (0..100_000).map(|number| number.to_string()).collect();
    let table = Message::default(&interfaces.message("t/Table").unwrap());
    let table = set(&set(&table, "names", names.clone()).unwrap(), "rows.0.cells.19", "x").unwrap();

    assert_eq!(get(&table, "names"), Value::from(names));
    for index in 0..100_000 {
        let name = table.get(&[Step::from("names"), Step::Index(index)]).unwrap();
        assert_eq!(name, index.to_string().into());
    }
    assert_eq!(get(&table, "rows.0.cells.19"), "x".into());
    assert_eq!(get(&table, "rows.19.cells.19"), "".into());
    assert_eq!(get(&table, "last"), 7.into());
}
