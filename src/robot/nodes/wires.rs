//! The ports of a `Ros*` node, wherever their text comes from.

use std::fmt::Display;

use super::{Prelude, RosNode};
use crate::engine::{
    Behavior, In, Model, Out, Place, PortType, PortValue, Result, Setup, Slot, listed, nearest,
};

/// One port of a `Ros*` node with its text.
#[derive(Clone, Debug)]
pub(in crate::robot) struct Wire {
    /// With dots: `goal.pose.header.frame_id`.
    pub port: String,
    pub text: String,
    /// The XML attribute that the text is from, or else `port`.
    pub attribute: String,
    /// The root entry in which the text is a key.
    pub lookup: Option<String>,
    /// Where the [`Prelude`] leaves the value, if that reads the text in the wire's place.
    pub local: Option<Slot>,
    /// Where the config file declares it.
    pub declared_at: Option<String>,
}

impl Wire {
    pub fn new(port: &str, text: &str) -> Self {
        // Groot2 forbids dots in the names of ports.
        let dotted = port.replace("__", ".");
        Wire {
            port: dotted,
            text: text.into(),
            attribute: port.into(),
            lookup: None,
            local: None,
            declared_at: None,
        }
    }

    /// Runs `bind`, and points whatever it reports at the wire's line in the config file too.
    pub fn pointing_at_config<T>(
        &self,
        setup: &mut Setup,
        bind: impl FnOnce(&mut Setup) -> T,
    ) -> T {
        let known = setup.binder.problems.len();
        let bound = bind(setup);
        if let Some(place) = &self.declared_at {
            for problem in &mut setup.binder.problems[known..] {
                problem.note = Some(format!("`{}` is set at {place}", self.port));
                problem.is_declared = problem.place == Place::Element;
            }
        }
        bound
    }

    /// Groot2 saves a port that was left blank as an empty attribute, so one that the model lists
    /// is as good as absent.
    pub fn from_attributes(setup: &mut Setup) -> Vec<Wire> {
        let model = setup.model();
        let wires =
            setup.attribute_names().filter_map(|name| Some(Wire::new(name, setup.text(name)?)));
        wires.filter(|wire| !wire.text.is_empty() || model.port(&wire.port).is_none()).collect()
    }
}

pub(in crate::robot) struct Wires<'a, 's> {
    pub setup: &'a mut Setup<'s>,
    pub prelude: Prelude,
    model: &'a Model,
    wires: Vec<Wire>,
}

impl<'a, 's> Wires<'a, 's> {
    /// Builds `node`, whose model is `model`.
    pub fn build(
        setup: &'a mut Setup<'s>,
        node: RosNode,
        model: &'a Model,
        wires: Vec<Wire>,
        prelude: Prelude,
    ) -> Result<Behavior> {
        let mut this = Wires { setup, prelude, model, wires: Vec::new() };
        for wire in wires {
            let (root, _) = wire.port.split_once('.').unwrap_or((&wire.port, ""));
            if model.port(&wire.port).is_none()
                && node.messages.iter().all(|(name, _)| *name != root)
            {
                this.unknown(&wire, root);
            } else if this.wires.iter().any(|earlier| earlier.port == wire.port) {
                this.reject(&wire, "bad-port", format!("`{}` is given twice", wire.port));
            } else {
                this.wires.push(wire);
            }
        }
        (node.build)(&mut this)
    }

    fn unknown(&mut self, wire: &Wire, root: &str) {
        let model = self.model;
        let ports = || model.ports.iter().map(|port| &*port.name);
        let similar = nearest(root, ports()).map(|port| wire.port.replacen(root, port, 1));
        self.with(wire, |setup| {
            let message = format!("`{}` has no port `{}`", model.id, wire.port);
            let problem = setup.error("unknown-port", setup.name_of(&wire.attribute), message);
            problem.suggest(similar.as_deref());
            problem.note = Some(format!("its ports are {}", listed(ports())));
        });
    }

    pub fn with<T>(&mut self, wire: &Wire, bind: impl FnOnce(&mut Setup) -> T) -> T {
        wire.pointing_at_config(self.setup, bind)
    }

    pub fn reject(&mut self, wire: &Wire, code: &'static str, message: impl Display) {
        self.with(wire, |setup| {
            setup.error(code, setup.value_of(&wire.attribute), message);
        });
    }

    /// The wire of a port, or else its default.
    pub fn get(&self, port: &str) -> Option<Wire> {
        let given = self.wires.iter().find(|wire| wire.port == port).cloned();
        given.or_else(|| Some(Wire::new(port, self.model.port(port)?.default.as_deref()?)))
    }

    /// The wires of a message and its fields, each with its path in the message.
    pub fn fields(&self, message: &str) -> Vec<(String, Wire)> {
        let path = |wire: &Wire| match wire.port.strip_prefix(message)? {
            "" => Some(String::new()),
            rest => rest.strip_prefix('.').map(String::from),
        };
        self.wires.iter().filter_map(|wire| Some((path(wire)?, wire.clone()))).collect()
    }

    pub fn input<T: PortValue>(&mut self, port: &str) -> In<T> {
        In::at(match self.get(port) {
            Some(Wire { local: Some(local), .. }) => local,
            Some(wire) => self.with(&wire, |setup| {
                setup.bind_input(&wire.attribute, Some(&wire.text), PortType::of::<T>())
            }),
            None => self.setup.binder.absent(port),
        })
    }

    pub fn output<T: PortValue>(&mut self, port: &str) -> Out<T> {
        let wire = self.get(port).unwrap_or_else(|| Wire::new(port, ""));
        Out::at(self.with(&wire, |setup| {
            setup.bind_output(&wire.attribute, Some(&wire.text), PortType::of::<T>())
        }))
    }

    /// A port that is needed at load. The error only ends the build: its cause has been reported.
    pub fn literal<T: PortValue>(&mut self, port: &str) -> Result<T> {
        let wire = self.get(port).ok_or_else(|| format!("it needs its port `{port}`"))?;
        self.with(&wire, |setup| setup.parse_now(&wire.attribute, &wire.text))
            .ok_or_else(|| format!("`{port}` is wrong").into())
    }

    /// Opens an endpoint named by the port `name_port`, with the type that the port `type` gives.
    pub fn open<T>(
        &mut self,
        name_port: &str,
        open: impl FnOnce(&mut Setup, &str, &str) -> Result<T>,
    ) -> Result<(T, String)> {
        let (name, type_name) = (self.literal::<String>(name_port), self.literal::<String>("type"));
        let (name, type_name) = (name?.trim().to_owned(), type_name?);
        let opened = open(self.setup, &name, type_name.trim()).inspect_err(|error| {
            let is_type = error.is::<crate::message::InterfaceError>();
            let (port, code) =
                if is_type { ("type", "unknown-type") } else { (name_port, "bad-name") };
            self.get(port).into_iter().for_each(|wire| self.reject(&wire, code, error));
        });
        Ok((opened?, name))
    }

    /// Whether the wire's text is the config file's, and not the XML's.
    pub fn is_from_config(&self, wire: &Wire) -> bool {
        wire.declared_at.is_some() && self.name_of(wire) == Place::Element
    }

    /// The attribute's name, or the element if the wire is not from one.
    pub fn name_of(&self, wire: &Wire) -> Place {
        self.setup.name_of(&wire.attribute)
    }
}
