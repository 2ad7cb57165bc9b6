//! What `tickwood test` prints and writes.

use std::collections::BTreeMap;
use std::fs;

use quick_xml::events::Event;

use crate::harness::*;

#[test]
fn a_failure_shows_the_expectation_what_happened_when_and_where() {
    let fallback = format!(r#"<Fallback name="try"><AlwaysFailure/>{}</Fallback>"#, work(""));
    let run = Folder::new(&sequence(&[&fallback, SAY])).test(
        "description: The work is done.
        servers: {work: [{run_ms: 250, outcome: aborted}]}
        expect: {status: SUCCESS, in_order: [{publish: said, before_ms: 200}]}",
    );
    let expected = "\
FAILED a.test.yaml
    The work is done.
    expected publish said before 200 ms
         --> a.test.yaml:3
     instead there was none
          at 200 ms
          in all > try > work
    expected status SUCCESS
         --> a.test.yaml:3
     instead FAILURE: the tree ended
             it began with node work FAILURE: the goal on `work` was aborted
          at 250 ms
          in all > try > work
    warning: `work` failed: the goal on `work` was aborted

0 passed, 1 failed
";
    assert_eq!(run.gives(1, &[]).out, expected);
}

fn suite() -> Folder {
    let folder = Folder::new(r#"<AlwaysSuccess name="a &lt;b&gt; &amp; ]]&gt;&#27;[2J"/>"#);
    folder
        .write_test("a.test.yaml", "expect: {status: SUCCESS}")
        .write_test("b & \"c\".test.yaml", "expect: {never: [{node: AlwaysSuccess}]}")
        .write("deep/d.test.yml", "{tree: ../tree.xml, expect: {status: SUCCESS}}")
        .write("deep/params.yaml", "not a test")
        .write(".hidden/e.test.yaml", "not a test");
    folder
}

#[test]
fn every_test_below_a_folder_runs_in_order_and_is_counted() {
    let verdicts = |run: &Run| {
        let lines = run.out.lines().filter(|line| !line.is_empty() && !line.starts_with(' '));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let folder = suite();
    let run = folder.run(&["test", "."]);
    assert_eq!(
        verdicts(run.gives(1, &[])),
        [
            "ok     ./a.test.yaml",
            "FAILED ./b & \"c\".test.yaml",
            "ok     ./deep/d.test.yml",
            "2 passed, 1 failed"
        ]
    );
    assert!(!run.out.contains('\u{1b}'), "{run:?}");
    folder.run(&["test", "deep", "a.test.yaml"]).gives(0, &["2 passed, 0 failed"]);
    folder
        .write("0.test.yaml", "?")
        .run(&["test", "."])
        .is_refused(&["ERROR  ./0", "2 passed, 2 failed"]);
}

#[test]
fn finding_no_test_is_an_error() {
    suite().run(&["test", "types"]).is_refused(&["there is no `*.test.yaml` here"]);
    suite().run(&["test", "absent"]).is_refused(&["absent"]);
}

/// Each element's tag and attributes.
fn elements(xml: &str) -> Vec<(String, BTreeMap<String, String>)> {
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(start) | Event::Empty(start) => {
                let attributes = start.attributes().map(Result::unwrap).map(|one| {
                    (
                        one.key.as_ref().into(),
                        quick_xml::escape::unescape(&one.value).unwrap().into(),
                    )
                });
                elements.push((start.name().as_ref().into(), attributes.collect()));
            }
            Event::Eof => return elements,
            _ => {}
        }
    }
}

#[test]
fn junit_xml_has_each_test_with_its_verdict() {
    let folder = suite();
    folder
        .write("z.test.yaml", "")
        .run(&["test", ".", "--junit", "new/results.xml"])
        .is_refused(&[]);
    let xml = fs::read_to_string(folder.path("new/results.xml")).unwrap();
    let elements = elements(&xml);
    let tags: Vec<_> = elements.iter().map(|(tag, _)| &**tag).collect();
    let cases = ["testcase", "testcase", "failure", "testcase", "testcase", "error"];
    assert_eq!(tags, [&["testsuites", "testsuite"][..], &cases].concat());
    assert_eq!(["tests", "failures", "errors"].map(|key| &*elements[1].1[key]), ["4", "1", "1"]);
    assert_eq!(elements[3].1["name"], "./b & \"c\".test.yaml");
    assert_eq!(elements[4].1["message"], "expected never node AlwaysSuccess to run");
    assert!(xml.contains("in a &lt;b&gt; &amp; ]]&gt;"), "{xml}");
}

#[test]
fn results_that_cannot_be_written_are_an_error() {
    suite()
        .run(&["test", "a.test.yaml", "--junit", "types"])
        .is_refused(&["cannot write the results"]);
}

#[test]
fn simulate_judges_a_test_file_too() {
    let folder = Folder::new(SAY);
    folder.simulate("expect: {in_order: [{publish: said}]}").gives(0, &[]);
    folder.simulate("expect: {never: [{publish: said}]}").fails(&["expected never publish said"]);
}

#[test]
fn junit_with_its_file_left_out_does_not_overwrite_the_first_test() {
    let folder = Folder::new("<AlwaysSuccess/>");
    folder.write_test("a.test.yaml", "expect: {status: FAILURE}");
    folder.write_test("b.test.yaml", "expect: {status: SUCCESS}");
    folder.run(&["test", "--junit", "a.test.yaml", "b.test.yaml"]).is_refused(&["not a test"]);
    folder.run(&["test", "--junit", "tree.xml", "b.test.yaml"]).is_refused(&["or a tree"]);
    for _ in 0..2 {
        let run = folder.run(&["test", "a.test.yaml", "--junit", "results.xml"]);
        run.fails(&["expected status FAILURE"]);
    }
}
