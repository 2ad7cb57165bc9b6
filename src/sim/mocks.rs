//! Stand-ins for nodes: leaves that give scripted results, and parents that run their children.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Turn, TurnTaker};
use crate::config::{PortFlow, schema, yaml};
use crate::engine::{
    Action, Behavior, Child, Children, Context, Control, Decorator, Direction, In, Model, NodeKind,
    Out, Port, PortError, PortValue, Result, Setup, Status, SyncAction, Value, convert,
};
use crate::load::Registry;
use crate::nodes::{PassThrough, sequence};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Mock {
    /// Only an `action` may return RUNNING. A `decorator` or `control` runs its children as a
    /// Sequence.
    #[serde(deserialize_with = "yaml::given")]
    kind: Option<MockKind>,
    /// The statuses that each instance gives in turn, going round. With none, SUCCESS.
    #[schemars(with = "Vec<schema::WordOf<Status>>")]
    returns: Vec<Status>,
    /// Its ports, beside those that the config file or a `TreeNodesModel` gives its ID.
    #[serde(deserialize_with = "yaml::or_empty")]
    ports: BTreeMap<String, MockPort>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MockKind {
    #[default]
    Action,
    SyncAction,
    Condition,
    Decorator,
    Control,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct MockPort {
    /// Which way the value flows.
    #[serde(deserialize_with = "yaml::given")]
    direction: Option<PortFlow>,
    /// What the text is read as.
    #[serde(rename = "type", deserialize_with = "yaml::given")]
    port_type: Option<MockType>,
    /// Its value where the XML gives none.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "Option<schema::AnyValue>")]
    default: Option<Value>,
    /// What SUCCESS writes to it.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "Option<schema::AnyValue>")]
    writes: Option<Value>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MockType {
    #[default]
    String,
    Int,
    Double,
    Bool,
    Any,
}

/// One call to a mock, as a trace shows it.
#[derive(Debug, Serialize)]
pub(crate) struct Call {
    pub node: String,
    pub call: &'static str,
    /// `None` for an input that cannot be read.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Option<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Status>,
}

/// What all of a scenario's mocks share.
#[derive(Clone, Default)]
pub(super) struct CallLog(Arc<Mutex<MockHistory>>);

#[derive(Default)]
pub(super) struct MockHistory {
    /// Those since each was last emptied.
    pub calls: Vec<Call>,
    pub turns: Vec<Turn>,
    /// By ID, how often its nodes have ended.
    pub turn_counts: BTreeMap<Arc<str>, usize>,
    /// The IDs and turns that give the opposite result.
    pub departures: BTreeSet<(Arc<str>, usize)>,
    /// By node name and port, the first reason that a given input could not be read.
    pub unread: BTreeMap<(String, String), PortError>,
}

impl CallLog {
    pub fn lock(&self) -> MutexGuard<'_, MockHistory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl MockHistory {
    /// What a mock gives whose script says `scripted`.
    fn take_turn(&mut self, id: &Arc<str>, scripted: Status) -> Status {
        if !matches!(scripted, Status::Success | Status::Failure) {
            return scripted;
        }
        let number = self.turn_counts.entry(id.clone()).or_default();
        *number += 1;
        let succeeds =
            (scripted == Status::Success) != self.departures.contains(&(id.clone(), *number));
        self.turns.push(Turn {
            name: id.clone(),
            number: *number,
            taker: TurnTaker::Mock(scripted),
        });
        if succeeds { Status::Success } else { Status::Failure }
    }
}

type Reader = Box<dyn Fn(&Context) -> Result<Value, PortError> + Send>;
type Writer = Box<dyn Fn(&mut Context) -> Result<()> + Send>;

/// What a mock does with a port, for one of the port types.
struct Typed {
    port: fn(String, Direction) -> Port,
    reader: fn(&mut Setup, &str) -> Reader,
    writer: fn(&mut Setup, &str, Option<&Value>) -> Result<Writer>,
}

impl Typed {
    fn of<T: PortValue>() -> Typed {
        Typed {
            port: Port::new::<T>,
            reader: |setup, name| {
                let port: In<T> = setup.input(name);
                Box::new(move |cx| cx.get(port).map(T::into_value))
            },
            writer: |setup, name, writes| {
                let port: Out<T> = setup.output(name);
                let unfit = |_| format!("`writes` of its port `{name}` is no {}", T::TYPE_NAME);
                let value: Option<T> = writes.map(convert).transpose().map_err(unfit)?;
                Ok(Box::new(move |cx| {
                    Ok(value.iter().try_for_each(|value| cx.set(port, value.clone()))?)
                }))
            },
        }
    }
}

impl MockPort {
    fn typed(&self) -> Typed {
        match self.port_type.unwrap_or_default() {
            MockType::String => Typed::of::<String>(),
            MockType::Int => Typed::of::<i32>(),
            MockType::Double => Typed::of::<f64>(),
            MockType::Bool => Typed::of::<bool>(),
            MockType::Any => Typed::of::<Value>(),
        }
    }

    fn direction(&self) -> Direction {
        self.direction.map_or(Direction::Input, Direction::from)
    }
}

impl Mock {
    /// Takes from the model of the node that it replaces whether it is a parent. Adds the ports that
    /// it does not describe itself, and completes those that have only `writes`. They take any value.
    pub fn with_model(mut self, model: Option<Model>) -> Mock {
        let Some(Model { kind, ports, .. }) = model else { return self };
        self.kind = self.kind.or(match kind {
            NodeKind::Decorator => Some(MockKind::Decorator),
            NodeKind::Control => Some(MockKind::Control),
            _ => None,
        });
        for Port { name, direction, .. } in ports {
            let is_new = !self.ports.contains_key(&name);
            let port = self.ports.entry(name).or_default();
            if is_new || port.writes.is_some() && port.direction.is_none() {
                port.port_type.get_or_insert(MockType::Any);
                port.direction = Some(match direction {
                    Direction::Output => PortFlow::Output,
                    // One that is not written may have a literal.
                    Direction::InOut if !is_new => PortFlow::InOut,
                    _ => PortFlow::Input,
                });
            }
        }
        self
    }

    pub fn register(self, id: &str, log: &CallLog, registry: &mut Registry) -> Result<()> {
        let kind = match self.kind.unwrap_or_default() {
            MockKind::Action | MockKind::SyncAction => NodeKind::Action,
            MockKind::Condition => NodeKind::Condition,
            _ if !self.returns.is_empty() => {
                return Err(
                    "a mock with children runs them as a Sequence, so it has no `returns`".into()
                );
            }
            MockKind::Decorator => NodeKind::Decorator,
            MockKind::Control => NodeKind::Control,
        };
        let is_bad_skip = self.kind.unwrap_or_default() != MockKind::Action
            && self.returns.contains(&Status::Skipped);
        if is_bad_skip || self.returns.contains(&Status::Idle) {
            return Err(
                "a mock returns SUCCESS, FAILURE or RUNNING, or as an `action` SKIPPED".into()
            );
        }
        if self
            .ports
            .values()
            .any(|port| port.writes.is_some() && port.direction() == Direction::Input)
        {
            return Err("a port with `writes` needs `direction: output` or `inout`".into());
        }
        let ports = self.ports.iter().map(|(name, port)| Port {
            default: port.default.as_ref().map(Value::to_string),
            ..(port.typed().port)(name.clone(), port.direction())
        });
        let model = Model { ports: ports.collect(), ..Model::new(id, kind) };
        let (log, id) = (log.clone(), Arc::<str>::from(id));
        Ok(registry.builder(model, move |setup| self.build(id.clone(), setup, log.clone()))?)
    }

    fn build(&self, id: Arc<str>, setup: &mut Setup, log: CallLog) -> Result<Behavior> {
        let (mut readers, mut writers) = (Vec::new(), Vec::new());
        for (name, port) in &self.ports {
            if port.direction() != Direction::Output {
                readers.push((name.clone(), (port.typed().reader)(setup, name)));
            }
            if port.direction() != Direction::Input {
                writers.push((port.typed().writer)(setup, name, port.writes.as_ref())?);
            }
        }
        let leaf = MockLeaf {
            id,
            kind: self.kind.unwrap_or_default(),
            returns: self.returns.clone(),
            calls: 0,
            readers,
            writers,
            log,
        };
        Ok(match leaf.kind {
            MockKind::Action => Behavior::action(leaf),
            MockKind::SyncAction | MockKind::Condition => Behavior::sync_action(leaf),
            MockKind::Decorator => {
                Behavior::decorator(MockParent { inner: PassThrough, writers: leaf.writers })
            }
            MockKind::Control => {
                Behavior::control(MockParent { inner: sequence(), writers: leaf.writers })
            }
        })
    }
}

struct MockLeaf {
    id: Arc<str>,
    kind: MockKind,
    returns: Vec<Status>,
    calls: usize,
    readers: Vec<(String, Reader)>,
    writers: Vec<Writer>,
    log: CallLog,
}

impl MockLeaf {
    fn call(&mut self, call: &'static str, cx: &mut Context) -> Result<Status> {
        let status = self
            .calls
            .checked_rem(self.returns.len())
            .map_or(Status::Success, |turn| self.returns[turn]);
        self.calls += 1;
        let status = self.log.lock().take_turn(&self.id, status);
        let inputs = self.read_inputs(cx);
        self.log.lock().calls.push(Call {
            node: cx.node().name().into(),
            call,
            inputs,
            returned: Some(status),
        });
        if status == Status::Success {
            self.writers.iter().try_for_each(|write| write(cx))?;
        }
        Ok(status)
    }

    fn read_inputs(&self, cx: &Context) -> BTreeMap<String, Option<Value>> {
        let read = |(port, reader): &(String, Reader)| match reader(cx) {
            Ok(value) => (port.clone(), Some(value)),
            Err(PortError::Absent { .. }) => (port.clone(), None),
            Err(cause) => {
                let key = (cx.node().name().into(), port.clone());
                self.log.lock().unread.entry(key).or_insert(cause);
                (port.clone(), None)
            }
        };
        self.readers.iter().map(read).collect()
    }
}

impl Action for MockLeaf {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.call("start", cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        self.call("running", cx)
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.log.lock().calls.push(Call {
            node: cx.node().name().into(),
            call: "halt",
            inputs: BTreeMap::new(),
            returned: None,
        });
    }
}

impl SyncAction for MockLeaf {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        match (self.call("tick", cx)?, self.kind) {
            (Status::Running, MockKind::Condition) => {
                Err("a condition cannot return RUNNING".into())
            }
            (Status::Running, _) => Err("a sync action cannot return RUNNING".into()),
            (status, _) => Ok(status == Status::Success),
        }
    }
}

/// Its outputs are written before its children run, since they may be what reads them.
struct MockParent<N> {
    inner: N,
    writers: Vec<Writer>,
}

impl<N> MockParent<N> {
    fn write_at_start(&self, cx: &mut Context) -> Result<()> {
        let is_start = cx.status() != Status::Running;
        self.writers.iter().filter(|_| is_start).try_for_each(|write| write(cx))
    }
}

impl<N: Decorator> Decorator for MockParent<N> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        self.write_at_start(cx).and_then(|()| self.inner.tick(child, cx))
    }
}

impl<N: Control> Control for MockParent<N> {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        self.write_at_start(cx).and_then(|()| self.inner.tick(children, cx))
    }

    fn on_halted(&mut self, children: &mut Children, cx: &mut Context) {
        self.inner.on_halted(children, cx);
    }
}
