//! The types of declared ports that stand for fields of a message, as a model shows them.

use std::sync::Arc;

use super::declaration::NodeDeclaration;
use crate::engine::FieldPath;
use crate::message::{Interfaces, Schema};
use crate::ros_nodes::Binding;
use crate::script::UsedNames;

/// Each such port with its type. One whose type or field is unknown is left for `check` to report.
pub(super) fn field_types<'a>(
    node: &'a NodeDeclaration,
    interfaces: &'a Interfaces,
) -> impl Iterator<Item = (&'a str, String)> {
    let in_before = node.before.as_ref().map(|code| UsedNames::of(&code.value));
    node.ports.iter().filter_map(move |(name, port)| {
        let port = &port.value.0;
        // The script may make the field's value from one of another type.
        if in_before.as_ref().is_some_and(|used| used.writes(name)) {
            return None;
        }
        let field = Binding::new(port.field.as_ref()?, "").port;
        let (message, path) = field.split_once('.').unwrap_or((&field, ""));
        let schema = schema_of(message, node.type_name.as_ref()?.value.trim(), interfaces)?;
        let of_field = schema.field(&FieldPath::from(path)).ok()?.to_string();
        // A lookup takes a key, and sends its value.
        Some((&**name, cpp_spelling(if port.lookup.is_some() { "string" } else { &of_field })))
    })
}

/// `message` is a port of a `Ros*` node, whose `type` is `type_name`.
fn schema_of(message: &str, type_name: &str, interfaces: &Interfaces) -> Option<Arc<Schema>> {
    Some(match message {
        "goal" => interfaces.action(type_name).ok()?.goal.clone(),
        "feedback" => interfaces.action(type_name).ok()?.feedback.clone(),
        "result" => interfaces.action(type_name).ok()?.result.clone(),
        "request" => interfaces.service(type_name).ok()?.request.clone(),
        "response" => interfaces.service(type_name).ok()?.response.clone(),
        "message" | "last" => interfaces.message(type_name).ok()?,
        _ => return None,
    })
}

/// A `.msg` file's type as the other nodes' models spell it, so that linked ports agree in Groot2.
fn cpp_spelling(ros: &str) -> String {
    if let Some((item, _)) = ros.split_once('[') {
        return format!("vector<{}>", cpp_spelling(item));
    }
    match ros.split_once("<=").map_or(ros, |(unbounded, _)| unbounded) {
        "float64" => "double".into(),
        "float32" => "float".into(),
        other => other.replace('/', "::"),
    }
}
