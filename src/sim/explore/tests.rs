//! Exploration against brute force, which tries each event in every millisecond.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::sample::select;

use super::explore;
use crate::load::{LoadError, Registry};
use crate::sim::replies::{Departure, ScriptedOutcome};
use crate::sim::{Judge, Scenario, Simulation};

const LIMIT_MS: u64 = 24;
const SERVERS: [&str; 2] = ["a", "b"];
/// No generated tree sends more goals to one server.
const MOST_TURNS: usize = 3;

/// Each way to fail, with the fewest departures that lead to it.
type Failures = BTreeMap<[String; 3], usize>;

#[derive(Clone)]
enum Fault {
    Event(usize, u64),
    Outcome(Departure),
}

fn brute_force(scenario: &Scenario) -> Failures {
    let outcomes =
        [ScriptedOutcome::Aborted, ScriptedOutcome::Rejected, ScriptedOutcome::ServerLost];
    let mut faults =
        Vec::from_iter((0..=LIMIT_MS).flat_map(|ms| [Fault::Event(0, ms), Fault::Event(1, ms)]));
    for (server, turn) in
        SERVERS.iter().flat_map(|server| (1..=MOST_TURNS).map(move |turn| (server, turn)))
    {
        let departure = |outcome| Departure {
            server: Some(server.to_string()),
            turn,
            outcome: Some(outcome),
            ..Departure::default()
        };
        faults.extend(outcomes.map(departure).map(Fault::Outcome));
    }
    let is_pair = |pair: &Vec<Fault>| match &pair[..] {
        [Fault::Event(a, early), Fault::Event(b, late)] => a != b && early <= late,
        [Fault::Outcome(a), Fault::Outcome(b)] => (&a.server, a.turn) < (&b.server, b.turn),
        [first, _] => matches!(first, Fault::Event(..)),
        _ => false,
    };
    let pairs = faults
        .iter()
        .flat_map(|a| faults.iter().map(move |b| vec![a.clone(), b.clone()]))
        .filter(is_pair);
    let plans =
        [Vec::new()].into_iter().chain(faults.iter().map(|fault| vec![fault.clone()])).chain(pairs);

    let (mut simulation, mut failures) =
        (Simulation::new(Registry::new(), scenario).unwrap(), Failures::new());
    for plan in plans {
        let (mut events, mut departures) = (Vec::new(), Vec::new());
        for fault in &plan {
            match fault {
                Fault::Event(index, ms) => {
                    events.push((&scenario.explore.as_ref().unwrap().events[*index], Some(*ms)))
                }
                Fault::Outcome(departure) => departures.push(departure),
            }
        }
        simulation = simulation.begun_again(scenario, &events, departures.into_iter()).unwrap();
        let mut judge = Judge::of_any_run(scenario, &mut simulation).unwrap();
        let end = judge.play(&mut simulation, |_, _| Ok::<_, LoadError>(())).unwrap();
        if let Some(first) = judge.verdict(end, &mut simulation).first() {
            failures.entry(first.identity()).or_insert(plan.len());
        }
    }
    failures
}

/// Goals to one server. `stop` halts it, and starts nothing that takes time.
fn branch(server: &'static str) -> impl Strategy<Value = String> {
    let goal = format!(r#"<RosAction name="{server}" action="{server}" type="demo/action/Work"/>"#);
    let step = select(vec![
        goal.clone(),
        format!("<ForceSuccess>{goal}</ForceSuccess>"),
        format!(r#"<Timeout msec="5">{goal}</Timeout>"#),
        r#"<Script code="raised := true"/>"#.into(),
        r#"<Script code="raised := false; cause := 1"/>"#.into(),
    ]);
    let last_resort = select(vec![
        "<AlwaysSuccess/>",
        r#"<Script code="told := cause"/>"#,
        r#"<Script code="raised := true"/>"#,
    ]);
    let parts = (
        select(vec!["Sequence", "Fallback"]),
        step.clone(),
        step,
        select(vec!["!stop", "true"]),
        last_resort,
    );
    parts.prop_map(move |(control, first, second, guard, last_resort)| {
        let work = format!("<Sequence><{control}>{first}{second}</{control}>{goal}</Sequence>");
        format!("<Fallback><ReactiveSequence><ScriptCondition code=\"{guard}\"/>{work}</ReactiveSequence>\n{last_resort}</Fallback>\n")
    })
}

fn script() -> impl Strategy<Value = String> {
    (0..3, 1..8, 0..4).prop_map(|(accept, run, cancel)| {
        format!("[{{accept_ms: {accept}, run_ms: {run}, cancel_ms: {cancel}}}]")
    })
}

fn expectation() -> impl Strategy<Value = String> {
    (0..LIMIT_MS, 0..4_u64).prop_flat_map(|(from, span)| {
        select(vec![
            "{}".into(),
            "{ends: true}".into(),
            r#"{always: "!(raised && running('a'))"}"#.into(),
            r#"{always: "active('b') == 0 || running('b') || !stop"}"#.into(),
            format!(r#"{{whenever: [{{if: stop, then: "active('a') == 0", within_ms: {span}}}]}}"#),
            format!("{{never: [{{cancel: b, after_ms: {from}, before_ms: {}}}]}}", from + span),
        ])
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_finds_what_brute_force_finds_with_as_few_departures(
        (a, b) in (branch("a"), branch("b")), (of_a, of_b) in (script(), script()), expect in expectation()
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir_all(path("demo/action")).unwrap();
        fs::write(path("demo/action/Work.action"), "---\n---").unwrap();
        fs::write(path("tree.xml"), format!("<root BTCPP_format='4'><BehaviorTree><Parallel>\n{a}{b}</Parallel></BehaviorTree></root>")).unwrap();
        let lines = [
            format!("tree: tree.xml\ninterfaces: .\nlimit_ms: {LIMIT_MS}\ntick_ms: 1000"),
            format!("blackboard: {{stop: false, raised: false}}\nservers: {{a: {of_a}, b: {of_b}}}"),
            format!("explore: {{faults: 2, events: [{{set: {{stop: true}}}}, {{halt: true}}]}}\nexpect: {expect}"),
        ];
        fs::write(path("a.yaml"), lines.join("\n")).unwrap();
        let scenario = Scenario::read(path("a.yaml").to_str().unwrap()).unwrap();

        let explored = explore(&Registry::new(), &scenario, None, &|_, _| ()).unwrap().unwrap();

        let found = explored.findings.iter().map(|it| (it.unmet.identity(), it.departure_count()));
        prop_assert_eq!(Failures::from_iter(found), brute_force(&scenario));
    }
}
