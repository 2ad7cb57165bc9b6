//! `tickwood model`.

use std::io::Write;

use clap::Args;

use super::Failure;
use crate::load::Registry;
use crate::mission::ProjectFiles;

/// Print the TreeNodesModel file for Groot2's editor
#[derive(Args)]
#[command(after_help = "\
Example:
  tickwood model --config mission.yaml > nodes.xml")]
pub(super) struct ModelCommand {
    /// The config file, whose nodes are listed too
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
}

impl ModelCommand {
    pub fn run(self, registry: &Registry) -> Result<u8, Failure> {
        let registry = ProjectFiles::registry_of(registry, self.config.as_deref())?;
        std::io::stdout().write_all(registry.models_xml().as_bytes())?;
        Ok(0)
    }
}
