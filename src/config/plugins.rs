//! The `plugins:` key.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::yaml;
use crate::engine::Result;
use crate::load::{Diagnostic, Files, Registry, Report};
use crate::plugin::{Language, ModuleError, PluginSpec, Plugins};
use crate::xml::Source;

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct PluginSection {
    /// A Python file or module.
    #[serde(deserialize_with = "yaml::given")]
    python: Option<String>,
    /// The Python that runs it.
    #[serde(deserialize_with = "yaml::given")]
    interpreter: Option<String>,
    /// A BehaviorTree.CPP plugin: a path, or a name on the library path.
    #[serde(deserialize_with = "yaml::given")]
    cpp: Option<String>,
    /// A folder that `tickwood plugin-host` has built.
    #[serde(deserialize_with = "yaml::given")]
    host: Option<String>,
    /// How long one call may take. 0 is no limit.
    timeout_ms: u64,
}

impl PluginSection {
    fn spec(&self, origin: &str) -> Result<PluginSpec> {
        let (language, name, host) = match self {
            PluginSection { python: Some(name), cpp: None, host: None, interpreter, .. } => {
                (Language::Python, name, interpreter)
            }
            PluginSection { cpp: Some(name), python: None, interpreter: None, host, .. } => {
                (Language::Cpp, name, host)
            }
            _ => Err(
                "a plugin has either `python` and perhaps `interpreter`, or `cpp` and perhaps `host`",
            )?,
        };
        if name.trim().is_empty() {
            return Err("a plugin's name cannot be blank".into());
        }
        Ok(PluginSpec {
            language,
            name: name.trim().into(),
            host: host.as_deref().map(|host| host.trim().into()),
            timeout: (self.timeout_ms > 0).then(|| Duration::from_millis(self.timeout_ms)),
            origin: origin.into(),
        })
    }
}

/// `None` if one does not load, without which the trees would show only false errors.
pub(super) fn load_plugins(
    sections: &[Spanned<PluginSection>],
    cpp_names: &[String],
    source: &Arc<Source>,
    base: &Registry,
    files: &mut Files,
    report: &mut Report,
) -> Option<Plugins> {
    let mut plugins = Plugins::default();
    for section in sections {
        let refuse = |cause| yaml::error(source, "bad-plugin", section, cause);
        let spec = section.value.spec(&source.name);
        let spec = spec.map_err(|cause| report.add(refuse(cause.to_string()))).ok()?;
        let name = spec.name.clone();
        if let Err(cause) = plugins.load(spec, base, files) {
            let in_module = cause.downcast_ref().and_then(|error| at_line(error, files));
            report
                .add(in_module.unwrap_or_else(|| refuse(format!("cannot load `{name}`: {cause}"))));
            return None;
        }
    }
    for name in cpp_names {
        let section = PluginSection { cpp: Some(name.clone()), ..PluginSection::default() };
        let loaded = section.spec(&source.name).and_then(|spec| plugins.load(spec, base, files));
        let refuse =
            |cause| Diagnostic::of_file("bad-plugin", name, format!("cannot load it: {cause}"));
        loaded.map_err(|cause| report.add(refuse(cause))).ok()?;
    }
    Some(plugins)
}

fn at_line(
    ModuleError { file, line, message }: &ModuleError,
    files: &mut Files,
) -> Option<Diagnostic> {
    let source = files.read(file).ok()?;
    let mut lines = source.text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line.checked_sub(1)?).map(str::len).sum();
    let text = lines.next()?.trim_end();
    let span = start + text.len() - text.trim_start().len()..start + text.len();
    Some(Diagnostic::error("bad-plugin", &source, span, message))
}
