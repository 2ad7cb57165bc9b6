//! The list of endpoints, to which nodes add theirs as they are built.
//!
//! A reload builds on a copy of the list, so one that fails leaves nothing behind.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashMap;

use super::Distribution;
use crate::engine::{Result, Setup};
use crate::message::Interfaces;
use crate::protocol::{Endpoint, EndpointId, EndpointKind, EndpointName, Qos};

#[derive(Debug, thiserror::Error)]
#[error("this node talks to ROS, so it needs `tickwood::ros::main` or `tickwood::cli::main`")]
pub(crate) struct NoHost;

#[derive(Debug, thiserror::Error)]
pub(crate) enum EndpointError {
    #[error("`{name}` is no ROS name: {cause}")]
    BadName { name: String, cause: &'static str },
    #[error("`{name}` is in use with the type {type_name}")]
    OtherType { name: String, type_name: String },
    #[error(
        "cannot open `{name}`: the tree has named {MAX_NAMED_LATER} servers and topics as it ran, which is the limit"
    )]
    TooMany { name: String },
}

const MAX_NAMED_LATER: usize = 1000;

/// How a node names its endpoint.
#[derive(Clone, Copy)]
pub(crate) enum Naming<'a> {
    Now(&'a str),
    /// When it starts, with a name that fits this pattern. A `*` stands for any text.
    Later(&'a str),
}

impl Naming<'_> {
    pub(super) fn text(self) -> Arc<str> {
        let (Naming::Now(text) | Naming::Later(text)) = self;
        text.into()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// With how many of its last messages a node wants.
    Used {
        recent: usize,
    },
    /// A reload has left it out. It stays open until its goals have ended.
    Dropped,
    Closed,
}

#[derive(Clone)]
pub(crate) struct Endpoints {
    pub interfaces: Interfaces,
    /// The ROS distribution that libraries follow, if the config file or an earlier node has told.
    pub distribution: Option<Distribution>,
    /// What has been declared since this was last emptied.
    pub declared: BTreeSet<EndpointId>,
    all: Vec<Endpoint>,
    usage: Vec<Usage>,
    by_name: HashMap<String, Vec<EndpointId>>,
    /// The endpoints that nodes will name as they run, each with a pattern for its name.
    patterns: Vec<Endpoint>,
    named_later: usize,
    /// The subscriptions on which a node may wait for a message that comes after its start.
    pub awaited_afresh: Vec<EndpointId>,
    /// The subscriptions to `/tf` and `/tf_static`, if a node looks up frames.
    pub(super) tf: Option<[EndpointId; 2]>,
    /// Grows whenever an endpoint is added or closed.
    version: u64,
}

impl Endpoints {
    pub fn new(interfaces: Interfaces) -> Self {
        Endpoints {
            interfaces,
            distribution: None,
            declared: BTreeSet::new(),
            all: Vec::new(),
            usage: Vec::new(),
            by_name: HashMap::default(),
            patterns: Vec::new(),
            named_later: 0,
            awaited_afresh: Vec::new(),
            tf: None,
            version: 0,
        }
    }

    /// The list that the host lends to the node that is being built.
    pub fn of<'a>(setup: &'a mut Setup) -> Result<&'a mut Self, NoHost> {
        setup.resource().ok_or(NoHost)
    }

    /// A copy in which only those count as used that are declared again.
    pub fn for_reload(&self) -> Self {
        let drop = |usage: &Usage| if *usage == Usage::Closed { *usage } else { Usage::Dropped };
        Endpoints {
            usage: self.usage.iter().map(drop).collect(),
            patterns: Vec::new(),
            named_later: 0,
            awaited_afresh: Vec::new(),
            tf: None,
            ..self.clone()
        }
    }

    /// Whether it is `/tf`, or a stream such as odometry of which nodes want the last messages.
    pub fn is_stream(&self, id: EndpointId) -> bool {
        self.tf.is_some_and(|[moving, _]| moving == id) || self.messages_kept(id) > 0
    }

    /// The endpoint of that name and kind, added unless a node or an earlier tree has it already.
    pub fn declare(&mut self, name: &str, kind: EndpointKind) -> Result<EndpointId, EndpointError> {
        check_name(name).map_err(|cause| EndpointError::BadName { name: name.into(), cause })?;
        let namesakes = || {
            let open =
                self.named(name).filter(|id| self.is_open(*id)).map(|id| (id, &self.all[id.0]));
            open.filter(|(_, known)| discriminant(&known.kind) == discriminant(&kind))
        };
        let has_type = |known: &Endpoint| known.kind.type_name() == kind.type_name();
        if let Some((_, known)) =
            namesakes().find(|(id, known)| self.is_used(*id) && !has_type(known))
        {
            let type_name = known.kind.type_name().into();
            return Err(EndpointError::OtherType { name: name.into(), type_name });
        }
        let same = namesakes().find(|(_, known)| has_type(known) && known.kind.qos() == kind.qos());
        let id = same.map_or(EndpointId(self.all.len()), |(id, _)| id);
        if id.0 == self.all.len() {
            self.all.push(Endpoint { name: name.into(), kind });
            self.usage.push(Usage::Dropped);
            self.by_name.entry(name.into()).or_default().push(id);
            self.version += 1;
        }
        self.keep_messages(id, 0);
        self.declared.insert(id);
        Ok(id)
    }

    /// One that is named later has no ID to speak of until then.
    pub(super) fn declare_as(
        &mut self,
        naming: Naming,
        kind: EndpointKind,
    ) -> Result<EndpointId, EndpointError> {
        let pattern = match naming {
            Naming::Now(name) => return self.declare(name, kind),
            Naming::Later(pattern) => pattern,
        };
        check_name(&pattern.replace('*', "a"))
            .map_err(|cause| EndpointError::BadName { name: pattern.into(), cause })?;
        let new = Endpoint { name: pattern.into(), kind };
        if !self.patterns.iter().any(|known| EndpointName::of(known) == EndpointName::of(&new)) {
            self.patterns.push(new);
        }
        Ok(EndpointId(usize::MAX))
    }

    /// [`Self::declare`] for a node that is starting.
    pub(super) fn declare_later(
        &mut self,
        name: &str,
        kind: EndpointKind,
    ) -> Result<EndpointId, EndpointError> {
        let is_new = !self.named(name).any(|id| self.is_open(id));
        if is_new && self.named_later == MAX_NAMED_LATER {
            return Err(EndpointError::TooMany { name: name.into() });
        }
        self.declare(name, kind).inspect(|_| self.named_later += usize::from(is_new))
    }

    pub fn patterns(&self) -> &[Endpoint] {
        &self.patterns
    }

    /// Those whose name is spelt so, the closed ones too.
    pub fn named(&self, name: &str) -> impl Iterator<Item = EndpointId> + use<'_> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    pub fn declare_tf(&mut self) -> Result<()> {
        let schema = self.interfaces.message("tf2_msgs/msg/TFMessage")?;
        let moving = self.declare("/tf", EndpointKind::Subscription(schema.clone(), Qos::Auto))?;
        let fixed = self.declare("/tf_static", EndpointKind::Subscription(schema, Qos::Latched))?;
        self.tf = Some([moving, fixed]);
        Ok(())
    }

    pub fn keep_messages(&mut self, id: EndpointId, count: usize) {
        self.usage[id.0] = Usage::Used { recent: count.max(self.messages_kept(id)) };
    }

    pub(super) fn messages_kept(&self, id: EndpointId) -> usize {
        if let Usage::Used { recent } = self.usage[id.0] { recent } else { 0 }
    }

    /// By ID, the closed ones too.
    pub fn all(&self) -> &[Endpoint] {
        &self.all
    }

    /// Those that the host should have on the graph.
    pub fn open(&self) -> impl Iterator<Item = (EndpointId, &Endpoint)> {
        (0..).map(EndpointId).zip(&self.all).filter(|(id, _)| self.is_open(*id))
    }

    pub fn is_open(&self, id: EndpointId) -> bool {
        self.usage.get(id.0).is_some_and(|usage| *usage != Usage::Closed)
    }

    pub fn is_used(&self, id: EndpointId) -> bool {
        matches!(self.usage[id.0], Usage::Used { .. })
    }

    /// Those that are open, but that no tree uses any more.
    pub(super) fn dropped(&self) -> Vec<EndpointId> {
        self.open().map(|(id, _)| id).filter(|id| !self.is_used(*id)).collect()
    }

    pub(super) fn close(&mut self, id: EndpointId) {
        self.usage[id.0] = Usage::Closed;
        self.version += 1;
    }

    pub fn version(&self) -> u64 {
        self.version
    }
}

