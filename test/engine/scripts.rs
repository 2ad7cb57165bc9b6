//! The script language.

use tickwood::prelude::*;

use crate::harness::{Run, file, findings, v4};

fn node(id: &str, code: &str) -> String {
    format!(r#"<{id} code="{}"/>"#, code.replace('"', "&quot;"))
}

/// With `dock = {x: 2, y: 1.5}` and `stops = [10, 20, 30]`.
pub fn script(code: &str) -> Run {
    let mut run = v4(&node("Script", code));
    let mut dock = Value::empty_struct();
    dock.set(&tickwood::FieldPath::from("x"), 2.into()).unwrap();
    dock.set(&tickwood::FieldPath::from("y"), 1.5.into()).unwrap();
    run.set("dock", dock).set("stops", vec![10, 20, 30]);
    run
}

/// Each script leaves a value in `x`, written here as `Debug` shows it, so that its kind counts.
#[track_caller]
pub fn leave_in_x(cases: &[(&str, &str)]) {
    for (code, expected) in cases {
        let found = script(code).ticks(["SUCCESS"]).get("x").unwrap();
        assert_eq!(format!("{found:?}"), *expected, "{code}");
    }
}

#[test]
fn literals() {
    leave_in_x(&[
        ("x := 42", "Int(42)"),
        ("x := 0xFF", "Int(255)"),
        ("x := 1e-3", "Real(0.001)"),
        ("x := .5", "Real(0.5)"),
        ("x := true", "Bool(true)"),
        ("x := 'it is \"so\"'", r#"Text("it is \"so\"")"#),
        ("x := \"it's\"", r#"Text("it's")"#),
        ("x := GREEN", "Real(2.0)"),
        ("x := FAILURE", "Real(3.0)"),
        ("FAILURE := 7; x := FAILURE", "Int(7)"),
        ("速度 := 3; x := 速度", "Int(3)"),
    ]);
}

#[test]
fn arithmetic_gives_reals() {
    leave_in_x(&[
        ("x := 1 + 2 * 3 - 4", "Real(3.0)"),
        ("x := (1 + 2) * -3", "Real(-9.0)"),
        ("x := 7 / 2", "Real(3.5)"),
        ("x := 7 % 4", "Real(3.0)"),
        ("x := +2", "Real(2.0)"),
        ("x := 1 / 0", "Real(inf)"),
        ("x := true + true", "Real(2.0)"),
        (
            "x := 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10 + 11 + 12 + 13 + 14 + 15 + 16 + 17",
            "Real(153.0)",
        ),
    ]);
}

#[test]
fn bit_operators_bind_tighter_than_comparisons() {
    leave_in_x(&[
        ("x := 6 & 3 | 8 ^ 1", "Real(11.0)"),
        ("x := 6 & 2 == 2", "Bool(true)"),
        ("x := ~0", "Real(-1.0)"),
        ("x := 1 << 4 >> 1", "Real(8.0)"),
    ]);
}

#[test]
fn comparisons() {
    leave_in_x(&[
        ("x := 1 < 2 <= 2 < 3", "Bool(true)"),
        ("x := 3 > 2 > 2", "Bool(false)"),
        ("x := 0.1 + 0.2 == 0.3", "Bool(true)"),
        ("x := 1 != 1.00001", "Bool(true)"),
        ("x := '10' < '9'", "Bool(true)"),
        ("x := '10' >= 9", "Bool(true)"),
        ("x := 'RED' == 1", "Bool(true)"),
        ("copy := stops; x := copy == stops", "Bool(true)"),
    ]);
}

#[test]
fn logic_runs_both_sides_and_a_choice_runs_one() {
    leave_in_x(&[
        ("x := 0; false && (x = 1)", "Int(1)"),
        ("x := 0; true || (x = 1)", "Int(1)"),
        ("x := !0 && (2 || -1)", "Bool(true)"),
        ("x := 0; true ? 5 : (x = 1)", "Int(0)"),
        ("x := 0 ? 'a' : 0 ? 'b' : 'c'", r#"Text("c")"#),
    ]);
}

#[test]
fn texts_join() {
    leave_in_x(&[
        ("x := 'a' + 'b'", r#"Text("ab")"#),
        ("x := 'n='..3", r#"Text("n=3")"#),
        ("x := 'n='..(1 + 2)", r#"Text("n=3.000000")"#),
        ("x := 1 .. 2", r#"Text("12")"#),
        ("x := 'a'; x += x; x += 'b'", r#"Text("aab")"#),
        ("x := 'a'; x = x .. (x = 'b')", r#"Text("ab")"#),
    ]);
}

#[test]
fn an_entry_keeps_its_kind() {
    leave_in_x(&[
        ("x := 5; x += 1; x *= 2; x -= 2; x /= 5", "Int(2)"),
        ("x := 0.5; x = 2", "Real(2.0)"),
        ("x := y := 3", "Int(3)"),
        ("x := 0.5; x = '2'", "Real(2.0)"),
    ]);
}

#[test]
fn comments_and_loose_semicolons_are_fine() {
    leave_in_x(&[("x := 1 // one\n x += /* and */ 1;;", "Int(2)")]);
    v4(&node("Script", "")).ticks(["SUCCESS"]);
}

#[test]
fn fields_and_items_are_read_and_written() {
    leave_in_x(&[
        ("x := dock.x + dock.y", "Real(3.5)"),
        ("x := stops[1]", "Int(20)"),
        ("x := stops.2", "Int(30)"),
        ("x := stops[len(stops) - 1]", "Int(30)"),
        ("name := 'y'; x := dock[name]", "Real(1.5)"),
        ("dock.y += 1; x := dock.y", "Real(2.5)"),
        ("stops[3] := 40; x := len(stops)", "Int(4)"),
        ("new.pose.x := 1; x := new.pose.x", "Int(1)"),
        ("copy := stops; copy[0] = 0; x := stops[0]", "Int(10)"),
    ]);
}

#[test]
fn functions() {
    leave_in_x(&[
        ("x := abs(-2) + sqrt(9) + hypot(3, 4)", "Real(10.0)"),
        ("x := min(3, 1, 2) + max(3, 7)", "Real(8.0)"),
        ("x := sin(0) + cos(0) + atan2(0, 1)", "Real(1.0)"),
        ("x := isnan(0 / 0) && !isnan(1)", "Bool(true)"),
        ("x := len('로봇')", "Int(2)"),
        ("x := has(dock.x) && !has(dock.z) && !has(nothing)", "Bool(true)"),
        ("x := age(nothing)", "Real(inf)"),
        // The names are not reserved.
        ("min := 4; x := min", "Int(4)"),
    ]);
}

#[test]
fn age_is_the_time_since_the_last_write() {
    v4(&node("ScriptCondition", "age(scan) < 0.15"))
        .set("scan", 1)
        .ticks(["SUCCESS", "SUCCESS", "FAILURE"])
        .set("scan", 1)
        .ticks(["SUCCESS"]);
}

#[test]
fn a_condition_is_its_last_statement_and_any_number_but_zero_is_true() {
    for (code, status) in
        [("0; 1", "SUCCESS"), ("1; 0", "FAILURE"), ("-2", "SUCCESS"), ("0.5", "SUCCESS")]
    {
        v4(&node("ScriptCondition", code)).ticks([status]);
    }
}

#[test]
fn a_script_in_an_entry_is_compiled_when_it_changes() {
    v4(&node("Script", "{code}"))
        .set("code", "x := 1")
        .ticks(["SUCCESS"])
        .set("code", "x += 2")
        .ticks(["SUCCESS", "SUCCESS"])
        .holds("x", 5)
        .set("code", "x +")
        .fails_with("is no script: expected a value");
}

#[test]
fn an_error_names_the_values() {
    for (code, message) in [
        ("x := missing", "entry `missing` is not set"),
        ("x = 1", "`=` needs the entry `x` to exist"),
        (
            "x := 5; x /= 2",
            "holds the integer 5 and keeps its kind, so it cannot take the real 2.5",
        ),
        ("x := 'a'; x = 1", "holds the text \"a\" and keeps its kind"),
        ("s := 'a'; x := s + 1", "`+` needs a number, not the text \"a\" in `s`"),
        ("x := 'a' ? 1 : 2", "`?` needs a number, not the text \"a\""),
        ("x := 'a' < 1", "needs a number, not the text \"a\""),
        ("x := 1.5 & 1", "`&` needs a whole number, not the real 1.5"),
        ("x := 1 << 64", "`<<` needs 0 to 63"),
        ("x := stops[3]", "entry `stops`"),
        ("x := stops[-1]", "a whole number from 0"),
        ("x := dock.xx", "did you mean `x`?"),
        ("x := len(3)", "needs text, a list or a struct"),
    ] {
        script(code).fails_with(message);
    }
}

#[test]
fn what_does_not_parse_is_refused_at_load() {
    for code in [
        "1 +",
        "(1",
        "'open",
        "1 := 2",
        "3abc",
        "1.",
        "a ? b",
        "{a} > {b}",
        "/* open",
        "abs(1, 2)",
        "has('a')",
        "a # b",
    ] {
        assert_eq!(findings(&file(4, &node("Script", code))), ["bad-script"], "{code}");
    }
}
