//! What one port of a `Ros*` node is given, by the XML or by the config file.

use std::collections::BTreeMap;

use crate::engine::{Place, PortType, Setup, Slot, Value};

/// One port of a `Ros*` node with its text.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    /// With dots: `goal.pose.header.frame_id`.
    pub port: String,
    pub text: String,
    /// A list or mapping of the config file, which counts in place of the text.
    pub value: Option<Value>,
    /// The XML attribute that the text is from, or else `port`.
    pub attribute: String,
    /// The root entry in which the text is a key.
    pub lookup: Option<String>,
    /// The declared node's own copy of the port, which counts in place of the text.
    pub local: Option<Slot>,
    /// Whether `before` assigns to that.
    pub is_scripted: bool,
    /// Where the config file declares it.
    pub declared_at: Option<String>,
}

impl Binding {
    pub fn new(port: &str, text: &str) -> Self {
        // Groot2 forbids dots in the names of ports.
        let dotted = port.replace("__", ".");
        Binding {
            port: dotted,
            text: text.into(),
            value: None,
            attribute: port.into(),
            lookup: None,
            local: None,
            is_scripted: false,
            declared_at: None,
        }
    }

    /// Runs `bind`, and points whatever it reports at the binding's line in the config file too.
    pub fn pointing_at_config<T>(
        &self,
        setup: &mut Setup,
        bind: impl FnOnce(&mut Setup) -> T,
    ) -> T {
        let known = setup.binder.problems.len();
        let Some(place) = &self.declared_at else { return bind(setup) };
        let origin = format!("`{}` is set at {place}", self.port);
        let outer = setup.binder.origin.replace(origin.as_str().into());
        let bound = bind(setup);
        setup.binder.origin = outer;
        for problem in &mut setup.binder.problems[known..] {
            problem.note = Some(origin.clone());
            problem.is_declared = problem.place == Place::Element;
        }
        bound
    }

    /// A port of a declared node as the XML gives it, or else its default. `defaults` has those
    /// that are lists or mappings.
    pub fn of_port(
        setup: &mut Setup,
        port: &str,
        defaults: &BTreeMap<String, Value>,
    ) -> Option<Binding> {
        let value = defaults.get(port).filter(|_| !setup.is_given(port)).cloned();
        Some(Binding { value, ..Binding::new(port, setup.text_or_default(port)?) })
    }

    /// Binds it as an input of that type.
    pub(super) fn input(&self, setup: &mut Setup, wanted: &'static PortType) -> Slot {
        match &self.value {
            Some(value) => setup.bind_value(&self.attribute, value, wanted),
            None => setup.bind_input(&self.attribute, Some(&self.text), wanted),
        }
    }

    /// Groot2 saves a port that was left blank as an empty attribute, so one that the model lists
    /// is as good as absent.
    pub fn from_attributes(setup: &mut Setup) -> Vec<Binding> {
        let model = setup.model();
        let bindings =
            setup.attribute_names().filter_map(|name| Some(Binding::new(name, setup.text(name)?)));
        bindings
            .filter(|binding| !binding.text.is_empty() || model.port(&binding.port).is_none())
            .collect()
    }
}
