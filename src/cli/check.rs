//! `tickwood check`.

use std::io::Write;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::options::LoadOptions;
use super::{BAD_INPUT, Failure, console};
use crate::load::{Diagnostic, LoadError, Registry, Report, Severity, TreeFiles};
use crate::mission::{Project, Sources};
use crate::sim::Scenario;

/// Report every error and warning, without running anything
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood check mission.xml --config mission.yaml
  tickwood check trees/ --models nodes.xml --format json")]
pub(super) struct Check {
    /// Tree files, Groot2 projects, or folders to search for both
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// A file whose TreeNodesModel describes more nodes
    #[arg(long, value_name = "FILE")]
    models: Vec<String>,
    /// Only warn of a node that nothing describes
    #[arg(long)]
    allow_unknown: bool,
    /// For people, or for programs
    #[arg(long, value_enum, default_value_t)]
    format: CheckFormat,
    #[command(flatten)]
    load: LoadOptions,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum CheckFormat {
    #[default]
    Text,
    Json,
}

#[derive(Serialize)]
struct Findings<'a> {
    version: u32,
    errors: usize,
    warnings: usize,
    diagnostics: &'a [Diagnostic],
}

impl Check {
    pub fn run(self, registry: &Registry) -> Result<u8, Failure> {
        let files = TreeFiles::find(&self.files);
        let diagnostics = self.diagnose(&files, registry).unwrap_or_else(|error| error.0);
        let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
        let warnings = diagnostics.len() - errors;
        if self.format == CheckFormat::Json {
            let mut output = console::data_output();
            console::write_json(
                &mut output,
                &Findings { version: 1, errors, warnings, diagnostics: &diagnostics },
            )?;
            output.flush()?;
        } else {
            console::show_diagnostics(&diagnostics);
            let counted =
                |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
            let (files, errors, warnings) = (
                counted(files.count, "file"),
                counted(errors, "error"),
                counted(warnings, "warning"),
            );
            writeln!(console::text_output(), "checked {files}: {errors}, {warnings}")?;
        }
        Ok(if errors == 0 { 0 } else { BAD_INPUT })
    }

    fn diagnose(
        &self,
        files: &TreeFiles,
        registry: &Registry,
    ) -> Result<Vec<Diagnostic>, LoadError> {
        let settings = self.load.applied_to(Scenario::default());
        let ((sources, _), interfaces) = (settings.sources()?, settings.interfaces()?);
        let mut report = Report::default();
        files.errors.iter().for_each(|error| report.add(error.clone()));
        for file in &files.to_load {
            let sources = Sources {
                tree_file: file.clone(),
                model_files: self.models.clone(),
                ..sources.clone()
            };
            Project::check(registry, &sources, interfaces.clone(), self.allow_unknown, &mut report);
        }
        Ok(report.finish())
    }
}
