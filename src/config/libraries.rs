//! The `libraries:` key.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::declaration::NodeDeclaration;
use super::declared::register_all;
use super::port_types::PortTypes;
use super::yaml;
use crate::engine::{listed, nearest};
use crate::load::{Diagnostic, Registry, Report};
use crate::robot::Library;
use crate::xml::Source;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Declarations {
    nodes: BTreeMap<String, Spanned<NodeDeclaration>>,
}

/// A library that the config file names, with its declarations parsed.
pub(super) struct EnabledLibrary {
    pub library: Library,
    source: Arc<Source>,
    declarations: Declarations,
}

impl EnabledLibrary {
    /// The libraries of those names, each once.
    pub fn find_all(
        names: &[Spanned<String>],
        source: &Arc<Source>,
        registry: &Registry,
        report: &mut Report,
    ) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        for name in names {
            match registry.libraries().find(|library| library.name == name.value) {
                Some(_) if found.iter().any(|earlier| earlier.library.name == name.value) => {}
                Some(library) => {
                    found.extend(Self::parse(library).map_err(|error| report.add(*error)));
                }
                None => {
                    let offered = || registry.libraries().map(|library| library.name);
                    let message = format!("there is no library `{}`", name.value);
                    report.add(
                        yaml::error(source, "unknown-library", name, message)
                            .suggest(nearest(&name.value, offered()))
                            .note(format!("the libraries are {}", listed(offered()))),
                    );
                }
            }
        }
        found
    }

    fn parse(library: &Library) -> Result<Self, Box<Diagnostic>> {
        let name = format!("library {}", library.name);
        let source = Source::new(&name, library.declarations)
            .map_err(|cause| Diagnostic::of_file("bad-node", &name, cause))?;
        let source = Arc::new(source);
        Ok(EnabledLibrary { library: library.clone(), declarations: yaml::parse(&source)?, source })
    }

    pub fn declarations(&self) -> &BTreeMap<String, Spanned<NodeDeclaration>> {
        &self.declarations.nodes
    }

    /// Adds the library's nodes, but for the IDs that `registry` has.
    pub fn register(&self, port_types: &PortTypes, registry: &mut Registry, report: &mut Report) {
        let mut own = Registry::new();
        if let Err(cause) = (self.library.register)(&mut own) {
            return report.add(Diagnostic::of_file("bad-node", &self.source.name, cause));
        }
        register_all(
            self.declarations.nodes.iter(),
            &self.source,
            port_types,
            &mut own,
            report,
            |_, _| {},
        );
        registry.add_missing(own);
    }
}
