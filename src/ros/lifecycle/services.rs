//! The services and the topic of a managed node. Their types are loaded only for one.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use r2r::QosProfile;

use super::states::{Labelled, LifecycleStep, LifecycleTransition, TRANSITIONS, UNCONFIGURED};
use crate::engine::{FieldPath, Value};
use crate::message::{Interfaces, Message, Schema, ServiceType, stamp};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::rcl::{
    MessageSupport, RclNode, RclPublisher, RclService, RequestHeader, ServiceSupport,
};

const EVENTS: &str = "~/transition_event";

struct LifecycleService {
    name: &'static str,
    service_type: Arc<ServiceType>,
    server: RclService,
}

impl LifecycleService {
    fn respond(&self, header: RequestHeader, field: &str, value: Value) {
        let response =
            Message::default(&self.service_type.response).with(&[(FieldPath::from(field), value)]);
        sent(self.name, response).inspect(|response| self.server.respond(header, response.cdr()));
    }

    fn serve(&self, field: &str, value: impl FnOnce() -> Value) {
        if let Some((header, _)) = self.server.take() {
            self.respond(header, field, value());
        }
    }
}

/// A transition that has begun, and waits for [`LifecycleServices::finish`].
pub(crate) struct TransitionRequest {
    transition: LifecycleTransition,
    /// `None` if the node asked itself.
    header: Option<RequestHeader>,
}

impl TransitionRequest {
    pub fn step(&self) -> LifecycleStep {
        self.transition.step
    }

    pub fn label(&self) -> &'static str {
        self.transition.name.1
    }
}

pub(crate) struct LifecycleServices {
    state: Labelled,
    change_state: LifecycleService,
    get_state: LifecycleService,
    states: LifecycleService,
    transitions: LifecycleService,
    graph: LifecycleService,
    events: (RclPublisher, Arc<Schema>),
    /// What the node has yet to do unasked.
    own_steps: VecDeque<LifecycleStep>,
}

impl LifecycleServices {
    pub fn open(node: &RclNode, interfaces: &Interfaces, starts_itself: bool) -> Result<Self> {
        let open = |name, type_name: &str| -> Result<_> {
            let service_type = interfaces.service(&format!("lifecycle_msgs/srv/{type_name}"))?;
            let server = RclService::open(node, name, ServiceSupport::load(&service_type.name)?)?;
            Ok(LifecycleService { name, service_type, server })
        };
        let event = interfaces.message("lifecycle_msgs/msg/TransitionEvent")?;
        let publisher = RclPublisher::open(
            node,
            EVENTS,
            &MessageSupport::load(event.name())?,
            QosProfile::default(),
        )?;
        let own_steps = [LifecycleStep::Configure, LifecycleStep::Activate];
        Ok(LifecycleServices {
            state: UNCONFIGURED,
            change_state: open("~/change_state", "ChangeState")?,
            get_state: open("~/get_state", "GetState")?,
            states: open("~/get_available_states", "GetAvailableStates")?,
            transitions: open("~/get_available_transitions", "GetAvailableTransitions")?,
            graph: open("~/get_transition_graph", "GetAvailableTransitions")?,
            events: (publisher, event),
            own_steps: own_steps.into_iter().filter(|_| starts_itself).collect(),
        })
    }

