//! `tickwood test`, `simulate` and `replay`, through the program and with no ROS.

mod bags;
mod config;
mod events;
mod expectations;
mod files;
mod harness;
mod replay;
mod reports;
mod servers;
