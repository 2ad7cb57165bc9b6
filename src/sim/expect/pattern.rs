//! The items of `in_order` and `never`.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{schema, yaml};
use crate::engine::{FieldPath, Step, Value, nearest};
use crate::message::Schema;
use crate::mission::{Mission, NamedChange};
use crate::protocol::{EndpointKind, GoalEnd};
use crate::sim::{
    Moment, Occurrence, ScenarioError, Traffic, find_endpoints, fitting_endpoints, full_name,
};

/// Reals this close are the same. A share of their size would be metres of a longitude, and half an
/// hour of a time stamp.
const TOLERANCE: f64 = 1e-6;

const NODE_STATUSES: [&str; 4] = ["RUNNING", "SUCCESS", "FAILURE", "HALTED"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenPattern {
    /// The tree sends a goal to this action.
    #[serde(deserialize_with = "yaml::given")]
    goal: Option<String>,
    /// The tree first asks to cancel a goal of this action.
    #[serde(deserialize_with = "yaml::given")]
    cancel: Option<String>,
    /// The tree calls this service.
    #[serde(deserialize_with = "yaml::given")]
    call: Option<String>,
    /// The tree publishes on this topic.
    #[serde(deserialize_with = "yaml::given")]
    publish: Option<String>,
    /// The tree that serves this action gives feedback.
    #[serde(deserialize_with = "yaml::given")]
    feedback: Option<String>,
    /// The tree that serves this action gives its result.
    #[serde(deserialize_with = "yaml::given")]
    result: Option<String>,
    /// The status of this node changes: a name, the end of a path, or an ID.
    #[serde(deserialize_with = "yaml::given")]
    node: Option<String>,
    /// The node's new status.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(extend("enum" = NODE_STATUSES))]
    status: Option<String>,
    /// How the served goal ends.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "schema::WordOf<GoalEnd>")]
    outcome: Option<GoalEnd>,
    /// Fields that the message has.
    #[schemars(with = "BTreeMap<String, schema::AnyValue>")]
    with: BTreeMap<String, Value>,
    /// It happens at this time or later.
    #[serde(deserialize_with = "yaml::given")]
    after_ms: Option<u64>,
    /// It happens at this time or earlier.
    #[serde(deserialize_with = "yaml::given")]
    before_ms: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Happening<'a> {
    Node(&'a NamedChange),
    Traffic(&'a Occurrence),
}

impl Happening<'_> {
    /// The host acts on a tick's commands after the tick.
    pub fn all_of(moment: &Moment) -> impl Iterator<Item = Happening<'_>> {
        moment
            .changes
            .iter()
            .map(Happening::Node)
            .chain(moment.traffic.iter().map(Happening::Traffic))
    }
}

impl fmt::Display for Happening<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Happening::Traffic(occurrence) => occurrence.fmt(f),
            Happening::Node(NamedChange { path, change, .. }) => {
                write!(f, "node {path} {}", change.word())?;
                change.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
            }
        }
    }
}

enum PatternSubject {
    /// With the status, or any.
    Node(Option<String>),
    Traffic(Traffic, Option<GoalEnd>),
}

pub(super) struct Pattern {
    pub place: String,
    subject: PatternSubject,
    name: String,
    with: Vec<(FieldPath, Value)>,
    window: RangeInclusive<Duration>,
}

/// The type of the message in traffic of that kind, if `endpoint` has such traffic.
fn schema_of(kind: Traffic, endpoint: &EndpointKind) -> Option<&Arc<Schema>> {
    match (kind, endpoint) {
        (Traffic::Goal | Traffic::Cancel, EndpointKind::ActionClient(action)) => Some(&action.goal),
        (Traffic::Call, EndpointKind::ServiceClient(service)) => Some(&service.request),
        (Traffic::Publish, EndpointKind::Publisher(schema, _)) => Some(schema),
        (Traffic::Feedback, EndpointKind::ActionServer(action)) => Some(&action.feedback),
        (Traffic::Result, EndpointKind::ActionServer(action)) => Some(&action.result),
        _ => None,
    }
}

