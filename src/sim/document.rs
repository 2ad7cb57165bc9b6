//! A test file as plain data, for the commands that write one.

use std::collections::BTreeMap;
use std::path::{self, Path};

use serde::{Deserialize, Serialize, Serializer};
use serde_saphyr::{FlowMap, FlowSeq};

use crate::engine::Value;

/// The order in which a reader wants them. Others come before `events`.
const FIRST_KEYS: [&str; 8] =
    ["description", "tree", "config", "params", "interfaces", "bag", "limit_ms", "tick_ms"];
const LAST_KEYS: [&str; 3] = ["events", "departures", "expect"];

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Yaml {
    #[default]
    Blank,
    Map(BTreeMap<String, Yaml>),
    List(Vec<Yaml>),
    Leaf(Value),
}

static BLANK: Yaml = Yaml::Blank;

impl Yaml {
    pub fn leaf(value: impl Into<Value>) -> Yaml {
        Yaml::Leaf(value.into())
    }

    /// Blank values are left out.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Yaml)>) -> Yaml {
        let given = entries.into_iter().filter(|(_, value)| *value != Yaml::Blank);
        Yaml::Map(given.map(|(key, value)| (key.into(), value)).collect())
    }

    /// Blank if there are none.
    pub fn list(items: impl IntoIterator<Item = Yaml>) -> Yaml {
        let items = Vec::from_iter(items);
        if items.is_empty() { Yaml::Blank } else { Yaml::List(items) }
    }

    pub fn given(value: Option<impl Into<Value>>) -> Yaml {
        value.map(Yaml::leaf).unwrap_or_default()
    }

    /// `path` as a file in `folder` names it.
    pub fn path(path: &str, folder: &Path) -> Yaml {
        let resolve = |path: &Path| path.canonicalize().or_else(|_| path::absolute(path)).ok();
        let ends = resolve(path.as_ref()).zip(resolve(&Path::new(".").join(folder)));
        let relative = ends.and_then(|(path, folder)| pathdiff::diff_paths(path, folder));
        match relative.filter(|_| !path.starts_with("package://")) {
            Some(relative) if relative.as_os_str().is_empty() => Yaml::leaf("."),
            Some(relative) => Yaml::leaf(relative.display().to_string()),
            None => Yaml::leaf(path),
        }
    }

    pub fn get(&self, key: &str) -> &Yaml {
        if let Yaml::Map(entries) = self { entries.get(key).unwrap_or(&BLANK) } else { &BLANK }
    }

    pub fn items(&self) -> &[Yaml] {
        if let Yaml::List(items) = self { items } else { &[] }
    }

    /// A blank value removes the key.
    pub fn with(mut self, key: &str, value: Yaml) -> Yaml {
        match &mut self {
            Yaml::Map(entries) if value == Yaml::Blank => drop(entries.remove(key)),
            Yaml::Map(entries) => drop(entries.insert(key.into(), value)),
            _ => self = Yaml::map([(key, value)]),
        }
        self
    }

    pub fn to_yaml(&self) -> String {
        let text = serde_saphyr::to_string(&Layout(self, 0)).expect("any document is YAML");
        format!("{}\n", text.trim_end())
    }
}

/// A document at some depth. Each item of a list gets one line.
struct Layout<'a>(&'a Yaml, usize);

impl Serialize for Layout<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const IN_LINE: usize = 3;
        let place = |key: &str| match LAST_KEYS.iter().position(|last| *last == key) {
            Some(place) => FIRST_KEYS.len() + 1 + place,
            None => FIRST_KEYS.iter().position(|first| *first == key).unwrap_or(FIRST_KEYS.len()),
        };
        match *self {
            Layout(Yaml::Map(entries), depth @ ..IN_LINE) if !entries.is_empty() => {
                let mut entries = Vec::from_iter(entries);
                entries.sort_by_key(|(key, _)| if depth == 0 { place(key) } else { 0 });
                serializer.collect_map(entries.iter().map(|(key, it)| (key, Layout(it, depth + 1))))
            }
            Layout(Yaml::List(items), ..IN_LINE) if !items.is_empty() => {
                serializer.collect_seq(items.iter().map(|item| Layout(item, IN_LINE)))
            }
            Layout(list @ (Yaml::List(_) | Yaml::Leaf(Value::List(_))), _) => {
                FlowSeq(list).serialize(serializer)
            }
            Layout(map @ (Yaml::Map(_) | Yaml::Leaf(Value::Struct(_))), _) => {
                FlowMap(map).serialize(serializer)
            }
            Layout(scalar, _) => scalar.serialize(serializer),
        }
    }
}
