//! The parts of the Rust API that the examples and the other tests do not reach.

use std::sync::mpsc;
use std::task::Poll;

use tickwood::prelude::*;
use tickwood::{Behavior, Model, NodeKind, Observer, RegisterError, Transition};

use crate::harness::{Calls, PERIOD, Run, file, registry, v4};

#[test]
fn an_id_that_both_versions_have_is_taken_and_any_other_is_the_user_s() {
    let mut registry = Registry::new();
    let mut register = |id| registry.action_fn(id, |(), _| Ok(false));
    assert!(
        matches!(register("Sequence"), Err(RegisterError::Taken { id, .. }) if id == "Sequence")
    );
    assert!(matches!(register("SubTree"), Err(RegisterError::BadId { .. })));
    assert_eq!(register("ForEach"), Ok(()));
    assert!(matches!(register("ForEach"), Err(RegisterError::Taken { id, .. }) if id == "ForEach"));
    let mut tree = registry.load_str(&file(4, "<ForEach/>")).unwrap();
    assert_eq!(tree.tick(Duration::ZERO).unwrap(), Status::Failure);
}

#[test]
fn a_port_cannot_take_an_attribute_that_every_node_has() {
    ports! { struct Named { name: In<String> } }
    let refused =
        Registry::new().condition_fn("Named", |ports: &Named, cx| Ok(cx.get(ports.name).is_ok()));
    assert!(matches!(refused, Err(RegisterError::BadPort { port, .. }) if port == "name"));
}

#[test]
fn a_builder_may_give_each_instance_ports_of_its_own() {
    struct AllTrue(Vec<In<bool>>);

    impl Condition for AllTrue {
        fn check(&mut self, cx: &Context) -> Result<bool> {
            self.0.iter().try_fold(true, |all, port| Ok(all & cx.get(*port)?))
        }
    }

    Run::with(&file(4, r#"<AllTrue door="{closed}" brake="true"/>"#), |registry| {
        Ok(registry.builder(Model::new("AllTrue", NodeKind::Condition), |setup| {
            let ports = setup.attribute_names().map(|name| setup.input(name)).collect();
            Ok(Behavior::condition(AllTrue(ports)))
        })?)
    })
    .set("closed", false)
    .ticks(["FAILURE"])
    .set("closed", true)
    .ticks(["SUCCESS"]);
}

#[test]
fn a_node_sees_its_name_id_status_attributes_and_the_time() {
    let (sender, seen) = mpsc::channel();
    Run::with(&file(4, r#"<Look name="around" _note="twice"/>"#), |registry| {
        Ok(registry.condition_fn("Look", move |(), cx| {
            let node = cx.node();
            let note = node.attribute("_note").unwrap();
            sender.send(format!(
                "{} {} {} {note} {:?}",
                node.name(),
                node.id(),
                cx.status(),
                cx.now()
            ))?;
            Ok(true)
        })?)
    })
    .ticks(["SUCCESS", "SUCCESS"]);
    assert_eq!(
        seen.iter().collect::<Vec<_>>(),
        ["around Look IDLE twice 0ns", "around Look IDLE twice 100ms"]
    );
}

