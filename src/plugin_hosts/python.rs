//! Starting the Python host, which needs nothing installed and writes no file.

use std::process::Command;

use super::paths::path_of;
use crate::engine::Result;
use crate::plugin::PluginSpec;

macro_rules! modules {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("python/tickwood/", $name, ".py")))),*]
    };
}

const MODULES: [(&str, &str); 9] = modules!(
    "__init__", "_actions", "_host", "_loading", "_nodes", "_ports", "_ros", "_types", "_wire"
);

/// A name with no `/` is looked for on the `PATH`.
pub(super) fn command(plugin: &PluginSpec) -> Result<Command> {
    let mut command = match plugin.host.as_deref().unwrap_or("python3") {
        path if path.contains('/') => Command::new(path_of(plugin, path)?),
        name => Command::new(name),
    };
    // No bytecode, which after an edit within a second would be taken for current.
    command.args(["-B", "-c", include_str!("python/bootstrap.py")]);
    Ok(command)
}

/// The package's source as one line of JSON, which the bootstrap reads first.
pub(super) fn package() -> Vec<u8> {
    format!("{}\n", serde_json::Value::from_iter(MODULES)).into()
}

/// A file's path, which has a `/`, or a module's name.
pub(super) fn module_of(plugin: &PluginSpec) -> Result<String> {
    if !plugin.name.ends_with(".py") && !plugin.name.contains('/') {
        return Ok(plugin.name.clone());
    }
    let path = path_of(plugin, &plugin.name)?;
    match path.metadata() {
        Ok(found) if found.is_file() => Ok(path.display().to_string()),
        Ok(_) => Err(format!("`{}` is no file", path.display()).into()),
        Err(cause) => Err(format!("cannot read `{}`: {cause}", path.display()).into()),
    }
}