    /// Answers the questions, and begins a transition if one is asked for that this state has.
    pub fn serve(&mut self, now: Duration) -> Option<TransitionRequest> {
        let state = self.state;
        let available = || TRANSITIONS.iter().filter(move |it| it.from == state);
        self.get_state.serve("current_state", || labelled(state));
        self.states.serve("available_states", || {
            let all = TRANSITIONS.iter().flat_map(|it| [it.from, it.during, it.to]);
            Vec::from_iter(BTreeSet::from_iter(all).into_iter().map(labelled)).into()
        });
        self.transitions.serve("available_transitions", || {
            Vec::from_iter(available().map(|it| described(it.name, it.from, it.during))).into()
        });
        self.graph.serve("available_transitions", || {
            let edges = TRANSITIONS.iter().flat_map(|it| {
                [(it.name, it.from, it.during), outcome(it, true), outcome(it, false)]
            });
            Vec::from_iter(
                BTreeSet::from_iter(edges)
                    .into_iter()
                    .map(|(name, from, to)| described(name, from, to)),
            )
            .into()
        });

        let own = available().find(|it| Some(&it.step) == self.own_steps.front());
        let request = match own {
            Some(transition) => self
                .own_steps
                .pop_front()
                .map(|_| TransitionRequest { transition: *transition, header: None })?,
            None => self.take_request()?,
        };
        let LifecycleTransition { name, from, during, .. } = request.transition;
        self.enter((name, from, during), now);
        Some(request)
    }

    fn take_request(&self) -> Option<TransitionRequest> {
        let LifecycleService { name, service_type, server } = &self.change_state;
        let (header, cdr) = server.take()?;
        let request = decoded(name, Message::from_cdr(&service_type.request, cdr))?;
        let [id, label] = ["transition.id", "transition.label"]
            .map(|path| request.get(&FieldPath::from(path)).ok());
        let label = label.as_ref().and_then(Value::as_str).filter(|label| !label.is_empty());
        let is_meant = |it: &&LifecycleTransition| match label {
            Some(label) => it.name.1 == label,
            None => id == Some(u32::from(it.name.0).into()),
        };
        let transition = TRANSITIONS.iter().filter(|it| it.from == self.state).find(is_meant);
        if transition.is_none() {
            log::warn!("the state `{}` has no such transition", self.state.1);
            self.change_state.respond(header, "success", false.into());
        }
        Some(TransitionRequest { transition: *transition?, header: Some(header) })
    }

    pub fn finish(&mut self, request: TransitionRequest, success: bool, now: Duration) {
        self.enter(outcome(&request.transition, success), now);
        log::info!("lifecycle: {}", self.state.1);
        self.own_steps.retain(|_| success);
        request
            .header
            .inspect(|header| self.change_state.respond(*header, "success", success.into()));
    }

    pub fn has_own_steps(&self) -> bool {
        !self.own_steps.is_empty()
    }

    fn enter(&mut self, (name, from, to): Edge, now: Duration) {
        self.state = to;
        let (publisher, schema) = &self.events;
        // Later releases have a stamp in place of the number.
        let time = match schema.field_names().any(|field| field == "stamp") {
            true => ("stamp".into(), stamp(now)),
            false => ("timestamp".into(), (now.as_nanos() as u64).into()),
        };
        let event = Message::from_value(schema, &described(name, from, to))
            .and_then(|event| event.with::<FieldPath>(&[time]));
        sent(EVENTS, event).and_then(|event| sent(EVENTS, publisher.publish_cdr(event.cdr())));
    }
}

/// A transition's name, with the states that it leaves and enters.
type Edge = (Labelled, Labelled, Labelled);

fn outcome(transition: &LifecycleTransition, success: bool) -> Edge {
    let LifecycleTransition { step, from, during, to, success_id, .. } = *transition;
    match success {
        true => ((success_id, "transition_success"), during, to),
        false => (
            (success_id + 1, "transition_failure"),
            during,
            if step == LifecycleStep::Shutdown { to } else { from },
        ),
    }
}

fn fields<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(Arc::new(fields.map(|(name, value)| (name.to_owned(), value)).into()))
}

fn labelled((id, label): Labelled) -> Value {
    fields([("id", u32::from(id).into()), ("label", label.into())])
}

fn described(name: Labelled, from: Labelled, to: Labelled) -> Value {
    fields([
        ("transition", labelled(name)),
        ("start_state", labelled(from)),
        ("goal_state", labelled(to)),
    ])
}
