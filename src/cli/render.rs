//! `tickwood render`.

use std::io::Write;

use clap::{Args, ValueEnum};

use super::{Failure, console};
use crate::load::{Diagnostic, LoadError, Registry, read_document};
use crate::view;

/// Draw the trees of one file. It needs no node definitions and no other file
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood render mission.xml
  tickwood render mission.xml --format svg > mission.svg")]
pub(super) struct Render {
    /// The tree file
    tree: String,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: RenderFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum RenderFormat {
    #[default]
    Text,
    Svg,
    Json,
}

impl Render {
    pub fn run(self, registry: &Registry) -> Result<u8, Failure> {
        let document = read_document(&self.tree)?;
        match self.format {
            RenderFormat::Text | RenderFormat::Svg if document.trees().next().is_none() => {
                let message = "there is nothing to draw: the file has no `BehaviorTree`";
                Err(LoadError::from(Diagnostic::of_file("no-main-tree", &self.tree, message)))?
            }
            RenderFormat::Text => {
                console::text_output().write_all(view::text::document(&document).as_bytes())?
            }
            RenderFormat::Svg => {
                let registry = registry.with_offered_nodes();
                let kind = |id: &str| registry.model(id).map(|model| model.kind);
                let mut output = console::data_output();
                output.write_all(view::svg::document(&document, kind).as_bytes())?;
                output.flush()?;
            }
            RenderFormat::Json => {
                let mut output = console::data_output();
                console::write_json(&mut output, &view::json::trees(&document))?;
                output.flush()?;
            }
        }
        Ok(0)
    }
}
