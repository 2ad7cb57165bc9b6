//! A ROS parameter file, read without ROS.

use std::collections::BTreeMap;
use std::fmt;
use std::mem::discriminant;
use std::time::Duration;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use crate::engine::{Value, did_you_mean, listed, nearest};
use crate::load::{Diagnostic, LoadError};
use crate::robot::yaml::{self, Booleans};
use crate::robot::{applies_to, tick_period};

/// What the file gives the node.
#[derive(Debug, Default)]
pub(crate) struct ParameterFile {
    /// By their dotted keys, without `blackboard.`.
    pub blackboard: Vec<(String, Value)>,
    pub tick_period: Option<Duration>,
    pub main_tree: Option<String>,
    pub dialect: Option<u8>,
}

const PARAMETERS: &str = "ros__parameters";

const LONGEST_NAME: usize = 1024;

impl ParameterFile {
    pub fn read(file: &str) -> Result<ParameterFile, LoadError> {
        let (Sections(sections), source) = yaml::read(file, Booleans::Ros)?;
        let node = own_name(&sections)
            .map_err(|cause| Diagnostic::of_file("bad-parameters", file, cause))?;
        let own = sections.iter().filter(|(pattern, _)| applies_to(pattern, node));
        let mut parameters = ParameterFile::default();
        for (key, written) in own.flat_map(|(_, section)| &section.0) {
            if let Some(meant) = misspelt(key) {
                let (line, help) = (written.referenced.line(), did_you_mean(Some(meant)));
                log::warn!("{file}:{line}: there is no parameter `{key}`{help}");
            }
            parameters.take_all(key, &written.value).map_err(|cause| {
                let place = yaml::span(written.referenced, &source);
                Diagnostic::error("bad-parameters", &source, place, cause)
            })?;
        }
        Ok(parameters)
    }

    fn take_all(&mut self, name: &str, value: &Value) -> Result<(), String> {
        check_length(name)?;
        match value {
            Value::Struct(fields) => fields
                .iter()
                .try_for_each(|(key, inner)| self.take_all(&format!("{name}.{key}"), inner)),
            Value::List(items) if !are_alike(items) => Err(format!(
                "`{name}` cannot be this list: ROS wants items that are all of one type"
            )),
            _ => self
                .take(name, value)
                .ok_or_else(|| format!("`{name}` cannot be {}", value.describe())),
        }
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
fn own_name(sections: &[(String, Section)]) -> Result<&str, String> {
    const DEFAULT: &str = "/tickwood";
    let names = || sections.iter().map(|(name, _)| &**name);
    if names().any(str::is_empty) {
        return Err(format!("`{PARAMETERS}` must stand under the name of a node, or `/**`"));
    }
    let is_ours = |(name, Section(parameters)): &&(String, Section)| {
        let mut heads = parameters.iter().filter_map(|(key, _)| key.split('.').next());
        name.ends_with(DEFAULT)
            || sections.len() == 1
            || heads.any(|head| matches!(head, "blackboard" | "tree_file" | "main_tree"))
    };
    let ours = sections.iter().filter(is_ours).map(|(name, _)| &**name);
    let others: Vec<_> = ours.filter(|name| !applies_to(name, DEFAULT)).collect();
    match others.iter().min_by_key(|name| name.matches('*').count()) {
        _ if names().any(|name| name == DEFAULT) => Ok(DEFAULT),
        Some(node) if others.iter().all(|other| applies_to(other, node)) => Ok(node),
        Some(_) => Err(format!("it is unclear which node is meant, of {}", listed(others))),
        None if sections.is_empty() || names().any(|name| applies_to(name, DEFAULT)) => Ok(DEFAULT),
        None => Err(format!(
            "no section is for a node called `tickwood`; there are {}",
            listed(names())
        )),
    }
}

/// The parameter that `key` is nearly. Any other name may be for another node, or of no use offline.
fn misspelt(key: &str) -> Option<&'static str> {
    const USED: [&str; 4] = ["blackboard", "tick_hz", "main_tree", "dialect"];
    let head = key.split('.').next()?;
    if USED.contains(&head) { None } else { nearest(head, USED) }
}

fn are_alike(items: &[Value]) -> bool {
    items.windows(2).all(|pair| discriminant(&pair[0]) == discriminant(&pair[1]))
}

/// A name is repeated for all that is below it.
fn check_length(name: &str) -> Result<(), String> {
    match name.len() {
        ..=LONGEST_NAME => Ok(()),
        _ => Err(format!("a name is longer than the limit of {LONGEST_NAME} bytes")),
    }
}

/// Each node's name with its parameters. As in ROS, what comes later in the file wins.
#[derive(Default)]
struct Sections(Vec<(String, Section)>);

#[derive(Default)]
struct Section(Vec<(String, Spanned<Value>)>);

impl<'de> Deserialize<'de> for Sections {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Sections::default())
    }
}

impl<'de> Visitor<'de> for Sections {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{PARAMETERS}` under the name of a node")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == PARAMETERS {
                self.0.push((String::new(), map.next_value::<Option<_>>()?.unwrap_or_default()));
                continue;
            }
            let (Sections(inner), level) = (map.next_value()?, key.trim_start_matches('/'));
            for (name, section) in inner {
                let name = format!("/{level}{name}");
                check_length(&name).map_err(de::Error::custom)?;
                self.0.push((name, section));
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Section {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let by_name = BTreeMap::<String, Spanned<Value>>::deserialize(deserializer)?;
        let mut parameters = Vec::from_iter(by_name);
        parameters.sort_by_key(|(_, value)| value.referenced.span().offset());
        Ok(Section(parameters))
    }
}
