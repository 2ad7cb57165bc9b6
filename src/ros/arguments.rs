//! The command line. Parameters are read here, and the rest is left to rcl.

use std::collections::HashSet;
use std::ffi::CString;

use super::error::{Result, RosError};
use crate::config::{ParameterFile, applies_to, parse_parameter_value};
use crate::engine::Value;

/// A `-p` or a `--params-file`.
enum ParameterSource {
    One { node: Option<String>, name: String, value: Value },
    File { name: String, file: ParameterFile },
}

pub(super) struct Arguments {
    /// All but the parameters.
    pub for_rcl: Vec<CString>,
    sources: Vec<ParameterSource>,
}

impl Arguments {
    pub fn of_this_process() -> Result<Self> {
        let mut words = std::env::args_os().map(|word| {
            word.into_string().map_err(|word| bad(&word.to_string_lossy(), "it is not UTF-8"))
        });
        let (mut for_rcl, mut sources, mut is_for_ros) = (Vec::new(), Vec::new(), false);
        while let Some(word) = words.next().transpose()? {
            is_for_ros = word == "--ros-args" || is_for_ros && word != "--";
            let mut operand =
                || words.next().unwrap_or_else(|| Err(bad(&word, "nothing follows it")));
            match &*word {
                "-p" | "--param" if is_for_ros => sources.push(one_parameter(&word, &operand()?)?),
                "--params-file" if is_for_ros => {
                    let name = operand()?;
                    sources.push(ParameterSource::File { file: ParameterFile::read(&name)?, name });
                }
                _ => for_rcl.push(CString::new(&*word).map_err(|nul| bad(&word, nul))?),
            }
        }
        Ok(Arguments { for_rcl, sources })
    }

    /// Only a warning, since a program of the user's may have arguments of its own.
    pub fn warn_of_misplaced(&self) {
        let words = self.for_rcl.iter().skip(1).map(|word| word.to_string_lossy());
        for word in words.take_while(|word| word != "--ros-args") {
            if word.contains(":=") && !word.starts_with("__") || word == "--params-file" {
                log::warn!("`{word}` sets no parameter: it must follow `--ros-args`");
            }
        }
    }

    /// The rules that rename the topics and services of the node with this full name.
    pub fn remappings_for(&self, full_name: &str) -> Vec<String> {
        let words = Vec::from_iter(self.for_rcl.iter().map(|word| word.to_string_lossy()));
        let rules = words.windows(2).filter(|pair| matches!(&*pair[0], "-r" | "--remap"));
        let own = rules.filter_map(|pair| {
            let (from, to) = pair[1].split_once(":=")?;
            let from = match from.split_once(':').filter(|(_, rest)| !rest.starts_with("//")) {
                Some((node, from)) => {
                    (full_name.rsplit('/').next() == Some(node)).then_some(from)?
                }
                None => from,
            };
            (!from.starts_with("__")).then(|| format!("{from}:={to}"))
        });
        own.collect()
    }

    /// The parameters given to the node with this full name. Of two with one name, the later holds.
    pub fn parameters_for(&self, full_name: &str) -> Result<Vec<(String, Value)>> {
        let mut given = Vec::new();
        for source in &self.sources {
            match source {
                ParameterSource::One { node: Some(node), .. } if !applies_to(node, full_name) => {}
                ParameterSource::One { name, value, .. } => given.push((name, value)),
                ParameterSource::File { name, file } => {
                    let own = file.parameters_for(full_name)?;
                    if own.is_empty() {
                        log::warn!("{name} has no parameters for `{full_name}`");
                    }
                    given.extend(own.iter().map(|parameter| (&parameter.name, &parameter.value)));
                }
            }
        }
        let mut seen = HashSet::new();
        let last = given.into_iter().rev().filter(|(name, _)| seen.insert(*name));
        let mut last = Vec::from_iter(last.map(|(name, value)| (name.clone(), value.clone())));
        last.reverse();
        Ok(last)
    }
}

/// `rule` is `name:=value`, or `node:name:=value`.
fn one_parameter(flag: &str, rule: &str) -> Result<ParameterSource> {
    let argument = format!("{flag} {rule}");
    let (name, value) =
        rule.split_once(":=").ok_or_else(|| bad(&argument, "expected `name:=value`"))?;
    let (node, name) =
        name.split_once(':').map_or((None, name), |(node, name)| (Some(node.into()), name));
    let is_name_part = |character: char| character.is_alphanumeric() || "_./".contains(character);
    if name.is_empty() || !name.chars().all(is_name_part) {
        return Err(bad(&argument, "a parameter's name has letters, digits, `_` and `.`"));
    }
    let value = parse_parameter_value(value).map_err(|cause| bad(&argument, cause))?;
    Ok(ParameterSource::One { node, name: name.into(), value })
}

fn bad(argument: &str, cause: impl Into<crate::Error>) -> RosError {
    RosError::Argument { argument: argument.into(), cause: cause.into() }
}
