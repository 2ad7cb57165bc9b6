//! `tickwood model`.

use std::io::Write;

use clap::Args;

use super::Failure;
use crate::load::{Registry, Report};
use crate::robot::{Mission, Sources};

/// Print the TreeNodesModel file for Groot2's editor
#[derive(Args)]
#[command(after_help = "\
Example:
  tickwood model --config mission.yaml > nodes.xml")]
pub(super) struct Model {
    /// The config file, whose nodes are listed too
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
}

impl Model {
    pub fn run(self, registry: &Registry) -> Result<u8, Failure> {
        let mut report = Report::default();
        let registry = Mission::registry(
            registry,
            &Sources { config_file: self.config, ..Sources::default() },
            &mut report,
        );
        let (registry, _) = report.into_result(registry)?;
        std::io::stdout().write_all(registry.models_xml().as_bytes())?;
        Ok(0)
    }
}
