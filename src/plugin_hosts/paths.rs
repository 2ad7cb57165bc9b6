//! Where the names in a plugin's entry point.

use std::io;
use std::path::{Path, PathBuf};

use crate::load::locate;
use crate::plugin::PluginSpec;

/// The config file's folder.
pub(super) fn folder_of(plugin: &PluginSpec) -> io::Result<PathBuf> {
    let config = locate(&plugin.origin)?;
    let folder = config.parent().filter(|folder| !folder.as_os_str().is_empty());
    Ok(folder.unwrap_or(Path::new(".")).into())
}

/// `name` is a path from that folder, or `package://package/path`.
pub(super) fn path_of(plugin: &PluginSpec, name: &str) -> io::Result<PathBuf> {
    Ok(folder_of(plugin)?.join(locate(name)?))
}
