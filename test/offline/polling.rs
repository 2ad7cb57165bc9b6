//! A service as the guard of an action.

use crate::config::check;
use crate::harness::*;

fn guard(attributes: &str) -> String {
    ASK.replace(r#"outcome="{outcome}""#, &format!(r#"succeed_if="response.yes" {attributes}"#))
}

fn guarded(guard: &str) -> Folder {
    Folder::new(&format!("<ReactiveSequence>{guard}{}</ReactiveSequence>", work("")))
}

const YES: &str = "{run_ms: 2, response: {yes: true}}";

fn run(folder: &Folder, replies: &str) -> Run {
    folder.simulate(&format!("servers: {{ask: [{replies}], work: [{{run_ms: 250}}]}}"))
}

#[test]
fn it_gives_its_last_answer_at_once_and_asks_again_in_the_background() {
    let run = run(&guarded(&guard(r#"poll_ms="100""#)), YES);
    assert_eq!(run.traffic(), ["0 call ask", "2 goal work", "100 call ask", "200 call ask"]);
    assert_eq!((run.end(), run.history("yes")), ("252 SUCCESS".into(), vec!["2: true".into()]));
}

#[test]
fn a_no_or_a_silence_is_an_answer_that_halts_the_action() {
    let folder = guarded(&guard(r#"poll_ms="100" timeout_ms="30""#));
    for (second, end) in [("{run_ms: 2}", 102), ("{run_ms: 1000}", 130)] {
        let run = run(&folder, &format!("{YES}, {second}"));
        assert_eq!(
            (run.end(), run.traffic().pop()),
            (format!("{end} FAILURE"), Some(format!("{end} cancel work")))
        );
    }
}

#[test]
fn after_a_break_it_waits_for_a_new_answer() {
    let round = sequence(&[&guard(r#"poll_ms="1000""#), r#"<Sleep msec="50"/>"#]);
    let run = run(
        &Folder::new(&format!(r#"<Repeat num_cycles="2">{round}</Repeat>"#)),
        &format!("{YES}, {{run_ms: 2}}"),
    );
    assert_eq!(run.end(), "54 FAILURE");
}

#[test]
fn each_item_of_a_loop_gets_its_own_answer() {
    let round =
        format!("<ReactiveSequence>{}{}</ReactiveSequence>", guard(r#"poll_ms="1000""#), work(""));
    for (tag, ports) in
        [("ForEach", r#"items="a;b" item="{d}""#), ("LoopString", r#"queue="a;b" value="{d}""#)]
    {
        let run =
            run(&Folder::new(&format!("<{tag} {ports}>{round}</{tag}>")), &format!("{YES}, {{}}"));
        assert_eq!(run.gives(1, &[]).traffic().len(), 3, "two calls and one goal: {}", run.out);
    }
}

#[test]
fn one_services_answer_does_not_stand_for_anothers() {
    let named = guard(r#"poll_ms="1000""#).replace(r#"service="ask""#, r#"service="{door}""#);
    let run = guarded(&named).simulate(&format!(
        "servers: {{a: [{YES}], b: [{{run_ms: 2}}], work: [{{run_ms: 250}}]}}
        events: [{{at_ms: 0, set: {{door: a}}}}, {{at_ms: 50, set: {{door: b}}}}]"
    ));
    assert_eq!(run.end(), "52 FAILURE");
}

#[test]
fn check_warns_of_a_call_that_would_restart_an_action_and_names_the_cure() {
    let (plain, piece) = (
        guard(""),
        format!("nodes:\n  Clear:\n    tree: |\n      {}", guard("").replace('\n', "")),
    );
    let guards = [
        plain.clone(),
        format!("<Inverter>{plain}</Inverter>"),
        "<Clear/>".into(),
        guard(r#"poll_ms="0.0" _skipIf="false""#),
    ];
    for guard in guards {
        check(&guarded(&guard), &piece).gives(0, &["warning[blocking-guard]", "give it `poll_ms`"]);
    }
    let after = Folder::new(&format!("<ReactiveSequence>{}{plain}</ReactiveSequence>", work("")));
    check(&after, "")
        .gives(0, &["warning[blocking-guard]", "put that action and this in a `Sequence`"]);
    let harmless = [
        guarded(&format!("<Fallback>{SAY}{}</Fallback>", sequence(&[&work(""), &plain]))),
        guarded(&guard(r#"poll_ms="100""#)),
        guarded(&format!("<RunOnce>{plain}</RunOnce>")),
        Folder::new(&format!("<ReactiveSequence>{plain}{SAY}</ReactiveSequence>")),
        Folder::new(&format!(
            "<ReactiveSequence>{SAY}{}</ReactiveSequence>",
            sequence(&[&plain, &work("")])
        )),
    ];
    harmless.iter().for_each(|folder| _ = check(folder, "").gives(0, &["0 warnings"]));
}
