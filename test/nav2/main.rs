//! The library `nav2` and tf, through the `tickwood` program and with no ROS.

mod clients;
mod conditions;
mod controls;
mod decorators;
mod harness;
mod leaves;
mod library;
mod navigator;
mod releases;
mod tf;
