//! `tickwood plugin-host`.

use std::path::PathBuf;

use clap::Args;

use super::Failure;
use crate::engine::Dialect;
use crate::load::{Diagnostic, LoadError};
use crate::plugin_hosts::build_cpp_host;

/// Build the program that runs C++ plugins, for a robot with no compiler
#[derive(Args)]
#[command(after_help = "\
It is built against the BehaviorTree.CPP and the ROS that are sourced. A plugin's `host: DIR` names it.

Example:
  tickwood plugin-host install/host")]
pub(super) struct PluginHost {
    /// The folder to put it in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The version of BehaviorTree.CPP, where both are installed
    #[arg(long, value_name = "3|4", value_parser = clap::value_parser!(u8).range(3..=4))]
    dialect: Option<u8>,
}

impl PluginHost {
    pub fn run(self) -> Result<u8, Failure> {
        let version =
            self.dialect.map(|version| if version == 3 { Dialect::V3 } else { Dialect::V4 });
        build_cpp_host(&self.folder, version).map_err(|cause| {
            LoadError::from(Diagnostic::of_file(
                "bad-plugin",
                &self.folder.display().to_string(),
                cause,
            ))
        })?;
        Ok(0)
    }
}
