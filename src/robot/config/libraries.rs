//! The `libraries:` key.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Declaration, PortTypes, declared, error};
use crate::engine::{Result, listed, nearest};
use crate::load::{Diagnostic, Registry, Report};
use crate::robot::Library;
use crate::robot::yaml::{self, Booleans};
use crate::xml::Source;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Declarations {
    nodes: BTreeMap<String, Spanned<Declaration>>,
}

/// The libraries of those names, each once.
pub(super) fn find(
    names: &[Spanned<String>],
    source: &Arc<Source>,
    registry: &Registry,
    report: &mut Report,
) -> Vec<Library> {
    let mut found: Vec<Library> = Vec::new();
    for name in names {
        match registry.libraries().find(|library| library.name == name.value) {
            Some(library) if found.iter().any(|earlier| earlier.name == library.name) => {}
            Some(library) => found.push(library.clone()),
            None => {
                let offered = || registry.libraries().map(|library| library.name);
                let message = format!("there is no library `{}`", name.value);
                report.add(
                    error(source, "unknown-library", name, message)
                        .suggest(nearest(&name.value, offered()))
                        .note(format!("the libraries are {}", listed(offered()))),
                );
            }
        }
    }
    found
}

/// Adds the library's nodes, but for the IDs that `registry` has.
pub(super) fn add_nodes(
    library: &Library,
    port_types: &PortTypes,
    registry: &mut Registry,
    report: &mut Report,
) {
    let (name, mut own) = (format!("library {}", library.name), Registry::new());
    let mut open = || -> Result<Source> {
        (library.register)(&mut own)?;
        Ok(Source::new(&name, library.declarations)?)
    };
    let source = match open() {
        Ok(source) => Arc::new(source),
        Err(cause) => return report.add(Diagnostic::of_file("bad-node", &name, cause)),
    };
    match yaml::parse(&source, Booleans::Strict) {
        Ok(Declarations { nodes }) => {
            for (id, declaration) in &nodes {
                declared::register(id, declaration, &source, port_types, &mut own, report);
            }
        }
        Err(error) => report.add(*error),
    }
    registry.add_missing(own);
}
