mod actions;
mod definitions;
mod properties;
mod reading;
mod writing;

use std::fmt::Display;
use std::sync::Arc;

use super::{Interfaces, Message, Schema};
use crate::engine::{FieldError, FieldPath, Value};

/// Interfaces with a few types of the package `t`.
fn interfaces() -> Interfaces {
    let interfaces = Interfaces::default();
    for (name, text) in [
        ("t/Point", "float64 x\nfloat64 y"),
        ("t/Turn", "float64 x\nfloat64 y\nfloat64 z\nfloat64 w 1"),
        ("t/Pose", "Point position\nTurn orientation"),
        ("t/Stop", "uint8 SLOW=1\nuint8 FAST=2\nstring name \"dock\"\nuint8 pace 1\nPose pose"),
        ("t/Nothing", ""),
    ] {
        interfaces.add_definitions(name, text);
    }
    interfaces
}

/// The type `t/msg/Test`, defined by `text`.
fn schema(text: &str) -> Arc<Schema> {
    let interfaces = interfaces();
    interfaces.add_definitions("t/Test", text);
    interfaces.message("t/Test").unwrap()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn get(message: &Message, path: &str) -> Value {
    message.get(&FieldPath::from(path)).unwrap()
}

fn set(message: &Message, path: &str, value: impl Into<Value>) -> Result<Message, FieldError> {
    message.with(&[(FieldPath::from(path), value.into())])
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl Display>, words: &str) {
    let error = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(error.contains(words), "expected {words:?} in {error:?}");
}