#[test]
fn stamps_are_the_tick_s_time() {
    let mut run = v4(r#"<Script code="n := 1"/>"#);
    run.ticks(["SUCCESS"; 3]);
    let stamp = run.tree.blackboard().stamp("n").unwrap();
    assert_eq!((stamp.time, stamp.writes), (2 * PERIOD, 3));
}

#[test]
fn a_handle_made_before_the_load_works_after_it() {
    let mut blackboard = Blackboard::new();
    let speed = blackboard.key::<f64>("speed");
    let xml = file(4, r#"<Script code="speed *= 2"/>"#);
    let mut tree = Registry::new().loader().blackboard(blackboard).load_str(&xml).unwrap();
    tree.blackboard_mut().write(speed, 0.75).unwrap();
    tree.tick(Duration::ZERO).unwrap();
    assert_eq!(tree.blackboard().read(speed), Ok(1.5));
}

#[test]
fn dropping_a_tree_halts_it() {
    let mut run = v4(r#"<Do name="a" gives="R"/>"#);
    run.ticks(["RUNNING: a"]);
    drop(run.tree);
    assert_eq!(run.calls.take(), ["!a"]);
}

#[test]
fn a_tree_can_move_to_another_thread() {
    let mut run = v4(r#"<Do name="a"/>"#);
    let elsewhere = std::thread::spawn(move || run.tree.tick(Duration::ZERO).unwrap());
    assert_eq!(elsewhere.join().unwrap(), Status::Success);
}

#[test]
fn added_texts_keep_their_dialects_and_are_resolved_at_load() {
    let calls = Calls::default();
    let mut registry = registry(&calls);
    let old = r#"<root BTCPP_format="3"><BehaviorTree ID="Old"><Repeat num_cycles="2"><Late/></Repeat></BehaviorTree></root>"#;
    registry
        .add_trees_from_str(&file(4, r#"<Repeat num_cycles="2"><SubTree ID="Old"/></Repeat>"#))
        .unwrap();
    registry.add_trees_from_str(old).unwrap();
    assert_eq!(registry.load_named("Main").unwrap_err().diagnostics()[0].code, "unknown-node");

    let log = calls.clone();
    let late = move |(): &(), _: &mut Context| {
        log.push("late");
        Ok(true)
    };
    registry.action_fn("Late", late).unwrap();
    Run { tree: registry.load_named("Main").unwrap(), calls, now: Duration::ZERO }
        .ticks(["RUNNING: late late", "SUCCESS: late late"]);
}

/// Waits for ever, and notes when its future is dropped.
struct Forever(Calls);

struct NotesDrop(Calls);

impl Drop for NotesDrop {
    fn drop(&mut self) {
        self.0.push("dropped");
    }
}

impl AsyncAction for Forever {
    type Reply = ();

    fn on_start(&mut self, _: &mut Context) -> Result<impl Future<Output = ()> + Send + use<>> {
        let work = NotesDrop(self.0.clone());
        Ok(std::future::poll_fn(move |task| {
            work.0.push("polled");
            task.waker().wake_by_ref();
            Poll::Pending
        }))
    }

    fn on_reply(&mut self, (): (), _: &mut Context) -> Result<Status> {
        Ok(Status::Success)
    }
}

#[test]
fn a_future_s_waker_asks_for_a_tick_and_a_halt_drops_the_future() {
    let (mut registry, calls) = (Registry::new(), Calls::default());
    let log = calls.clone();
    registry.async_action_with("Forever", move |()| Ok(Forever(log.clone()))).unwrap();
    let tree = registry.load_str(&file(4, "<Forever/>")).unwrap();
    let mut run = Run { tree, calls, now: Duration::ZERO };
    assert!(!run.tree.take_wake_up());
    run.ticks(["RUNNING: polled", "RUNNING: polled"]);
    assert!(run.tree.take_wake_up());
    run.halts("dropped");
}

#[test]
fn a_wake_up_from_another_thread_cuts_the_driver_s_pause_short() {
    let mut run = v4(r#"<Do gives="R"/>"#);
    let handle = run.tree.wake_handle();
    let waker = std::thread::spawn(move || handle.wake());
    Driver::new(Duration::from_secs(3600)).sleep(&mut run.tree);
    waker.join().unwrap();
    assert!(!run.tree.take_wake_up(), "the pause takes the wake-up");
}

#[derive(Default)]
struct Changes(Vec<String>);

impl Observer for Changes {
    fn on_transition(&mut self, change: &Transition) {
        let detail = change.reason.or(change.halted.then_some("halted"));
        let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
        self.0.push(format!("{:?} {} {}{detail}", change.time, change.node.name(), change.status));
    }
}

#[test]
fn an_observer_sees_every_change_in_order_with_halts_and_reasons() {
    let mut run = v4(
        r#"<Timeout msec="50"><Sequence><Is name="c"/><Do name="a" gives="R"/></Sequence></Timeout>"#,
    );
    run.tree.observe(Changes::default());
    run.ticks(["RUNNING: c a", "FAILURE: !a"]);
    assert_eq!(
        run.tree.observer::<Changes>().unwrap().0,
        [
            "0ns Timeout RUNNING",
            "0ns Sequence RUNNING",
            "0ns c SUCCESS",
            "0ns a RUNNING",
            "100ms c IDLE",
            "100ms a IDLE (halted)",
            "100ms Sequence IDLE (halted)",
            "100ms Timeout FAILURE (timed out after 50 ms)",
            "100ms Timeout IDLE",
        ]
    );
}

#[test]
fn a_tick_with_thousands_of_changes_loses_none() {
    let mut run = v4(&format!("<Sequence>{}</Sequence>", "<AlwaysSuccess/>".repeat(2000)));
    run.tree.observe(Changes::default());
    run.ticks(["SUCCESS"]);
    assert_eq!(run.tree.observer::<Changes>().unwrap().0.len(), 2 * 2000 + 3);
}
