//! Where the text of tree and config files comes from.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Diagnostic, Report};
use crate::xml::{Source, SourceError};

/// Reads each file once, and remembers it: what was read is all that a load depends on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Files {
    pub sources: BTreeMap<String, Arc<Source>>,
    /// Whether these are all that there are, as in a replay.
    #[serde(skip)]
    pub is_closed: bool,
}

impl Files {
    /// `name` is a path or `package://package/path`.
    pub fn read(&mut self, name: &str) -> Result<Arc<Source>, SourceError> {
        if let Some(source) = self.sources.get(name) {
            return Ok(source.clone());
        }
        if self.is_closed {
            return Err(io::Error::other("the recorded run could not read it either").into());
        }
        let source = Arc::new(Source::read(name, &locate(name)?)?);
        self.sources.insert(name.into(), source.clone());
        Ok(source)
    }
}

/// What is loaded.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Text(&'a str),
    File(&'a str),
}

impl Subject<'_> {
    pub(crate) fn source(self, files: &mut Files, report: &mut Report) -> Option<Arc<Source>> {
        let (name, read) = match self {
            Subject::Text(xml) => ("<text>", Source::new("<text>", xml).map(Arc::new)),
            Subject::File(name) => (name, files.read(name)),
        };
        read.map_err(|cause| report.add(Diagnostic::unreadable(name, cause))).ok()
    }
}

/// A package's files are in its share folder, which the ament index gives.
pub(crate) fn locate(name: &str) -> io::Result<PathBuf> {
    let Some(rest) = name.strip_prefix("package://") else { return Ok(name.into()) };
    let (package, path) = rest.split_once('/').unwrap_or((rest, ""));
    let prefixes = std::env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
    let is_installed =
        |share: &PathBuf| share.join("ament_index/resource_index/packages").join(package).is_file();
    let share =
        std::env::split_paths(&prefixes).map(|prefix| prefix.join("share")).find(is_installed);
    let missing =
        || io::Error::other(format!("no sourced ROS workspace has the package `{package}`"));
    Ok(share.ok_or_else(missing)?.join(package).join(path))
}
