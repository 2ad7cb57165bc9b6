use std::fs;

use tempfile::TempDir;

use super::*;
use crate::message::InterfaceError;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn load(text: &str) -> Result<Arc<Schema>, InterfaceError> {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Test", text);
    interfaces.message("t/Test")
}

fn defaults(interfaces: &Interfaces, name: &str) -> Value {
    Message::default(&interfaces.message(name).unwrap()).into()
}

#[test]
fn defaults_and_constants_are_read_as_ros_reads_them() {
    let schema = schema(
        r#"
        # A comment.
        int8	A = -0x10 # Another.
        string B=two words
        string a 'it\'s'
        string<=9[<=3] b ["x, y", z , '']
        bool[2] c [true, 0]
        float32 d 1e2"#,
    );
    assert_eq!(schema.constants(), [("A".into(), (-16).into()), ("B".into(), "two words".into())]);
    assert_eq!(
        Value::from(Message::default(&schema)),
        json(r#"{"a": "it's", "b": ["x, y", "z", ""], "c": [true, false], "d": 100}"#)
    );
}

#[test]
fn an_optional_field_is_a_field_like_any_other() {
    let marked = schema(
        "@optional int8 a 1\n@optional # Why.\n\nfloat64[] b\n@optional\tint8 C=2\nstring d @optional",
    );
    let plain = schema("int8 a 1\nfloat64[] b\nint8 C=2\nstring d @optional");
    assert_eq!(Message::default(&marked).cdr(), Message::default(&plain).cdr());
    assert_eq!(marked.ros2msg(), plain.ros2msg());
    assert_eq!(
        Value::from(Message::default(&marked)),
        json(r#"{"a": 1, "b": [], "d": "@optional"}"#)
    );
}

#[test]
fn nested_constants_are_offered_unless_they_disagree() {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Other", "int8 SLOW=1\nint8 FAST=3");
    interfaces.add_definitions("t/Both", "Stop a\nOther[] b");
    assert_eq!(interfaces.message("t/Both").unwrap().constants(), [("SLOW".into(), 1.into())]);
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (text, words) in [
        ("\nflaot64 x", "t/msg/Test:2: `flaot64` is not a type; did you mean `float64`?"),
        ("int8", ":1: expected a type and a name"),
        ("int8 x\nint8 x", ":2: `x` is declared twice"),
        ("@optional int8", ":1: expected a type and a name"),
        ("@optional @optional int8 x", "`@optional` is not a type"),
        ("int8 x;", "`x;` is not a name"),
        ("int8 x 128", "from -128 to 127"),
        ("int8[0] x", "`0` is not a size"),
        ("int8[2] x [1]", "exactly 2 items"),
        ("int8[] X=[1]", "must be a boolean, a number or a string"),
        ("Point p 1", "cannot have a default"),
        ("string s \"a\"b\"", "needs a `\\` before it"),
        ("wstring<=3 w", "`wstring` is not supported"),
        ("int8 x\n---\nint8 y", ":2: `t/msg/Test` needs 0 lines of `---`, and has 1"),
        ("\n\nPiont p", ":3: there is no definition of `t/msg/Piont`"),
        ("Test[] children", "`t/msg/Test` contains itself"),
        ("float64[4000000000] x", "more than 16 MiB"),
    ] {
        assert_refused(load(text), words);
    }
}

#[test]
fn deep_or_doubling_definitions_are_refused() {
    let chain = |levels: usize, fields: &str| {
        let interfaces = Interfaces::default();
        interfaces.add_definitions("t/L0", "int8 x");
        for level in 1..levels {
            let text = fields.replace("INNER", &format!("L{}", level - 1));
            interfaces.add_definitions(&format!("t/L{level}"), &text);
        }
        interfaces.message(&format!("t/L{}", levels - 1))
    };
    assert_refused(chain(10_000, "INNER a"), "nest at most 32 deep");
    assert_refused(chain(30, "INNER a\nINNER b"), "more than 16 MiB");
    let lists = chain(32, "INNER[] a\nINNER[] b").unwrap();
    assert_eq!(lists.ros2msg().matches("MSG:").count(), 31);
}

#[test]
fn folders_win_over_embedded_text_which_wins_over_ros() {
    let own = folder(&[("p/msg/A.msg", b"int8 from 1")]);
    let ros = folder(&[
        ("share/p/msg/A.msg", b"int8 from 3"),
        ("share/p/msg/B.msg", b"int8 from 3"),
        ("share/p/msg/C.msg", b"int8 from 3"),
    ]);
    for own in [own.path().into(), own.path().join("p")] {
        let interfaces = Interfaces::new(&[own]).unwrap().with_prefixes([ros.path().into()]);
        interfaces.add_definitions("p/msg/A", "int8 from 2\n===\nMSG: p/B\nint8 from 2");
        let from = |name| defaults(&interfaces, name).to_string();
        assert_eq!(
            ["p/A", "p/B", "p/C"].map(from),
            [1, 2, 3].map(|n| format!(r#"{{"from":{n}}}"#))
        );
    }
}

#[test]
fn a_file_from_a_subfolder_is_found_by_the_ament_index() {
    let ros = folder(&[
        ("share/p/power/Charge.msg", b"int8 level 4"),
        ("share/p/msg/Charge.idl", b""),
        (
            "share/ament_index/resource_index/rosidl_interfaces/p",
            b"x/BigCharge.msg\r\npower/Charge.msg\r\n",
        ),
    ]);
    let sourced = Interfaces::default().with_prefixes([ros.path().into()]);
    assert_eq!(defaults(&sourced, "p/Charge").to_string(), r#"{"level":4}"#);
}

#[test]
fn a_type_with_no_fields_still_has_text_in_a_recording() {
    let (first, second) = (Interfaces::default(), Interfaces::default());
    first.add_definitions("p/msg/Nothing", "");
    let text = first.message("p/Nothing").unwrap().ros2msg();
    second.add_definitions("p/msg/Nothing", &text);
    assert!(!text.trim().is_empty());
    assert_eq!(second.message("p/Nothing").unwrap(), first.message("p/Nothing").unwrap());
}

#[test]
fn each_way_to_miss_a_type_has_its_own_message() {
    let ros = folder(&[
        ("share/my_msgs/msg/Pose.msg", b""),
        ("share/my_msgs/msg/Raw.idl", b""),
        ("share/my_msgs/action/Go.action", b"---\n---"),
    ]);
    let sourced = Interfaces::default().with_prefixes([ros.path().into()]);
    assert_refused(Interfaces::default().message("my_msgs/Pose"), "no ROS is sourced");
    assert_refused(Interfaces::default().action("my_msgs/Go"), "`my_msgs/action/Go.action`");
    assert_refused(sourced.message("my_msg/Pose"), "`my_msg`; did you mean `my_msgs/msg/Pose`?");
    assert_refused(sourced.message("my_msgs/Poze"), "no type `my_msgs/msg/Poze`; did you mean");
    assert_refused(sourced.service("my_msgs/Go"), "did you mean `my_msgs/action/Go`?");
    assert_refused(sourced.message("my_msgs/Raw"), "defined only in IDL");
    assert_refused(sourced.action("my_msgs/msg/Pose"), "not the name of an action type");
    assert_refused(sourced.message("my_msgs/action/Go"), "not the name of a message type");
    assert_refused(sourced.message("../msg/Pose"), "not the name of a message type");
    assert_refused(Interfaces::new(&[ros.path().join("absent")]), "cannot read");
    sourced.add_definitions("q/msg/A", "====\nIDL: q/msg/A\nmodule q {};");
    assert_refused(sourced.message("q/A"), "defined only in IDL");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}string s é".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = folder(&[
        ("p/msg/Windows.msg", "\u{feff}# é\r\n string  s é \r\n".as_bytes()),
        ("p/msg/Wide.msg", &utf16),
        ("p/msg/Comment.msg", b"# \xb0C\nstring s \xc3\xa9"),
        ("p/msg/Latin.msg", b"\nstring s \xe9"),
    ]);
    let interfaces = Interfaces::new(&[files.path().into()]).unwrap();
    for name in ["p/Windows", "p/Wide", "p/Comment"] {
        assert_eq!(defaults(&interfaces, name), json(r#"{"s": "é"}"#));
    }
    assert_refused(interfaces.message("p/Latin"), "Latin.msg:2: the line is not UTF-8");
}

#[test]
fn an_event_is_built_from_its_services_text() {
    let text = "int8 a 1\n---\nint8 b";
    for (name, text) in [
        ("p/srv/S", text),
        ("p/srv/S_Event", text),
        ("p/srv/S_Event", &format!("===\nSRV: p/srv/S\n{text}")),
    ] {
        let interfaces = Interfaces::default();
        interfaces.add_definitions(name, text);
        let event = Message::default(&interfaces.message("p/srv/S_Event").unwrap());
        assert_eq!(get(&set(&event, "request.0", json("{}")).unwrap(), "request.0.a"), 1.into());
        assert_eq!(get(&event, "info.client_gid").item_count(), Some(16));
    }
}

#[test]
fn used_definitions_and_ros2msg_text_each_load_alone() {
    let original = interfaces();
    original.add_definitions("t/action/Go", "Stop[<=2] stops\n---\n---\nint8 K=1\nPose pose");
    let action = original.action("t/Go").unwrap();

    let rebuilt = Interfaces::default();
    let used = original.used_definitions();
    used.iter().for_each(|(name, text)| rebuilt.add_definitions(name, text));
    assert_eq!(rebuilt.action("t/Go").unwrap(), action);
    assert!(!used.contains_key("t/msg/Nothing"));

    for schema in [&action.goal, &action.result, &action.feedback_message] {
        let alone = Interfaces::default();
        alone.add_definitions(schema.name(), &schema.ros2msg());
        let again = alone.message(schema.name()).unwrap();
        assert_eq!(Message::default(&again), Message::default(schema));
        assert_eq!(again.constants(), schema.constants());
    }
}
