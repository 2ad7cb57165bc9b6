//! `tickwood model`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::Failure;
use crate::config::Config;
use crate::load::{Diagnostic, Documents, Files, LoadError, Registry, Report};
use crate::mission::ProjectFiles;
use crate::sim::Scenario;

/// Print the nodes for an editor: Groot2's TreeNodesModel, or an XML Schema
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood model --config mission.yaml > nodes.xml
  tickwood model --config mission.yaml --format xsd > tree.xsd")]
pub(super) struct ModelCommand {
    /// The config file, whose nodes are listed too
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// For Groot2, or for a text editor
    #[arg(long, value_enum, default_value_t)]
    format: ModelFormat,
    /// With `--format xsd`, a file whose TreeNodesModel describes more nodes
    #[arg(long, value_name = "FILE")]
    models: Vec<String>,
    /// A folder of packages with msg/, srv/ or action/ files. It wins over a sourced ROS
    #[arg(long, value_name = "DIR")]
    interfaces: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum ModelFormat {
    #[default]
    Groot2,
    Xsd,
}

impl ModelCommand {
    pub fn run(self, base: &Registry) -> Result<u8, Failure> {
        std::io::stdout().write_all(self.text(base)?.as_bytes())?;
        Ok(0)
    }

    fn text(self, base: &Registry) -> Result<String, LoadError> {
        if self.format != ModelFormat::Xsd && !self.models.is_empty() {
            let message = "`--models` goes with `--format xsd`; Groot2 opens such a file itself";
            return Err(Diagnostic::of_file("bad-value", "--models", message).into());
        }
        let mut settings = Scenario::default();
        settings.interfaces = self.interfaces;
        let (interfaces, mut files, mut report) =
            (settings.interfaces()?, Files::default(), Report::default());
        let config = (self.config.as_deref())
            .and_then(|name| Config::read(Some(name), None, base, &mut files, &mut report));
        let registry = ProjectFiles::registry_of(base, config.as_ref(), &interfaces, &mut report);
        let text = match self.format {
            ModelFormat::Groot2 => registry.models_xml(),
            ModelFormat::Xsd => {
                let mut documents = Documents::of_models(&self.models, &mut files, &mut report);
                let offered = config.map(|config| config.tree_files(&mut files, &mut report));
                documents.offer(&offered.unwrap_or_default(), &mut files, &mut report);
                registry.xml_schema(&documents)
            }
        };
        Ok(report.into_result(Some(text))?.0)
    }
}
