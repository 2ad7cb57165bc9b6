//! What a ROS parameter file gives an offline run.

use std::time::Duration;

use crate::config::{ParameterFile, ParameterSection, applies_to};
use crate::engine::{Value, did_you_mean, listed, nearest};
use crate::load::{Diagnostic, LoadError};
use crate::mission::tick_period;
use crate::nav2::NAVIGATOR_NAME;

const DEFAULT_NAME: &str = "/tickwood";

#[derive(Debug, Default)]
pub(super) struct OfflineParameters {
    /// By their dotted keys, without `blackboard.`.
    pub blackboard: Vec<(String, Value)>,
    pub tick_period: Option<Duration>,
    pub main_tree: Option<String>,
    pub dialect: Option<u8>,
    /// All of the navigator's section.
    pub navigator: Vec<(String, Value)>,
}

#[derive(Debug, thiserror::Error)]
enum UnclearNode {
    #[error("it is unclear which node is meant, of {0}")]
    Several(String),
    #[error("no section is for a node called `tickwood`; there are {0}")]
    None(String),
}

impl OfflineParameters {
    pub fn read(name: &str) -> Result<Self, LoadError> {
        let file = ParameterFile::read(name)?;
        let node = own_name(&file.sections)
            .map_err(|cause| Diagnostic::of_file("bad-parameters", name, cause))?;
        let (mut parameters, mut last_misspelt) = (OfflineParameters::default(), None);
        for parameter in file.parameters_for(node)? {
            let (key, value) = (&parameter.name, &parameter.value);
            let head = key.split('.').next().unwrap_or_default();
            if let Some(meant) =
                misspelt(head).filter(|_| last_misspelt.replace(head) != Some(head))
            {
                let (line, help) = (file.line_of(parameter), did_you_mean(Some(meant)));
                log::warn!("{name}:{line}: there is no parameter `{key}`{help}");
            }
            let wrong = || file.error(parameter, format!("`{key}` cannot be {}", value.describe()));
            parameters.take(key, value).ok_or_else(wrong)?;
        }
        Ok(parameters)
    }

    /// The section `bt_navigator` of a file that may have all of Nav2's, in any namespace.
    pub fn of_navigator(name: &str) -> Result<Self, LoadError> {
        let (file, usual) = (ParameterFile::read(name)?, format!("/{NAVIGATOR_NAME}"));
        let mut patterns = file.sections.iter().map(|section| &*section.pattern);
        let node = patterns.find(|pattern| pattern.ends_with(&usual) && !pattern.contains('*'));
        let mut parameters = OfflineParameters::default();
        for parameter in file.parameters_for(node.unwrap_or(&usual))? {
            let (key, value) = (&parameter.name, &parameter.value);
            let wrong = || file.error(parameter, format!("`{key}` cannot be {}", value.describe()));
            parameters.take(key, value).ok_or_else(wrong)?;
            parameters.navigator.push((key.clone(), value.clone()));
        }
        Ok(parameters)
    }

    fn take(&mut self, name: &str, value: &Value) -> Option<()> {
        match name {
            "tick_hz" => self.tick_period = Some(tick_period(value.as_f64()?)?),
            "main_tree" => {
                self.main_tree = Some(value.as_str()?.to_owned()).filter(|id| !id.is_empty())
            }
            "dialect" => {
                let version = value.as_i64().filter(|version| matches!(version, 0 | 3 | 4))?;
                self.dialect = Some(version as u8).filter(|version| *version != 0);
            }
            _ => self.blackboard.extend(
                name.strip_prefix("blackboard.").map(|key| (key.to_owned(), value.clone())),
            ),
        }
        Some(())
    }
}

/// The name that the node runs under: its default, unless the file is plainly for another.
fn own_name(sections: &[ParameterSection]) -> Result<&str, UnclearNode> {
    let names = || sections.iter().map(|section| &*section.pattern);
    let is_ours = |ParameterSection { pattern, parameters, .. }: &&ParameterSection| {
        let mut heads = parameters.iter().filter_map(|parameter| parameter.name.split('.').next());
        pattern.ends_with(DEFAULT_NAME)
            || sections.len() == 1
            || heads.any(|head| matches!(head, "blackboard" | "tree_file" | "main_tree"))
    };
    let ours = sections.iter().filter(is_ours).map(|section| &*section.pattern);
    let others: Vec<_> = ours.filter(|name| !applies_to(name, DEFAULT_NAME)).collect();
    match others.iter().min_by_key(|name| name.matches('*').count()) {
        _ if names().any(|name| name == DEFAULT_NAME) => Ok(DEFAULT_NAME),
        Some(node) if others.iter().all(|other| applies_to(other, node)) => Ok(node),
        Some(_) => Err(UnclearNode::Several(listed(others))),
        None if sections.is_empty() || names().any(|name| applies_to(name, DEFAULT_NAME)) => {
            Ok(DEFAULT_NAME)
        }
        None => Err(UnclearNode::None(listed(names()))),
    }
}

/// The parameter that `head` is nearly. Any other may be for another node, or of no use offline.
fn misspelt(head: &str) -> Option<&'static str> {
    const USED: [&str; 4] = ["blackboard", "tick_hz", "main_tree", "dialect"];
    if USED.contains(&head) { None } else { nearest(head, USED) }
}
