//! Behavior trees for ROS 2. BehaviorTree.CPP's XML runs unchanged, calls any action, service or
//! topic, and never leaves a goal running.
//!
//! The programs `tickwood_node` and `tickwood` need no Rust from you. This library is for nodes of
//! your own, and for running trees in a program of your own.
//!
//! ```
//! use tickwood::prelude::*;
//!
//! ports! {
//!     /// Succeeds while the speed is within limits.
//!     struct SpeedInRange { speed: In<f64> = "{speed}", max: In<f64> = 1.5 }
//! }
//!
//! impl Condition for SpeedInRange {
//!     fn check(&mut self, cx: &Context) -> Result<bool> {
//!         Ok(cx.get(self.speed)? <= cx.get(self.max)?)
//!     }
//! }
//!
//! let mut registry = Registry::new();
//! registry.condition::<SpeedInRange>("SpeedInRange")?;
//! let mut tree = registry.load_str(
//!     r#"<root BTCPP_format="4">
//!          <BehaviorTree ID="Main">
//!            <ReactiveSequence>
//!              <SpeedInRange max="2"/>
//!              <Sleep msec="1000"/>
//!            </ReactiveSequence>
//!          </BehaviorTree>
//!        </root>"#,
//! )?;
//!
//! tree.blackboard_mut().set("speed", 0.5)?;
//! assert_eq!(tree.tick(Duration::ZERO)?, Status::Running);
//! tree.blackboard_mut().set("speed", 2.5)?;
//! assert_eq!(tree.tick(Duration::from_millis(10))?, Status::Failure);
//! # Ok::<(), tickwood::Error>(())
//! ```
//!
//! - Write a [`Condition`], [`SyncAction`], [`Action`], [`AsyncAction`], [`Decorator`] or
//!   [`Control`], with its [`ports!`].
//! - Give it an ID in a [`Registry`], which loads a [`Tree`].
//! - Tick the tree with a time of your choice, let a [`Driver`] do it, or hand the registry to
//!   `ros::main` or `cli::main`.

// The core has parts that only one of the hosts uses.
#![cfg_attr(not(all(feature = "cli", feature = "ros")), allow(dead_code, unused_imports))]

mod bag;
#[cfg(feature = "cli")]
pub mod cli;
mod config;
mod driver;
mod engine;
mod load;
pub mod message;
mod mission;
#[cfg(feature = "ros")]
mod monitor;
pub mod nav2;
mod nodes;
mod plugin;
#[cfg(any(feature = "cli", feature = "ros"))]
mod plugin_hosts;
mod protocol;
pub mod robot;
#[cfg(feature = "ros")]
pub mod ros;
mod ros_nodes;
mod script;
#[cfg(feature = "cli")]
mod sim;
#[cfg(any(feature = "cli", feature = "ros"))]
mod view;
mod xml;

pub use driver::Driver;
pub use engine::{
    Action, AsyncAction, Behavior, Blackboard, Child, Children, Condition, Context, Control,
    Custom, Decorator, Dialect, Direction, Encoded, Error, FieldError, FieldPath, In, InOut, Key,
    LogObserver, Model, NodeInfo, NodeKind, Observer, Out, Port, PortError, PortField, PortValue,
    Ports, ReadOnly, Result, Setup, Stamp, Status, Step, SyncAction, TickError, Transition, Tree,
    Value, WakeHandle,
};
pub use load::{Diagnostic, LoadError, Loader, RegisterError, Registry, Severity};

#[cfg(doctest)]
#[allow(rustdoc::invalid_codeblock_attributes)] // The manual's own, such as `file=`.
#[doc = include_str!("../docs/rust.md")]
struct RustPage;

/// What most programs need, for `use tickwood::prelude::*`.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::{
        Action, AsyncAction, Blackboard, Child, Children, Condition, Context, Control, Decorator,
        Driver, In, InOut, Out, PortValue, Registry, Result, Status, SyncAction, Tree, Value,
        ports,
    };
}
