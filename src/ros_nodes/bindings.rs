//! The bindings of one `Ros*` node, as its builder asks for them.

use std::fmt::Display;

use super::{Binding, PortSlots};
use crate::engine::{
    Behavior, In, Model, Out, Place, PortType, PortValue, Result, Setup, listed, nearest,
};
use crate::script::UsedNames;

/// One of the `Ros*` nodes.
#[derive(Clone, Copy)]
pub(crate) struct RosNode {
    pub model: fn() -> Model,
    /// The messages whose fields are ports too, and whether the node writes them.
    pub messages: &'static [(&'static str, bool)],
    pub build: fn(&mut Bindings) -> Result<Behavior>,
}

impl RosNode {
    /// Whether `port` is one of the node's messages, or a field of one, and flows that way.
    pub fn has_field(self, port: &str, is_written: bool) -> bool {
        self.messages.contains(&(port.split('.').next().unwrap_or_default(), is_written))
    }
}

/// What a declaration adds to a `Ros*` node.
#[derive(Default)]
pub(crate) struct DeclaredScripts {
    pub ports: PortSlots,
    pub before: Option<Binding>,
    pub after: Option<Binding>,
}

pub(crate) struct Bindings<'a, 's> {
    pub setup: &'a mut Setup<'s>,
    pub declared: DeclaredScripts,
    model: &'a Model,
    bindings: Vec<Binding>,
}

impl<'a, 's> Bindings<'a, 's> {
    /// Builds `node`, whose model is `model`.
    pub fn build(
        setup: &'a mut Setup<'s>,
        node: RosNode,
        model: &'a Model,
        bindings: Vec<Binding>,
        declared: DeclaredScripts,
    ) -> Result<Behavior> {
        let mut this = Bindings { setup, declared, model, bindings: Vec::new() };
        for binding in bindings {
            let (root, _) = binding.port.split_once('.').unwrap_or((&binding.port, ""));
            if model.port(&binding.port).is_none()
                && node.messages.iter().all(|(name, _)| *name != root)
            {
                this.unknown(&binding, root);
            } else if this.bindings.iter().any(|earlier| earlier.port == binding.port) {
                this.reject(&binding, "bad-port", format!("`{}` is given twice", binding.port));
            } else {
                this.bindings.push(binding);
            }
        }
        (node.build)(&mut this)
    }

    fn unknown(&mut self, binding: &Binding, root: &str) {
        let model = self.model;
        let ports = || model.ports.iter().map(|port| &*port.name);
        let similar = nearest(root, ports()).map(|port| binding.port.replacen(root, port, 1));
        self.with(binding, |setup| {
            let message = format!("`{}` has no port `{}`", model.id, binding.port);
            let problem = setup.error("unknown-port", setup.name_of(&binding.attribute), message);
            problem.suggest(similar.as_deref());
            problem.note = Some(format!("its ports are {}", listed(ports())));
        });
    }

    pub fn with<T>(&mut self, binding: &Binding, bind: impl FnOnce(&mut Setup) -> T) -> T {
        binding.pointing_at_config(self.setup, bind)
    }

    pub fn reject(&mut self, binding: &Binding, code: &'static str, message: impl Display) {
        self.with(binding, |setup| {
            setup.error(code, setup.value_of(&binding.attribute), message);
        });
    }

    /// The binding of a port, or else its default.
    pub fn get(&self, port: &str) -> Option<Binding> {
        let given = self.bindings.iter().find(|binding| binding.port == port).cloned();
        given.or_else(|| Some(Binding::new(port, self.model.port(port)?.default.as_deref()?)))
    }

    /// The bindings of a message and its fields, each with its path in the message.
    pub fn fields(&self, message: &str) -> Vec<(String, Binding)> {
        let path = |binding: &Binding| match binding.port.strip_prefix(message)? {
            "" => Some(String::new()),
            rest => rest.strip_prefix('.').map(String::from),
        };
        self.bindings.iter().filter_map(|binding| Some((path(binding)?, binding.clone()))).collect()
    }

    pub fn input<T: PortValue>(&mut self, port: &str) -> In<T> {
        In::at(match self.get(port) {
            Some(Binding { local: Some(local), .. }) => local,
            Some(binding) => self.with(&binding, |setup| binding.input(setup, PortType::of::<T>())),
            None => self.setup.binder.absent(port),
        })
    }

    pub fn output<T: PortValue>(&mut self, port: &str) -> Out<T> {
        let binding = self.get(port).unwrap_or_else(|| Binding::new(port, ""));
        Out::at(self.with(&binding, |setup| {
            setup.bind_output(&binding.attribute, Some(&binding.text), PortType::of::<T>())
        }))
    }

    /// A port that is needed at load. The error only ends the build: its cause has been reported.
    pub fn literal<T: PortValue>(&mut self, port: &str) -> Result<T> {
        let binding = self.get(port).ok_or_else(|| format!("it needs its port `{port}`"))?;
        self.with(&binding, |setup| setup.parse_now(&binding.attribute, &binding.text))
            .ok_or_else(|| format!("`{port}` is wrong").into())
    }

    /// Whether `before` assigns to that port of the declared node.
    pub(super) fn is_scripted(&self, port: &str) -> bool {
        self.declared.before.as_ref().is_some_and(|code| UsedNames::of(&code.text).writes(port))
    }

    pub fn is_given(&self, port: &str) -> bool {
        self.bindings.iter().any(|binding| binding.port == port)
    }

    /// Whether the binding's text is the config file's, and not the XML's.
    pub fn is_from_config(&self, binding: &Binding) -> bool {
        binding.declared_at.is_some() && self.name_of(binding) == Place::Element
    }

    /// The attribute's name, or the element if the binding is not from one.
    pub fn name_of(&self, binding: &Binding) -> Place {
        self.setup.name_of(&binding.attribute)
    }
}
