//! What holds for every tree and every text. The seed is fixed, so a failure comes back.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tickwood::prelude::*;

use crate::harness::{PERIOD, file, file_with_subtree};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// The actions that have started and neither ended nor been halted, and each breach of that order.
#[derive(Default)]
struct Ledger {
    active: BTreeSet<u32>,
    breaches: Vec<String>,
}

ports! { struct WorkPorts { gives: In<String> } }

struct Work {
    ports: WorkPorts,
    turn: usize,
    ledger: Arc<Mutex<Ledger>>,
}

impl Work {
    fn note(&self, call: &str, was_active: bool, is_active: bool, cx: &Context) {
        let (mut ledger, uid) = (self.ledger.lock().unwrap(), cx.node().uid());
        if ledger.active.remove(&uid) != was_active {
            ledger.breaches.push(format!("{call} of node {uid}"));
        }
        ledger.active.extend(is_active.then_some(uid));
    }

    fn step(&mut self, call: &str, was_active: bool, cx: &Context) -> Result<Status> {
        let letters = cx.get(self.ports.gives)?.into_bytes();
        self.turn += 1;
        let letter = letters[self.turn % letters.len()];
        self.note(call, was_active, matches!(letter, b'R' | b'E'), cx);
        match letter {
            b'R' => Ok(Status::Running),
            b'E' => Err("a scripted error".into()),
            _ => Ok(Status::from(letter == b'S')),
        }
    }
}

impl Action for Work {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.step("start", false, cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        self.step("tick", true, cx)
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.note("halt", true, false, cx);
    }
}

const DECORATORS: &[&str] = &[
    "Inverter",
    "ForceSuccess",
    "KeepRunningUntilFailure",
    "RunOnce",
    r#"Repeat num_cycles="{@n}""#,
    r#"RetryUntilSuccessful num_attempts="2""#,
    r#"Timeout msec="150""#,
    r#"Delay delay_msec="50""#,
    r#"Precondition if="@n > 0" else="SKIPPED""#,
    r#"LoopInt queue="1;2""#,
    r#"ForEach items="1;2" resume="true""#,
    r#"SkipUnlessUpdated entry="@n""#,
    r#"WaitValueUpdate entry="@n""#,
    r#"BlackboardCheckInt value_A="{@n}" value_B="1""#,
];

const CONTROLS: &[&str] = &[
    "Sequence",
    "Fallback",
    "AsyncSequence",
    "SequenceWithMemory",
    "SequenceStar",
    "ReactiveSequence",
    "ReactiveFallback",
    "Parallel",
    r#"Parallel success_count="{@n}" failure_count="2""#,
    "ParallelAll",
    "IfThenElse",
    "WhileDoElse",
    r#"TryCatch catch_on_halt="true""#,
    r#"Switch2 variable="{@n}" case_1="0" case_2="1""#,
];

fn guard() -> impl Strategy<Value = &'static str> {
    let guards = &[
        r#"_while="@n != 1""#,
        r#"_skipIf="@n == 2""#,
        r#"_failureIf="@n == 0""#,
        r#"_post="@n = (@n + 1) % 3""#,
        r#"_onHalted="@n = 0""#,
        r#"_onHalted="@n == 2 ? missing : 0""#,
    ];
    prop_oneof![2 => Just(""), 1 => select(guards)]
}

fn element(start: &str, guard: &str, children: &[String]) -> String {
    let tag = start.split(' ').next().unwrap();
    format!("<{start} {guard}>{}</{tag}>", children.concat())
}

