//! A ROS parameter file, read without ROS.

use std::time::Duration;

use crate::engine::{Value, listed};
use crate::load::{Diagnostic, LoadError};
use crate::robot::yaml::{self, Booleans};

/// What the file gives a node called `tickwood`. There is no namespace offline, so a section for
/// that name in any namespace applies.
#[derive(Debug, Default)]
pub(crate) struct ParameterFile {
    /// By their dotted keys, without `blackboard.`.
    pub blackboard: Vec<(String, Value)>,
    pub tick_period: Option<Duration>,
    pub main_tree: Option<String>,
    pub dialect: Option<u8>,
}

const PARAMETERS: &str = "ros__parameters";

impl ParameterFile {
    pub fn read(file: &str) -> Result<ParameterFile, LoadError> {
        let error =
            |message: String| LoadError::from(Diagnostic::of_file("bad-parameters", file, message));
        let (root, _) = yaml::read::<Option<Value>>(file, Booleans::Ros)?;
        let mut sections = Vec::new();
        find_sections(
            String::new(),
            root.as_ref().unwrap_or(&Value::empty_struct()),
            &mut sections,
        )
        .map_err(|node| error(format!("expected `{PARAMETERS}` under `{node}`")))?;
        // The more exactly a section names the node, the later it applies.
        let mut own: Vec<_> = sections
            .iter()
            .filter(|(node, _)| node.ends_with("/tickwood") || node.ends_with('*'))
            .collect();
        own.sort_by_key(|(node, _)| !node.ends_with('*'));
        if own.is_empty() && sections.len() == 1 {
            own.push(&sections[0]); // The node was started under another name.
        } else if own.is_empty() && !sections.is_empty() {
            let nodes = listed(sections.iter().map(|(node, _)| &**node));
            return Err(error(format!(
                "no section is for a node called `tickwood`; there are {nodes}"
            )));
        }
        let mut parameters = ParameterFile::default();
        for (name, value) in
            own.into_iter().flat_map(|(_, section)| flatten(String::new(), section))
        {
            parameters
                .take(&name, &value)
                .ok_or_else(|| error(format!("`{name}` cannot be {}", value.describe())))?;
        }
        Ok(parameters)
    }

    fn take(&mut self, name: &str, value: &Value) -> Option<()> {
        match name {
            "tick_hz" => {
                let period = Duration::try_from_secs_f64(value.as_f64()?.recip()).ok();
                self.tick_period = Some(period.filter(|period| !period.is_zero())?);
            }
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

/// Gathers each node's name with its parameters, or gives the name under which there are none.
fn find_sections(
    name: String,
    value: &Value,
    sections: &mut Vec<(String, Value)>,
) -> Result<(), String> {
    let Value::Struct(fields) = value else { return Err(name) };
    for (key, inner) in fields.iter() {
        if key == PARAMETERS {
            sections.push((name.clone(), inner.clone()));
        } else {
            find_sections(format!("{name}/{}", key.trim_start_matches('/')), inner, sections)?;
        }
    }
    Ok(())
}

fn flatten(name: String, value: &Value) -> Vec<(String, Value)> {
    let Value::Struct(fields) = value else { return vec![(name, value.clone())] };
    let dot = if name.is_empty() { "" } else { "." };
    fields.iter().flat_map(|(key, inner)| flatten(format!("{name}{dot}{key}"), inner)).collect()
}
