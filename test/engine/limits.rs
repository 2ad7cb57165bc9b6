//! Each limit: what is just inside it works, and what is past it is refused by its number.

use tickwood::prelude::*;

use crate::harness::{Calls, Run, file, registry, v3, v4};

#[track_caller]
fn refused(xml: &str, part: &str) {
    let message = registry(&Calls::default()).load_str(xml).unwrap_err().to_string();
    assert!(message.contains(part), "{message}");
    assert!(message.len() < 5000, "a refusal does not repeat its input");
}

/// The size of a thread's stack by default, whatever `RUST_MIN_STACK` says.
fn on_a_default_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn nested(open: &str, inner: &str, close: &str, levels: usize) -> String {
    [open.repeat(levels), inner.into(), close.repeat(levels)].concat()
}

/// Trees `T0` to `T{levels}`. Each but the last is `body`, with `NEXT` for the one after it.
fn chain(levels: usize, body: &str, last: &str) -> String {
    let tree = |level: usize| {
        let body =
            body.replace("NEXT", &format!(r#"<SubTree ID="T{}" _autoremap="true"/>"#, level + 1));
        format!(
            r#"<BehaviorTree ID="T{level}">{}</BehaviorTree>"#,
            if level == levels { last } else { &body }
        )
    };
    let trees: String = (0..=levels).map(tree).collect();
    format!(r#"<root BTCPP_format="4" main_tree_to_execute="T0">{trees}</root>"#)
}

#[test]
fn the_deepest_tree_with_the_deepest_script_runs_on_a_default_stack() {
    on_a_default_stack(|| {
        let script = format!("x := {}", nested("(1 + ", "0", ")", 127));
        let leaf = format!(r#"<Do name="a" gives="R" _while="{script}" _onHalted="{script}"/>"#);
        for (open, close) in [
            (r#"<Sequence _while="true">"#, "</Sequence>"),
            (r#"<ReactiveFallback _while="true">"#, "</ReactiveFallback>"),
            (r#"<ForEach items="1" _while="true">"#, "</ForEach>"),
            (r#"<Parallel _while="true">"#, "</Parallel>"),
        ] {
            let xml = file(4, &nested(open, &leaf, close, 255));
            assert!(registry(&Calls::default()).loader().check_str(&xml).is_empty());
            let mut run = Run::load(&xml);
            assert!(Registry::new().describe(&run.tree).contains(r#"_uid="256""#));
            run.ticks(["RUNNING: a"]).halts("!a").holds("x", 127);
        }
        Run::load(&chain(255, "NEXT", &leaf)).ticks(["RUNNING: a"]).halts("!a");
    });
}

#[test]
fn deeper_nesting_is_refused() {
    on_a_default_stack(|| {
        for levels in [256, 200_000] {
            refused(
                &file(4, &nested("<Inverter>", "<Do/>", "</Inverter>", levels)),
                "more than 256 deep",
            );
        }
        for levels in [256, 20_000] {
            refused(&chain(levels, "NEXT", "<Do/>"), "more than 256 deep");
        }
    });
}

#[test]
fn subtrees_that_double_are_refused_before_they_are_built() {
    refused(&chain(100, "<Sequence>NEXT NEXT</Sequence>", "<Do/>"), "more than 1,000,000 nodes");
    let long_script = format!(r#"<Script code="{}"/>"#, "a := 1;".repeat(9000));
    refused(
        &chain(12, "<Sequence>NEXT NEXT</Sequence>", &long_script),
        "more than 16 MiB of scripts",
    );
    let long_port = format!(r#"<Do shows="{}"/>"#, "a".repeat(100_000));
    refused(
        &chain(12, "<Sequence>NEXT NEXT</Sequence>", &long_port),
        "more than 128 MiB of attributes",
    );
}

#[test]
fn a_file_is_at_most_16_mib() {
    refused(&" ".repeat((16 << 20) + 1), "16 MiB");
    let endless = Registry::new().load_file("/dev/zero").unwrap_err().to_string();
    assert!(endless.contains("16 MiB"), "{endless}");
}

#[test]
fn an_element_has_at_most_a_thousand_attributes() {
    let leaf =
        |count| format!("<Do {}/>", (0..count).map(|n| format!(r#"_{n}="" "#)).collect::<String>());
    v4(&leaf(1000)).ticks(["SUCCESS: Do"]);
    refused(&file(4, &leaf(1001)), "at most 1000 attributes");
}

#[test]
fn a_script_is_at_most_64_kib_and_128_deep() {
    on_a_default_stack(|| {
        let script = |code: String| format!(r#"<Script code="{code}"/>"#);
        v4(&script(format!("x := 0{}", "+1".repeat(32_000)))).ticks(["SUCCESS"]).holds("x", 32_000);
        refused(&file(4, &script("1;".repeat(32 * 1024 + 1))), "64 KiB");
        for (open, close) in
            [("(", ")"), ("-", ""), ("a:=", ""), ("a[", "]"), ("abs(", ")"), ("0?0:", "")]
        {
            refused(&file(4, &script(nested(open, "1", close, 10_000))), "more than 128 deep");
        }
    });
}

#[test]
fn a_tick_that_would_not_end_is_an_error() {
    let repeats = nested(r#"<Repeat num_cycles="2000000000">"#, "<AlwaysSuccess/>", "</Repeat>", 2);
    v3(&repeats).fails_with("10,000,000 node ticks");
}

#[test]
fn a_script_cannot_grow_a_value_without_end() {
    on_a_default_stack(|| {
        for (first, step, limit) in [
            ("v := 'ab'", "v += v", "16 MiB"),
            ("v.a := 1", "v.a := v", "128 deep"),
            ("v.a := 1", "w := v; v.a := w; v.b := w", "1000000 parts"),
        ] {
            let mut run = v4(&format!(
                r#"<Sequence>
                     <Script code="{first}"/>
                     <Repeat num_cycles="200"><Script code="{step}"/></Repeat>
                   </Sequence>"#
            ));
            let error = (0..200).find_map(|_| run.tree.tick(Duration::ZERO).err()).unwrap();
            assert!(error.to_string().contains(limit), "{error}");
        }
    });
}

#[test]
fn includes_nest_at_most_256_deep() {
    let folder = tempfile::TempDir::new().unwrap();
    for level in 0..300 {
        let xml = format!(r#"<root><include path="{}.xml"/></root>"#, level + 1);
        std::fs::write(folder.path().join(format!("{level}.xml")), xml).unwrap();
    }
    on_a_default_stack(move || {
        let message =
            Registry::new().load_file(folder.path().join("0.xml")).unwrap_err().to_string();
        assert!(message.contains("includes are nested more than 256 deep"), "{message}");
    });
}

#[test]
fn only_the_first_thousand_errors_are_kept() {
    let xml = file(4, &format!("<Sequence>{}</Sequence>", "<Unknown/>\n".repeat(5000)));
    let found = Registry::new().loader().check_str(&xml);
    assert_eq!(found.len(), 1001);
    assert_eq!(found[1000].message, "only the first 1000 of this severity are shown");
}

#[test]
fn attributes_and_a_model_s_defaults_count_once_for_each_instance() {
    let doubling = |leaf: &str, model: &str| {
        let level = |level: usize| {
            let below = format!(r#"<SubTree ID="T{}"/>"#, level + 1).repeat(2);
            format!(r#"<BehaviorTree ID="T{level}"><Sequence>{below}</Sequence></BehaviorTree>"#)
        };
        let xml = format!(
            r#"<root BTCPP_format="4" main_tree_to_execute="T0">{}
                 <BehaviorTree ID="T14"><SubTree ID="Leaf" {leaf}/></BehaviorTree>
                 <BehaviorTree ID="Leaf"><AlwaysSuccess/></BehaviorTree>
                 <TreeNodesModel><SubTree ID="Leaf">{model}</SubTree></TreeNodesModel>
               </root>"#,
            (0..14).map(level).collect::<String>()
        );
        Registry::new().load_str(&xml).unwrap_err().to_string()
    };
    let many: String = (0..900).map(|number| format!(r#"a{number}="" "#)).collect();
    assert!(doubling(&many, "").contains("4,000,000 attributes"));
    let long = format!(r#"<input_port name="a" default="{}"/>"#, "x".repeat(200_000));
    assert!(doubling("", &long).contains("128 MiB"));
}
