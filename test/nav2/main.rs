//! The library `nav2` and tf, through the `tickwood` program and with no ROS.

mod clients;
mod conditions;
mod controls;
mod decorators;
mod harness;
mod leaves;
mod library;
mod tf;

// Compiled again here, where `crate::` is tickwood's public API and nothing more.
#[path = "../../src/nav2/mod.rs"]
mod as_an_outside_crate;
use tickwood::*;

#[test]
fn the_library_needs_only_the_public_api_and_adds_no_node_until_it_is_named() {
    let mut registry = Registry::new();
    registry.offer(as_an_outside_crate::library());
    assert!(registry.model("RoundRobin").is_none());
}
