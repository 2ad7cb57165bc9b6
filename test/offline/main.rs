//! `tickwood test`, `simulate` and `replay`, through the program and with no ROS.

mod bags;
mod config;
mod config_fuzz;
mod debugger;
mod declared_scripts;
mod events;
mod expectations;
mod exploration;
mod files;
mod harness;
mod names;
mod polling;
mod publishing;
mod replay;
mod reports;
mod servers;
mod tree_folders;
mod tree_nodes;