/// `value` as the field at `path` would hold it, such as a constant's number for its name. A struct
/// gains no fields, so that it matches on those that it gives.
fn as_held(schema: &Arc<Schema>, path: &str, value: &Value) -> Value {
    let part = |step: &dyn fmt::Display, part| as_held(schema, &format!("{path}.{step}"), part);
    match value {
        Value::Struct(fields) => Value::Struct(Arc::new(
            fields.iter().map(|(name, field)| (name.clone(), part(name, field))).collect(),
        )),
        Value::List(items) => {
            Vec::from_iter(items.iter().enumerate().map(|(index, item)| part(&index, item))).into()
        }
        _ => {
            let converted =
                schema.field(&FieldPath::from(path)).and_then(|field| field.convert(value));
            converted.unwrap_or_else(|_| value.clone())
        }
    }
}

/// Whether `name` is a node's ID, its path, or the last parts of that.
pub(super) fn names_node(name: &str, path: &str, id: &str) -> bool {
    ends_in(path, name) || id == name
}

/// `names` has the paths and IDs of all nodes.
pub(super) fn check_node(name: &str, names: &[String]) -> Result<(), ScenarioError> {
    if names.iter().any(|path| ends_in(path, name)) {
        return Ok(());
    }
    Err(ScenarioError::unknown("node", name, nearest(name, names.iter().map(String::as_str))))
}

fn ends_in(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|outer| outer.is_empty() || outer.ends_with('/'))
}

impl WrittenPattern {
    /// The action or service that must be there for this to happen.
    pub fn server(&self) -> Option<&str> {
        self.goal.as_deref().or(self.cancel.as_deref()).or(self.call.as_deref())
    }

    /// `nodes` has the mission's node names, once an item has needed them.
    pub fn compile(
        &self,
        place: String,
        mission: &Mission,
        nodes: &OnceCell<Vec<String>>,
    ) -> Result<Pattern, ScenarioError> {
        let subjects = [
            (&self.goal, Some(Traffic::Goal)),
            (&self.cancel, Some(Traffic::Cancel)),
            (&self.call, Some(Traffic::Call)),
            (&self.publish, Some(Traffic::Publish)),
            (&self.feedback, Some(Traffic::Feedback)),
            (&self.result, Some(Traffic::Result)),
            (&self.node, None),
        ];
        let mut given =
            subjects.into_iter().filter_map(|(name, kind)| Some((name.as_ref()?, kind)));
        let (Some((name, kind)), None) = (given.next(), given.next()) else {
            return Err("an item has exactly one of `goal`, `cancel`, `call`, `publish`, `feedback`, `result` and `node`".into());
        };
        let misplaced = [
            (self.status.is_some() && kind.is_some(), "`status` goes with `node`"),
            (
                self.outcome.is_some() && kind != Some(Traffic::Result),
                "`outcome` goes with `result`",
            ),
            (
                !self.with.is_empty() && matches!(kind, None | Some(Traffic::Cancel)),
                "this has no message for `with` to look at",
            ),
            (
                self.after_ms.zip(self.before_ms).is_some_and(|(after, before)| after > before),
                "`after_ms` is later than `before_ms`",
            ),
        ];
        if let Some((_, cause)) = misplaced.into_iter().find(|(is_wrong, _)| *is_wrong) {
            return Err(cause.into());
        }
        let (subject, with) = match kind {
            Some(kind) => {
                (PatternSubject::Traffic(kind, self.outcome), self.fields(kind, name, mission)?)
            }
            None => (
                self.node_subject(name, nodes.get_or_init(|| mission.all_paths_and_ids()))?,
                Vec::new(),
            ),
        };
        let window = Duration::from_millis(self.after_ms.unwrap_or(0))
            ..=self.before_ms.map_or(Duration::MAX, Duration::from_millis);
        Ok(Pattern { place, subject, name: name.clone(), with, window })
    }

    fn node_subject(&self, name: &str, names: &[String]) -> Result<PatternSubject, ScenarioError> {
        if self.status.as_deref().is_some_and(|status| !NODE_STATUSES.contains(&status)) {
            return Err(
                "a node's `status` is one of `RUNNING`, `SUCCESS`, `FAILURE` and `HALTED`".into()
            );
        }
        check_node(name, names)?;
        Ok(PatternSubject::Node(self.status.clone()))
    }

    fn fields(
        &self,
        kind: Traffic,
        name: &str,
        mission: &Mission,
    ) -> Result<Vec<(FieldPath, Value)>, ScenarioError> {
        let what =
            ["action", "action", "service", "publisher on", "served action", "served action"]
                [kind as usize];
        let endpoints = [mission.endpoints().all(), &fitting_endpoints(mission, name)].concat();
        let found =
            find_endpoints(&endpoints, name, what, |endpoint| schema_of(kind, endpoint).is_some())?;
        let field = |(schema, (path, value)): (&Arc<Schema>, (&String, &Value))| {
            schema.field(&FieldPath::from(&**path))?.convert(value)?;
            Ok((FieldPath::from(&**path), as_held(schema, path, value)))
        };
        let schemas = schema_of(kind, found[0].1).into_iter().cycle();
        schemas.zip(&self.with).map(field).collect()
    }
}

