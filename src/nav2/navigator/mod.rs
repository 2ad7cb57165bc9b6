//! The stand-in for Nav2's `bt_navigator`: two served actions whose goals update a running tree.

mod adapter;
mod feedback;
mod parameters;

use std::sync::Arc;

pub(crate) use parameters::navigator_defaults;

use crate::Registry;
use crate::mission::BuiltInServer;

pub(crate) const NAVIGATOR_NAME: &str = "bt_navigator";

pub(super) fn offer_navigator(registry: &mut Registry) {
    let navigator = BuiltInServer { preset: parameters::preset, declare: adapter::declare };
    registry.resources.push(Arc::new(navigator));
}