fn any_tree(other_leaf: &'static str) -> impl Strategy<Value = String> {
    let work = select(&["R", "S", "F", "RS", "RRF", "SRFR", "RRSRRFRRE"]);
    let leaf = prop_oneof![5 => work.prop_map(|gives| format!(r#"Work gives="{gives}""#)), 1 => Just(other_leaf.to_owned())];
    (leaf, guard()).prop_map(|(leaf, guard)| element(&leaf, guard, &[])).prop_recursive(
        4,
        30,
        3,
        |node| {
            prop_oneof![
                (select(DECORATORS), guard(), node.clone())
                    .prop_map(|(start, guard, child)| element(start, guard, &[child])),
                (select(CONTROLS), guard(), [node.clone(), node.clone(), node])
                    .prop_map(|(start, guard, children)| element(start, guard, &children)),
            ]
        },
    )
}

#[derive(Clone, Debug)]
enum Step {
    Tick,
    Wait,
    Set(i32),
    Halt,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![6 => Just(Step::Tick), 1 => Just(Step::Wait), 2 => (0..3).prop_map(Step::Set), 1 => Just(Step::Halt)]
}

const PIECES_OF_XML: &[&str] = &[
    "<",
    ">",
    "/>",
    "</",
    "=",
    "\"",
    "'",
    " ",
    "\n",
    "&",
    "&lt;",
    "&#x110000;",
    "&#0;",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<?",
    "?>",
    "<!DOCTYPE ",
    "<Sequence>",
    "</Sequence>",
    "<Script code=\"",
    "<SubTree ID=\"Main\"",
    "<Sleep msec=\"",
    "{",
    "}",
    "@",
    ".",
    "_while=\"",
    "ID",
    "é",
    "충",
    "\u{feff}",
    "\0",
];

const PIECES_OF_SCRIPT: &[&str] = &[
    "n",
    "text",
    "list",
    "@n",
    "x",
    "1",
    "0",
    "2.5",
    "0x",
    "1e",
    "9223372036854775807",
    "'é'",
    "'",
    "true",
    ":=",
    "=",
    "+=",
    "/=",
    "+",
    "-",
    "*",
    "/",
    "%",
    "..",
    ".",
    "<<",
    "&",
    "|",
    "~",
    "!",
    "<",
    "==",
    "&&",
    "?",
    ":",
    ";",
    ",",
    "(",
    ")",
    "[",
    "]",
    " ",
    "len(",
    "has(",
    "age(",
    "min(",
    "entry(",
    "slice(",
    "remove(",
    "index_of(",
    "contains(",
    "split(",
    "format('{}{:.1}'",
    "parse(",
    "clamp(",
    "distance(",
    "random()",
    ").x",
    "//",
    "/*",
    "&lt;",
    "충",
    "\n",
];

fn joined(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

/// Loads, renders each diagnostic, and ticks what loads.
fn exercise(registry: &Registry, xml: &str) {
    let found = registry.loader().check_str(xml);
    assert!(found.iter().all(|found| found.to_string().contains(found.code)));
    let mut blackboard = Blackboard::new();
    for (key, value) in [("n", 3.into()), ("text", "a".into()), ("list", Value::from(vec![1, 2]))] {
        blackboard.set(key, value).unwrap();
    }
    if let Ok(mut tree) = registry.loader().blackboard(blackboard).load_str(xml)
        && let Err(error) = tree.tick(Duration::ZERO)
    {
        assert!(!error.to_string().contains("panicked"), "{error}");
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn every_started_action_ends_or_is_halted_once_and_a_halt_leaves_nothing_running(
        version in 3_u8..=4,
        main in any_tree(r#"SubTree ID="Sub""#),
        sub in any_tree(r#"Sleep msec="120""#),
        steps in prop::collection::vec(any_step(), 1..40),
    ) {
        let (mut registry, ledger) = (Registry::new(), Arc::<Mutex<Ledger>>::default());
        let shared = ledger.clone();
        registry.action_with("Work", move |ports| Ok(Work { ports, turn: 0, ledger: shared.clone() }))?;
        let mut blackboard = Blackboard::new();
        blackboard.set("n", 2)?;
        let mut tree = registry.loader().blackboard(blackboard).load_str(&file_with_subtree(version, &main, &sub))?;

        for (step, turn) in steps.iter().chain([&Step::Halt]).zip(0..) {
            let is_halted = match step {
                Step::Tick => tree.tick(PERIOD * turn).is_err(),
                Step::Wait => tree.advance(PERIOD * turn).is_err(),
                Step::Set(n) => tree.blackboard_mut().set("n", *n).map(|()| false)?,
                Step::Halt => { let _ = tree.halt(); true }
            };
            let running: Vec<_> = tree.nodes().filter(|(_, status)| *status == Status::Running).map(|(node, _)| node).collect();
            let working: BTreeSet<_> = running.iter().filter(|node| node.id() == "Work").map(|node| node.uid()).collect();
            let ledger = ledger.lock().unwrap();
            prop_assert!(ledger.breaches.is_empty(), "out of order: {:?}", ledger.breaches);
            prop_assert_eq!(&ledger.active, &working);
            if is_halted {
                prop_assert!(running.is_empty(), "still running: {running:?}");
                prop_assert_eq!(tree.next_timer(), None);
            }
        }
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn no_text_makes_the_reader_panic(text in prop_oneof![joined(PIECES_OF_XML, 25), ".{0,40}"]) {
        thread_local!(static REGISTRY: Registry = Registry::new());
        REGISTRY.with(|registry| [file(4, &text), text].iter().for_each(|xml| exercise(registry, xml)));
    }

    #[test]
    fn no_text_makes_a_script_panic(code in prop_oneof![4 => joined(PIECES_OF_SCRIPT, 9), 1 => "[^\"]{0,20}"]) {
        thread_local!(static REGISTRY: Registry = Registry::new());
        REGISTRY.with(|registry| exercise(registry, &file(4, &format!(r#"<Script code="{code}"/>"#))));
    }
}
