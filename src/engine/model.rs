//! What is known of a node without building one: what `check` and Groot2's editor read.

use std::ops::RangeInclusive;

use super::{PortType, PortValue, Ports};

/// The kinds of node, as BehaviorTree.CPP's XML names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// A leaf that does something, at once or over several ticks.
    Action,
    /// A leaf that only looks.
    Condition,
    /// A node with one child.
    Decorator,
    /// A node with one child or more.
    Control,
    /// An instance of another tree.
    SubTree,
}

impl NodeKind {
    /// The element's name in a `TreeNodesModel`.
    pub fn as_str(self) -> &'static str {
        ["Action", "Condition", "Decorator", "Control", "SubTree"][self as usize]
    }

    pub(crate) fn named(tag: &str) -> Option<NodeKind> {
        use NodeKind::*;
        [Action, Condition, Decorator, Control, SubTree]
            .into_iter()
            .find(|kind| kind.as_str() == tag)
    }
}

/// Which way a port's value flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The node reads it.
    Input,
    /// The node writes it.
    Output,
    /// The node does both.
    InOut,
}

/// One port of a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Port {
    /// The XML attribute.
    pub name: String,
    /// Which way the value flows.
    pub direction: Direction,
    /// The type, for people to read.
    pub type_name: String,
    /// The attribute's text where the XML leaves it out. It may be a `{key}`.
    pub default: Option<String>,
    /// What the port is for.
    pub description: String,
    /// Whether leaving it out is a load error.
    pub required: bool,
    pub(crate) port_type: &'static PortType,
}

impl Port {
    /// An optional port of type `T`, with no default.
    pub fn new<T: PortValue>(name: impl Into<String>, direction: Direction) -> Self {
        Port {
            name: name.into(),
            direction,
            type_name: T::TYPE_NAME.into(),
            default: None,
            description: String::new(),
            required: false,
            port_type: PortType::of::<T>(),
        }
    }

    /// With the text that you would write in XML as its default.
    pub fn with_default(mut self, text: impl ToString) -> Self {
        self.default = Some(text.to_string());
        self
    }

    /// With a description.
    pub fn described(mut self, text: &str) -> Self {
        self.description = one_line(text);
        self
    }
}

/// The description of a node: its ID, kind and ports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// The XML element.
    pub id: String,
    /// Its kind.
    pub kind: NodeKind,
    /// What it is for.
    pub description: String,
    /// Its ports, in the order declared.
    pub ports: Vec<Port>,
    /// How many children it takes.
    pub children: RangeInclusive<usize>,
    pub(crate) unlisted_ports: UnlistedPorts,
}

/// The attributes that a node's builder takes, and its model does not list. A schema must allow them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum UnlistedPorts {
    Named(&'static [&'static str]),
    /// Such as the fields of a message.
    Any,
}

impl Model {
    /// A node with no ports yet.
    pub fn new(id: impl Into<String>, kind: NodeKind) -> Self {
        let children = match kind {
            NodeKind::Control => 1..=usize::MAX,
            NodeKind::Decorator => 1..=1,
            NodeKind::Action | NodeKind::Condition | NodeKind::SubTree => 0..=0,
        };
        Model {
            id: id.into(),
            kind,
            description: String::new(),
            ports: Vec::new(),
            children,
            unlisted_ports: UnlistedPorts::Named(&[]),
        }
    }

    /// A node with the ports and the description of `P`, a struct made by [`ports!`](crate::ports).
    pub fn of<P: Ports>(id: impl Into<String>, kind: NodeKind) -> Self {
        Model { ports: P::ports(), ..Model::new(id, kind).described(P::DESCRIPTION) }
    }

    /// With a description.
    pub fn described(mut self, text: &str) -> Self {
        self.description = one_line(text);
        self
    }

    /// With one more port.
    pub fn with_port(mut self, port: Port) -> Self {
        self.ports.push(port);
        self
    }

    /// With another number of children, for a control.
    pub fn with_children(mut self, children: RangeInclusive<usize>) -> Self {
        self.children = children;
        self
    }

    /// With ports that the XML must give.
    pub fn requiring(mut self, names: &[&str]) -> Self {
        for port in &mut self.ports {
            port.required |= names.contains(&port.name.as_str());
        }
        self
    }

    /// The port of that name.
    pub fn port(&self, name: &str) -> Option<&Port> {
        self.ports.iter().find(|port| port.name == name)
    }
}

/// Doc comments come with their indentation and line breaks.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
