//! Finding a C++ plugin's library, and the host that matches it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use super::cpp_build::{PROGRAM, cached_cpp_host};
use super::paths::{folder_of, path_of};
use crate::engine::{Dialect, Result};
use crate::plugin::PluginSpec;

/// A name with no `/` is looked for beside the config file, and then on the library path. As in
/// Nav2's parameters, `my_nodes` stands for `libmy_nodes.so` too.
pub(super) fn library_of(plugin: &PluginSpec) -> Result<PathBuf> {
    let name = &plugin.name;
    if name.contains('/') {
        let path = path_of(plugin, name)?;
        let missing = || format!("there is no file `{}`: build the plugin first", path.display());
        return Ok(path.is_file().then(|| path.clone()).ok_or_else(missing)?);
    }
    let on_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let on_path = env::split_paths(&on_path).filter(|folder| !folder.as_os_str().is_empty());
    let system = ["/usr/local/lib", "/usr/lib"].map(PathBuf::from);
    let folders = [folder_of(plugin)?].into_iter().chain(on_path).chain(system);
    let mut files =
        folders.flat_map(|folder| [folder.join(name), folder.join(format!("lib{name}.so"))]);
    Ok(files.find(|file| file.is_file()).ok_or(
        "it is neither beside the config file nor on `LD_LIBRARY_PATH`: build its package, and source the workspace",
    )?)
}

/// The host's program, which this builds on first use.
pub(super) fn host_of(plugin: &PluginSpec) -> Result<PathBuf> {
    let library = library_of(plugin)?;
    let Some(folder) = &plugin.host else {
        return cached_cpp_host(version_of(&fs::read(library)?));
    };
    let program = path_of(plugin, folder)?.join(PROGRAM);
    if !program.is_file() {
        let missing = program.display();
        return Err(format!(
            "there is no `{missing}`: build it with `tickwood plugin-host {folder}`"
        )
        .into());
    }
    Ok(program)
}

pub(super) fn command(plugin: &PluginSpec) -> Result<Command> {
    Ok(Command::new(host_of(plugin)?))
}

/// The BehaviorTree.CPP that a library names as one that it needs. Humble installs both.
fn version_of(library: &[u8]) -> Option<Dialect> {
    let names = |needed: &str| memchr::memmem::find(library, needed.as_bytes()).is_some();
    let versions =
        [("libbehaviortree_cpp_v3.so", Dialect::V3), ("libbehaviortree_cpp.so", Dialect::V4)];
    versions.into_iter().find_map(|(needed, version)| names(needed).then_some(version))
}
