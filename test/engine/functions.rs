//! The functions of scripts, lists, and the parts of any value.

use tickwood::message::{Interfaces, Message};
use tickwood::prelude::*;

use crate::harness::file;
use crate::scripts::{leave_in_x, script};

fn load(code: &str) -> Result<Tree, tickwood::LoadError> {
    Registry::new()
        .load_str(&file(4, &format!(r#"<Script code="{}"/>"#, code.replace('"', "&quot;"))))
}

#[track_caller]
fn refuses(cases: &[(&str, &str)]) {
    for (code, cause) in cases {
        let error = load(code).unwrap().tick(Duration::ZERO).unwrap_err().to_string();
        assert!(error.contains(cause), "{code}: {error}");
    }
}

#[test]
fn numbers() {
    leave_in_x(&[
        (
            "x := [floor(-1.5), ceil(1.2), round(2.5), round(-2.5)]",
            "List([Real(-2.0), Real(2.0), Real(3.0), Real(-3.0)])",
        ),
        ("x := pow(2, 10) + log(exp(3))", "Real(1027.0)"),
        ("x := tan(asin(0.6)) == 0.75 && acos(1) == 0 && isnan(log(-1))", "Bool(true)"),
        (
            "x := [clamp(-1, 0, 5), clamp(2, 0, 5), clamp(9, 0, 5)]",
            "List([Real(0.0), Real(2.0), Real(5.0)])",
        ),
        ("a.x := 5; a.y := 5.5; a.z := 12; x := distance(dock, a)", "Real(13.0)"),
        (
            "a.pose.position := dock; b.point.x := 2; b.point.y := 0; x := distance(a, b)",
            "Real(1.5)",
        ),
    ]);
}

#[test]
fn random_numbers_differ_and_lie_from_0_up_to_1() {
    let mut tree = load("x := random()").unwrap();
    let mut draw =
        |_| tree.tick(Duration::ZERO).map(|_| tree.blackboard().get::<f64>("x").unwrap()).unwrap();
    let mut tenths = [0; 10];
    (0..2000).map(&mut draw).for_each(|number| tenths[(number * 10.0) as usize] += 1);
    assert!(tenths.iter().all(|count| *count > 50), "{tenths:?}");
}

#[test]
fn lists_are_new_values() {
    leave_in_x(&[
        ("x := []", "List([])"),
        ("x := ['a', dock.x, [true]]", r#"List([Text("a"), Int(2), List([Bool(true)])])"#),
        (
            "x := stops; x += [40]; x := slice(x, 2) + slice(stops, 0, 1)",
            "List([Int(30), Int(40), Int(10)])",
        ),
        ("x := remove(stops, 1) + [len(stops)]", "List([Int(10), Int(30), Int(3)])"),
        (
            "x := [index_of(stops, 10 + 10), index_of(stops, 'a'), index_of([], 1)]",
            "List([Int(1), Int(-1), Int(-1)])",
        ),
        ("a.at := dock; b.at.x := 7; x := index_of([a, b], 'at.x', 7)", "Int(1)"),
        ("x := contains(stops, 30) && !contains(stops, 3) && contains([dock], dock)", "Bool(true)"),
        ("a := 'old'; x := [a, a := 'new']", r#"List([Text("old"), Text("new")])"#),
    ]);
}

#[test]
fn texts() {
    leave_in_x(&[
        ("x := contains('Süd 北', 'd 北') && !contains('a', 'A')", "Bool(true)"),
        ("x := split('a, b, ', ', ')", r#"List([Text("a"), Text("b"), Text("")])"#),
        (
            "x := format('{} at {:.1}, {{{}}} {} {}', 'a', 2.25, 1 + 1, 0.5, stops)",
            r#"Text("a at 2.2, {2} 0.5 [10,20,30]")"#,
        ),
        (
            r#"t := '{"stops": [{"x": 1.5}], "note": null}'; x := parse(t).stops[0].x + has(parse(t).note)"#,
            "Real(1.5)",
        ),
        ("x := [4, 5][1] + (dock).x + len(split('1;22', ';')[1])", "Real(9.0)"),
    ]);
}

#[test]
fn an_entry_can_be_named_by_a_text() {
    leave_in_x(&[
        ("i := 2; entry('bay_' .. i) := 7; entry('bay_2') += 1; x := bay_2", "Int(8)"),
        ("x := entry('dock').x + entry('dock.y') + entry('@stops')[0]", "Real(13.5)"),
        ("entry('x').y := 1", r#"Struct({"y": Int(1)})"#),
        ("entry := 3; x := entry + has(entry('missing')) + has(entry('dock'))", "Real(4.0)"),
    ]);
    assert!(script("x := has(entry('missing'))").ticks(["SUCCESS"]).get("missing").is_none());
}

#[test]
fn a_bad_argument_is_refused_with_its_value() {
    refuses(&[
        ("x := floor('a')", r#"floor needs a number, not the text "a""#),
        ("x := clamp(1, 5, 2)", "not 5 and 2"),
        ("x := slice(7, 0)", "`slice` needs a list, not the integer 7"),
        ("x := slice([1, 2], 1, 0)", "an index from 1 to 2, not the integer 0"),
        ("x := remove([1], 0.5)", "an index from 0 to 0, not the real 0.5"),
        ("x := remove([], 0)", "not a list of 0"),
        ("x := index_of([1], 'name', 1)", "cannot read item 0"),
        ("x := contains(1, 1)", "text or a list, not the integer 1"),
        ("x := contains('a', 1)", "needs text, not the integer 1"),
        ("x := split('a', '')", "a separator that is not empty"),
        ("x := format('{} {}', 1)", r#"each of its 1 values, not the text "{} {}""#),
        ("x := format('{:x}', 1)", r#"not the text "{:x}""#),
        ("x := format('{:.1}', 'a')", r#"a number, not the text "a""#),
        ("x := parse('{oops')", r#"JSON, not the text "{oops": key must be a string"#),
        ("x := parse('[null]')", "only a field is `null`"),
        ("x := distance(1, 2)", "a point or a pose, not the integer 1"),
        ("x := entry(3)", "not the integer 3"),
        ("x := entry('lost')", "`lost`"),
        ("x := [1] + 1", "not a list of 1"),
    ]);
    for (code, cause) in [
        ("x := random(1)", "no arguments"),
        ("x := slice(1)", "two arguments, or one more"),
        ("parse('1').a := 1", "only an entry"),
    ] {
        assert!(load(code).unwrap_err().to_string().contains(cause), "{code}");
    }
}

#[test]
fn what_a_function_builds_is_held_to_the_limits() {
    let twice = |step: &str, times| format!("{step};").repeat(times);
    refuses(&[
        (&format!("x := [1]; {}", twice("x := x + x", 21)), "1000000 parts"),
        (&format!("x := [1]; {}", twice("x := [x, x]", 21)), "1000000 parts"),
        (&format!("x := [1]; {}", twice("x := [x]", 130)), "128 deep"),
        (&format!("x := 'ab'; {}", twice("x := format('{}{}', x, x)", 25)), "16 MiB"),
        (&format!("x := ','; {} y := split(x, ',')", twice("x := x + x", 20)), "1000000 parts"),
        (&format!("x := '['; {} y := parse(x)", twice("x := x + x", 10)), "recursion limit"),
    ]);
}

#[test]
fn a_value_is_not_changed_by_a_later_write_in_its_statement() {
    leave_in_x(&[
        ("s := 'old'; dock[s := 'new'] := s; x := dock.new", r#"Text("old")"#),
        ("s := 'old'; entry(s := 'x') := s", r#"Text("old")"#),
        ("x := (stops)[len(stops := [7]) - 1]", "Int(10)"),
        ("x := (stops[0] := stops)", "List([Int(10), Int(20), Int(30)])"),
        ("x := len(dock.inner := dock)", "Int(2)"),
    ]);
}

#[test]
fn copies_of_a_long_text_cannot_take_all_memory() {
    let long = format!("s := 'ab'; {}", "s += s;".repeat(22));
    let after = |code: &str| format!("{long} {code}");
    leave_in_x(&[(&after("x := len([s, s, s, s] + [s, s, s, s])"), "Int(8)")]);
    refuses(&[
        (&after(&format!("x := [s]; {}", "x += x;".repeat(4))), "64 MiB of text"),
        (&after("x := [s, s, s, s, s, s, s, s, s]"), "64 MiB of text"),
        (&after(&format!("y[s] := 1; x := [y]; {}", "x += x;".repeat(4))), "64 MiB of text"),
        (
            &after(&format!("x.a := s; {}", "y := x; x.a := y; x.b := y;".repeat(5))),
            "64 MiB of text",
        ),
    ]);
}

#[test]
fn a_list_of_shared_messages_is_spelt_out_only_up_to_the_limit() {
    let interfaces = Interfaces::default();
    interfaces.add_definitions("t/Note", &format!("string text {}", "a".repeat(100_000)));
    let note = Message::default(&interfaces.message("t/Note").unwrap());
    let mut tree =
        load(&format!("x := [note]; {} y := format('{{}}', x)", "x += x;".repeat(8))).unwrap();
    tree.blackboard_mut().set("note", note).unwrap();
    let error = tree.tick(Duration::ZERO).unwrap_err().to_string();
    // All 256 would be 25 MB.
    assert!(error.contains("a text of 168") && error.contains("16 MiB"), "{error}");
}

#[test]
fn of_texts_only_true_and_false_have_a_truth() {
    leave_in_x(&[("a := 'true'; b := 'false'; x := a && !b ? 1 : 0", "Int(1)")]);
    refuses(&[("x := !'True'", "needs a number"), ("x := '1' ? 1 : 0", "needs a number")]);
}
