//! The blackboard of a subtree instance: remaps, literals and sharing.

use super::{TreeNodeBody, described};
use crate::engine::{
    Access, AttributeInfo, Dialect, Direction, Kind, Place, Port, ScopeId, Setup, Value,
    entry_named, nearest,
};
use crate::nodes::number_or_text;
use crate::xml::Element;

/// The three ways in which an element's attributes can be meant.
#[derive(Clone, Copy, PartialEq)]
enum SubTreeForm {
    /// Version 4: `a="{b}"` remaps, and any other text is a number or text.
    V4,
    /// Version 3: `a="b"` remaps.
    V3,
    /// Version 3's `SubTreePlus`: as version 4, but literals are always text.
    Plus,
}

impl SubTreeForm {
    fn sharing_switch(self) -> &'static str {
        match self {
            SubTreeForm::V4 => "_autoremap",
            SubTreeForm::V3 => "__shared_blackboard",
            SubTreeForm::Plus => "__autoremap",
        }
    }
}

/// Makes the scope of the subtree that `setup` is for. `model` is its `TreeNodesModel` entry.
pub(super) fn open_scope(setup: &mut Setup, xml: &Element, model: Option<&Element>) -> ScopeId {
    let form = match (&*xml.tag, setup.dialect()) {
        ("SubTreePlus", _) => SubTreeForm::Plus,
        (_, Dialect::V3) => SubTreeForm::V3,
        _ => SubTreeForm::V4,
    };
    report_other_dialect(setup, form);
    let shares =
        setup.has_special_attributes() && setup.literal(form.sharing_switch()) == Some(true);
    if shares && form == SubTreeForm::V3 {
        setup.attribute_names().for_each(|port| _ = setup.text(port));
        return setup.scope;
    }
    let scope =
        setup.binder.blackboard.add_scope(shares.then_some(setup.scope), form == SubTreeForm::Plus);
    for (position, AttributeInfo { name, value }) in setup.element.attributes.iter().enumerate() {
        if !name.starts_with('_') {
            setup.binder.claimed[position] = true;
            connect(setup, scope, form, name, value);
            doubt_name(setup, position, form, model);
        }
    }
    let listed =
        model.filter(|_| form == SubTreeForm::V4 && !shares).into_iter().flat_map(described::ports);
    for port in listed.filter(|port| xml.attribute(&port.name).is_none()) {
        match port.default.as_deref().filter(|default| !default.is_empty()) {
            Some(default) => connect(setup, scope, form, &port.name, default),
            None => {
                let direction = if port.direction == Direction::Output { "output" } else { "port" };
                let message = format!(
                    "the subtree `{}` needs its {direction} `{}`",
                    setup.model().id,
                    port.name
                );
                setup.error("missing-port", Place::Element, message).note =
                    Some("its `TreeNodesModel` entry lists it with no default".into());
            }
        }
    }
    scope
}

/// Makes the scope of a node that is a piece of tree. Its ports are connected as a subtree's are.
pub(super) fn open_body_scope(setup: &mut Setup, body: &TreeNodeBody) -> ScopeId {
    setup.binder.sees_shared_keys = true;
    setup.refuse_blanks();
    let scope = setup.binder.blackboard.add_scope(None, false);
    for key in setup.binder.shared_keys.clone() {
        let slot = setup.slot("", &key, Access::Probe);
        setup.binder.blackboard.remap(scope, key.into(), slot);
    }
    for Port { name, port_type, .. } in &setup.model().ports {
        let text = setup.text_or_default(name);
        let value = match (text, body.defaults.get(name).filter(|_| !setup.is_given(name))) {
            (_, Some(default)) => setup.bind_value(name, default, port_type),
            (Some(text), _) if let Some(key) = entry_named(text, name, setup.dialect()) => {
                let scope_of_key = if setup.is_shared(key) { ScopeId::ROOT } else { setup.scope };
                let slot = setup.binder.blackboard.resolve(scope_of_key, key);
                setup.binder.blackboard.remap(scope, (&**name).into(), slot);
                continue;
            }
            (Some(text), _) if port_type.kind == Kind::Any => {
                connect(setup, scope, SubTreeForm::V4, name, text);
                continue;
            }
            _ => setup.bind_input(name, text, port_type),
        };
        let blackboard = &mut setup.binder.blackboard;
        let slot = blackboard.add_own(scope, (&**name).into());
        if let Some(value) = blackboard.held(value).cloned() {
            blackboard.replace(slot, value);
        }
        // A port that is left out is no mistake of the piece's.
        setup.binder.note_outside_use(slot, true);
    }
    scope
}

/// Any attribute is a remap, so a misspelt one would go unseen.
fn doubt_name(setup: &mut Setup, position: usize, form: SubTreeForm, model: Option<&Element>) {
    let name = &*setup.element.attributes[position].name;
    let listed =
        || model.iter().flat_map(|model| &model.children).filter_map(|port| port.value("name"));
    let meant = match name {
        "autoremap" => Some(form.sharing_switch()),
        _ if model.is_none() || listed().any(|port| port == name) => None,
        _ => nearest(name, listed().filter(|port| setup.value_of(port) == Place::Element)),
    };
    if meant.is_some() {
        let message = format!("the subtree `{}` has no port `{name}`", setup.model().id);
        setup.warning("unknown-port", Place::Name(position), message).suggest(meant);
    }
}

fn connect(setup: &mut Setup, scope: ScopeId, form: SubTreeForm, port: &str, text: &str) {
    let key =
        entry_named(text, port, setup.dialect()).or((form == SubTreeForm::V3).then_some(text));
    let blackboard = &mut setup.binder.blackboard;
    if let Some(key) = key {
        let slot = blackboard.resolve(setup.scope, key);
        blackboard.remap(scope, port.into(), slot);
    } else {
        let slot = blackboard.add_own(scope, port.into());
        blackboard.replace(
            slot,
            if form == SubTreeForm::V4 { number_or_text(text) } else { Value::from(text) },
        );
        blackboard.declare_as_held(slot);
        blackboard.spell(slot, text);
    }
}

fn report_other_dialect(setup: &mut Setup, form: SubTreeForm) {
    if form == SubTreeForm::Plus && setup.dialect() == Dialect::V4 {
        let warning =
            setup.warning("other-dialect", Place::Element, "`SubTreePlus` is of version 3");
        warning.label = Some("version 4 has `SubTree`".into());
    }
    if !setup.has_special_attributes() {
        return;
    }
    for other in [SubTreeForm::V4, SubTreeForm::V3, SubTreeForm::Plus]
        .into_iter()
        .filter(|other| *other != form)
    {
        let switch = other.sharing_switch();
        if setup.text(switch).is_some_and(|text| text != "false") {
            let warning = setup.warning(
                "other-dialect",
                setup.name_of(switch),
                format!("`{switch}` has no effect here"),
            );
            warning.suggest(Some(form.sharing_switch()));
        }
    }
}
