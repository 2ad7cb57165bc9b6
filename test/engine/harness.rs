//! Scripted leaves, and a tree that tells what each tick did.
//!
//! `<Do name="a" gives="RRS"/>` is an action that gives RUNNING, RUNNING, SUCCESS and then goes
//! round again, and `<Is name="c" gives="SF"/>` is a condition. A tick reads as `RUNNING: c a`: the
//! root's result, then the calls. `a` is a start or a check, `..a` a later tick and `!a` a halt.

use std::sync::{Arc, Mutex};

use tickwood::prelude::*;
use tickwood::{Behavior, Model, NodeKind, Setup};

/// The time between two ticks.
pub const PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Default)]
pub struct Calls(Arc<Mutex<Vec<String>>>);

impl Calls {
    pub fn push(&self, call: impl Into<String>) {
        self.0.lock().unwrap().push(call.into());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

ports! {
    struct LeafPorts {
        gives: In<String> = "S",
        /// If given, calls read as `a(value)`.
        shows: In<Value>,
    }
}

struct Leaf {
    ports: LeafPorts,
    turn: usize,
    calls: Calls,
}

impl Leaf {
    fn call(&mut self, prefix: &str, cx: &Context) -> Result<Status> {
        let shown = cx.get(self.ports.shows).map(|value| format!("({value})")).unwrap_or_default();
        self.calls.push(format!("{prefix}{}{shown}", cx.node().name()));
        let letters = cx.get(self.ports.gives)?.into_bytes();
        self.turn += 1;
        match letters[(self.turn - 1) % letters.len()] {
            b'R' => Ok(Status::Running),
            b'S' => Ok(Status::Success),
            b'F' => Ok(Status::Failure),
            b'P' => panic!("out of its depth"),
            _ => Err("a scripted error".into()),
        }
    }
}

impl Action for Leaf {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.call("", cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        self.call("..", cx)
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.calls.push(format!("!{}", cx.node().name()));
    }
}

impl Condition for Leaf {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        Ok(self.call("", cx)? == Status::Success)
    }
}

/// The built-in nodes, `Do`, `Is`, and the constants `RED` and `GREEN`.
pub fn registry(calls: &Calls) -> Registry {
    let mut registry = Registry::new();
    let kinds = [
        ("Do", NodeKind::Action, Behavior::action as fn(Leaf) -> Behavior),
        ("Is", NodeKind::Condition, Behavior::condition),
    ];
    for (id, kind, wrap) in kinds {
        let calls = calls.clone();
        let build = move |setup: &mut Setup| {
            Ok(wrap(Leaf { ports: setup.ports(), turn: 0, calls: calls.clone() }))
        };
        registry.builder(Model::of::<LeafPorts>(id, kind), build).unwrap();
    }
    registry.constant("RED", 1);
    registry.constant("GREEN", 2);
    registry
}

/// A file of that version with one tree.
pub fn file(version: u8, root: &str) -> String {
    format!(
        r#"<root BTCPP_format="{version}"><BehaviorTree ID="Main">{root}</BehaviorTree></root>"#
    )
}

/// A file of that version whose main tree is `root`, with the tree `Sub` beside it.
pub fn file_with_subtree(version: u8, root: &str, sub: &str) -> String {
    format!(
        r#"<root BTCPP_format="{version}" main_tree_to_execute="Main">
             <BehaviorTree ID="Main">{root}</BehaviorTree>
             <BehaviorTree ID="Sub">{sub}</BehaviorTree>
           </root>"#
    )
}

/// The codes of what `check` finds, but for entries that the host is left to set.
pub fn findings(xml: &str) -> Vec<&'static str> {
    let found = registry(&Calls::default()).loader().check_str(xml);
    found.iter().map(|found| found.code).filter(|code| *code != "unwritten-entry").collect()
}

pub struct Run {
    pub tree: Tree,
    pub calls: Calls,
    pub now: Duration,
}

pub fn v4(root: &str) -> Run {
    Run::load(&file(4, root))
}

pub fn v3(root: &str) -> Run {
    Run::load(&file(3, root))
}

impl Run {
    pub fn load(xml: &str) -> Run {
        Run::with(xml, |_| Ok(()))
    }

    /// With more nodes in the registry.
    pub fn with(xml: &str, register: impl FnOnce(&mut Registry) -> Result<()>) -> Run {
        let calls = Calls::default();
        let mut registry = registry(&calls);
        register(&mut registry).unwrap();
        Run { tree: registry.load_str(xml).unwrap(), calls, now: Duration::ZERO }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.tree.blackboard_mut().set(key, value).unwrap();
        self
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.tree.blackboard().get(key).ok()
    }

    /// One tick for each line.
    #[track_caller]
    pub fn ticks<const N: usize>(&mut self, expected: [&str; N]) -> &mut Self {
        let traces = [(); N].map(|()| {
            let status = self.tree.tick(self.now).unwrap();
            self.now += PERIOD;
            format!("{status}: {}", self.calls.take().join(" "))
        });
        assert_eq!(traces.each_ref().map(|trace| trace.trim_end_matches([':', ' '])), expected);
        self
    }

    #[track_caller]
    pub fn halts(&mut self, expected: &str) -> &mut Self {
        self.tree.halt().unwrap();
        assert_eq!(self.calls.take().join(" "), expected);
        self
    }

    #[track_caller]
    pub fn holds(&mut self, key: &str, expected: impl Into<Value>) -> &mut Self {
        assert_eq!(self.get(key), Some(expected.into()), "entry `{key}`");
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, key: &str) -> &mut Self {
        assert_eq!(self.get(key), None, "entry `{key}`");
        self
    }

    /// The message of the error that the next tick must end in.
    #[track_caller]
    pub fn error(&mut self) -> String {
        self.tree.tick(self.now).unwrap_err().to_string()
    }

    #[track_caller]
    pub fn fails_with(&mut self, part: &str) {
        let message = self.error();
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
}
