//! JSON Schemas of our YAML files, made from the types that read them.
//!
//! A field whose own type has no schema names one with `schemars(with)`: what its `Spanned` holds,
//! or a type of this file.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned};
use serde_json::{Value as Json, json};

/// A value of any shape.
pub(crate) type AnyValue = Json;

/// A script. YAML takes the script `true` for a boolean.
pub(crate) type ScriptText = OneOf<String, bool>;

/// The schema of a file that is read as a `T`.
pub(crate) fn of_file<T: JsonSchema>(title: &str) -> Schema {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(fit_to_reader));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema
}

/// Our reader's rules for blanks, text and numbers are not those of JSON.
fn fit_to_reader(schema: &mut Schema) {
    let Some(keys) = schema.as_object_mut() else { return };
    // Rust's names of integers mean nothing to a validator, and an empty default helps nobody.
    keys.remove("format");
    if [json!(null), json!(""), json!([]), json!({})]
        .iter()
        .any(|it| keys.get("default") == Some(it))
    {
        keys.remove("default");
    }
    if let Some(Json::String(text)) = keys.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    // A setting may be left out, but not blank.
    let blanks = [json!("null"), json!(null), json!({"type": "null"})];
    for (key, blank) in ["type", "enum", "anyOf"].into_iter().zip(blanks) {
        if let Some(Json::Array(choices)) = keys.get_mut(key) {
            choices.retain(|choice| *choice != blank);
        }
    }
    let kind = keys.get("type").and_then(|kind| kind.get(0).unwrap_or(kind).as_str());
    let kinds = match kind {
        Some(kind @ ("array" | "object")) if !keys.contains_key("required") => {
            json!([kind, "null"])
        }
        Some("string") if !keys.contains_key("enum") => json!(["string", "number"]),
        Some("integer") => {
            // `60_000` is text to YAML 1.2.
            keys.insert("pattern".into(), "^[-+]?[0-9][0-9_]*$".into());
            json!(["integer", "string"])
        }
        Some(kind) => json!(kind),
        None => return,
    };
    keys.insert("type".into(), kinds);
    // Nothing is lost by a blank description.
    if let Some(description) = keys.get_mut("properties").and_then(|it| it.get_mut("description")) {
        description["anyOf"] = json!([{"type": "string"}, {"const": null}]);
        description.as_object_mut().map(|keys| keys.remove("type"));
    }
}

/// A value with two spellings. If it fits neither, an editor says what is wrong with it as an `A`.
pub(crate) struct OneOf<A, B>(PhantomData<(A, B)>);

impl<A: JsonSchema, B: JsonSchema> JsonSchema for OneOf<A, B> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}_or_{}", A::schema_name(), B::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<A>(), generator.subschema_for::<B>()]})
    }
}

/// A variant of the enum `T`, which needs no schema of its own: a public type must not have one,
/// or `schemars` would be part of our API.
pub(crate) struct WordOf<T>(PhantomData<T>);

impl<T: DeserializeOwned> JsonSchema for WordOf<T> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // serde tells an enum's words only as it refuses another.
        let refusal = T::deserialize(StrDeserializer::<ExpectedWords>::new("")).err();
        json_schema!({"type": "string", "enum": refusal.map_or(&[][..], |words| words.0)})
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected one of {0:?}")]
struct ExpectedWords(&'static [&'static str]);

impl de::Error for ExpectedWords {
    fn custom<M: fmt::Display>(_: M) -> Self {
        ExpectedWords(&[])
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        ExpectedWords(expected)
    }
}