/// ROS's rules for the name of a topic, service or action, so that `check` finds a bad one.
fn check_name(name: &str) -> Result<(), &'static str> {
    const SUBSTITUTIONS: [&str; 3] = ["{node}", "{ns}", "{namespace}"];
    let relative = name.strip_prefix("~/").or(name.strip_prefix('/')).unwrap_or(name);
    for part in relative.split('/').filter(|_| name != "~") {
        if part.is_empty() {
            return Err("it has an empty part");
        }
        if part.starts_with(|first: char| first.is_ascii_digit()) {
            return Err("a part begins with a digit");
        }
        let mut plain =
            SUBSTITUTIONS.iter().fold(part.to_owned(), |part, it| part.replace(it, "_"));
        plain.retain(|character| !character.is_ascii_alphanumeric() && character != '_');
        if plain.contains(['{', '}']) {
            return Err("ROS replaces only `{node}`, `{ns}` and `{namespace}`");
        }
        if !plain.is_empty() {
            return Err("it may hold only the letters a to z, digits, `_` and `/`");
        }
    }
    Ok(())
}

#[test]
fn a_name_may_hold_only_the_substitutions_that_ros_has() {
    for name in ["~", "~/a_1", "/a/{node}_b", "{ns}/a", "{namespace}/{node}"] {
        assert_eq!(check_name(name), Ok(()), "{name}");
    }
    for name in ["/{robot}/odom", "a/{node", "a}", "a/{}", "a/{n{ns}s}", "~a", "a/", "a/1"] {
        assert!(check_name(name).is_err(), "{name}");
    }
}