impl Pattern {
    pub fn deadline(&self) -> Duration {
        *self.window.end()
    }

    pub fn opening(&self) -> Duration {
        *self.window.start()
    }

    pub fn is_about_a_node(&self) -> bool {
        matches!(self.subject, PatternSubject::Node(_))
    }

    /// Whether `happening` has this pattern's subject, whatever else it has.
    pub fn is_about(&self, happening: Happening) -> bool {
        match (&self.subject, happening) {
            (PatternSubject::Node(_), Happening::Node(NamedChange { path, id, change })) => {
                names_node(&self.name, path, id) && change.word() != "IDLE"
            }
            (PatternSubject::Traffic(kind, _), Happening::Traffic(occurrence)) => {
                *kind == occurrence.kind && full_name(&occurrence.name) == full_name(&self.name)
            }
            _ => false,
        }
    }

    /// How a happening that this [is about](Self::is_about) differs from it, if it does.
    pub fn mismatch(&self, happening: Happening, time: Duration) -> Option<String> {
        match (&self.subject, happening) {
            (PatternSubject::Node(Some(status)), Happening::Node(named))
                if named.change.word() != status =>
            {
                return Some(happening.to_string());
            }
            (PatternSubject::Traffic(_, Some(end)), Happening::Traffic(found))
                if found.outcome != Some(*end) =>
            {
                return Some(happening.to_string());
            }
            (_, Happening::Traffic(Occurrence { kind, message: Some(message), .. })) => {
                let differing =
                    self.with.iter().filter_map(|(path, expected)| match message.get(path) {
                        Ok(found) if fits(expected, &found) => None,
                        Ok(found) => Some(format!("{path}: {}", found.abridged())),
                        Err(error) => Some(format!("{path}: {error}")),
                    });
                let differing: Vec<_> = differing.collect();
                if !differing.is_empty() {
                    return Some(format!("a {} with {}", kind.word(), differing.join(", ")));
                }
            }
            _ => {}
        }
        let side = if time < *self.window.start() { "early" } else { "late" };
        (!self.window.contains(&time)).then(|| format!("too {side}: {happening}"))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.subject {
            PatternSubject::Node(status) => {
                write!(f, "node {} {}", self.name, status.as_deref().unwrap_or("to run"))?
            }
            PatternSubject::Traffic(kind, outcome) => {
                Occurrence {
                    kind: *kind,
                    name: self.name.clone(),
                    message: None,
                    outcome: *outcome,
                }
                .fmt(f)?;
            }
        }
        for (position, (path, value)) in self.with.iter().enumerate() {
            write!(
                f,
                "{} {path}: {}",
                if position == 0 { " with" } else { "," },
                value.abridged()
            )?;
        }
        if !self.window.start().is_zero() {
            write!(f, " after {} ms", self.window.start().as_millis())?;
        }
        if *self.window.end() != Duration::MAX {
            write!(f, " before {} ms", self.window.end().as_millis())?;
        }
        Ok(())
    }
}

/// Whether `found` is what a test wrote. A struct need only give some of the fields.
pub(super) fn fits(expected: &Value, found: &Value) -> bool {
    let part_fits =
        |step: Step, expected: &Value| found.get(&[step]).is_ok_and(|part| fits(expected, &part));
    match (expected, expected.as_f64().zip(found.as_f64())) {
        (Value::Struct(fields), _) => {
            found.field_names().is_some()
                && fields
                    .iter()
                    .all(|(name, field)| part_fits(Step::Field(name.as_str().into()), field))
        }
        (Value::List(items), _) => {
            found.item_count() == Some(items.len())
                && items.iter().enumerate().all(|(index, item)| part_fits(Step::Index(index), item))
        }
        (_, Some((wanted, number))) if matches!(found, Value::Real(_)) && wanted.is_finite() => {
            (wanted - number).abs() <= TOLERANCE || f64::from(wanted as f32) == number
        }
        (_, Some((wanted, number))) if wanted.is_nan() => number.is_nan(),
        _ => expected == found,
    }
}
