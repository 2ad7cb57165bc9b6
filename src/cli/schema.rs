//! `tickwood schema`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::{Failure, console};
use crate::config::Config;
use crate::sim::Scenario;

/// Print the JSON Schema of a config file or a test file, for editors
#[derive(Args)]
#[command(after_help = "\
Example:
  tickwood schema config > config.schema.json")]
pub(super) struct SchemaCommand {
    /// The kind of file. A scenario has the keys of a test
    #[arg(value_enum)]
    kind: YamlKind,
}

#[derive(Clone, Copy, ValueEnum)]
enum YamlKind {
    Config,
    Test,
}

impl SchemaCommand {
    pub fn run(self) -> Result<u8, Failure> {
        let schema = match self.kind {
            YamlKind::Config => Config::schema(),
            YamlKind::Test => Scenario::schema(),
        };
        let mut output = console::data_output();
        serde_json::to_writer_pretty(&mut output, &schema).map_err(std::io::Error::from)?;
        writeln!(output)?;
        output.flush()?;
        Ok(0)
    }
}
