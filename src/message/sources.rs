//! Finding the text that defines a type.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{DefinitionError, LookupError};
use super::name::{InterfaceKind, TypeName};
use super::parse::is_separator;
use crate::engine::nearest;

const LARGEST_DEFINITION: usize = 1 << 20;

/// The types that ROS's own protocols are made of. Bags leave them out, and they do not change.
const PROTOCOL_TYPES: [(&str, &str); 8] = [
    ("builtin_interfaces/msg/Time", "int32 sec\nuint32 nanosec"),
    ("builtin_interfaces/msg/Duration", "int32 sec\nuint32 nanosec"),
    ("unique_identifier_msgs/msg/UUID", "uint8[16] uuid"),
    (
        "service_msgs/msg/ServiceEventInfo",
        "uint8 REQUEST_SENT=0\nuint8 REQUEST_RECEIVED=1\nuint8 RESPONSE_SENT=2\n\
         uint8 RESPONSE_RECEIVED=3\nuint8 event_type\nbuiltin_interfaces/Time stamp\n\
         char[16] client_gid\nint64 sequence_number",
    ),
    (
        "action_msgs/msg/GoalInfo",
        "unique_identifier_msgs/UUID goal_id\nbuiltin_interfaces/Time stamp",
    ),
    (
        "action_msgs/msg/GoalStatus",
        "int8 STATUS_UNKNOWN=0\nint8 STATUS_ACCEPTED=1\nint8 STATUS_EXECUTING=2\n\
         int8 STATUS_CANCELING=3\nint8 STATUS_SUCCEEDED=4\nint8 STATUS_CANCELED=5\n\
         int8 STATUS_ABORTED=6\nGoalInfo goal_info\nint8 status",
    ),
    ("action_msgs/msg/GoalStatusArray", "GoalStatus[] status_list"),
    (
        "action_msgs/srv/CancelGoal",
        "GoalInfo goal_info\n---\nint8 ERROR_NONE=0\nint8 ERROR_REJECTED=1\n\
         int8 ERROR_UNKNOWN_GOAL_ID=2\nint8 ERROR_GOAL_TERMINATED=3\nint8 return_code\n\
         GoalInfo[] goals_canceling",
    ),
];

/// The text of one `.msg`, `.srv` or `.action` file.
#[derive(Clone, Debug)]
pub(super) struct InterfaceFile {
    pub name: TypeName,
    /// For error messages.
    pub origin: String,
    pub text: Arc<str>,
}

/// The places to look in, in the order of the fields.
#[derive(Debug, Default)]
pub(super) struct SearchPath {
    pub folders: Vec<PathBuf>,
    /// `None` for a type that is embedded only as IDL.
    pub embedded: BTreeMap<TypeName, Option<Arc<str>>>,
    pub shares: Vec<PathBuf>,
}

impl SearchPath {
    /// Takes the concatenated text of a type and its dependencies. The first text for a type stays.
    pub fn embed(&mut self, type_name: &str, text: &str) {
        let text = with_plain_line_ends(text.trim_start_matches('\u{feff}'));
        let lines: Vec<&str> = text.lines().collect();
        let is_rule =
            |line: &&str| line.trim().len() >= 3 && line.trim().bytes().all(|b| b == b'=');
        let sections = lines.split(is_rule).enumerate().filter_map(|(position, lines)| {
            let first = lines.iter().position(|line| !line.trim().is_empty());
            match first.and_then(|first| Some((heading(lines[first])?, first))) {
                Some(((name, is_idl), first)) => Some((name, is_idl, &lines[first + 1..])),
                // The first section needs no heading. If it is empty, its type may come later.
                None if position == 0 => {
                    Some((TypeName::parse(type_name, InterfaceKind::Message)?, false, lines))
                }
                None => None,
            }
        });
        let mut found = BTreeMap::new();
        for (name, is_idl, lines) in sections {
            // A bag files a service's text under the name of its event, and an action's likewise.
            let is_whole_file = is_idl || lines.iter().any(|line| is_separator(line));
            let name = if is_whole_file { name.split_suffix().0 } else { name };
            found.insert(name, (!is_idl).then(|| lines.join("\n").into()));
        }
        if let Some(name) = TypeName::parse(type_name, InterfaceKind::Message)
            && let (file, suffix) = name.split_suffix()
            && !suffix.is_empty()
            && found.contains_key(&file)
        {
            found.remove(&name);
        }
        for (name, text) in found {
            let kept = self.embedded.entry(name).or_default();
            *kept = kept.take().or(text);
        }
    }

    /// The text that defines `name`: its own, or that of the service or action it belongs to.
    pub fn find(&self, name: &TypeName) -> Result<InterfaceFile, LookupError> {
        let (file, _) = name.split_suffix();
        let embedded = |name: &TypeName| {
            let text = self.embedded.get(name)?.clone()?;
            Some(InterfaceFile { name: name.clone(), origin: format!("embedded {name}"), text })
        };
        let built_in = || {
            let full_name = file.to_string();
            let (_, text) = PROTOCOL_TYPES.into_iter().find(|(name, _)| *name == full_name)?;
            Some(InterfaceFile { name: file.clone(), origin: full_name, text: text.into() })
        };
        let read_from = |roots| Some(read(&file, &find_file(roots, &file, file.kind.word())?));
        let definition = read_from(&self.folders)
            .or_else(|| embedded(&file).or_else(|| embedded(name)).map(Ok))
            .or_else(|| read_from(&self.shares))
            .or_else(|| built_in().map(Ok))
            .unwrap_or_else(|| Err(self.why_missing(&file)))?;
        if definition.text.len() > LARGEST_DEFINITION {
            let cause = Box::new(DefinitionError::TooLong { limit: LARGEST_DEFINITION });
            return Err(LookupError::Invalid { origin: definition.origin, line: 1, cause });
        }
        Ok(definition)
    }

    fn why_missing(&self, file: &TypeName) -> LookupError {
        let (name, package) = (file.to_string(), file.package.clone());
        let roots = [self.folders.as_slice(), &self.shares].concat();
        let idl_file = find_file(&roots, file, "idl").map(|path| path.display().to_string());
        let embedded_idl = || self.embedded.contains_key(file).then(|| "embedded".into());
        if let Some(origin) = idl_file.or_else(embedded_idl) {
            return LookupError::OnlyIdl { name, origin, extension: file.kind.word() };
        }

        let mut types: Vec<TypeName> = self.embedded.keys().cloned().collect();
        types.retain(|known| known.package == package);
        let folders: Vec<PathBuf> = package_folders(&roots, &package).collect();
        for (folder, kind) in folders.iter().flat_map(|f| InterfaceKind::ALL.map(|kind| (f, kind)))
        {
            let extension = format!(".{}", kind.word());
            types.extend(entries(&folder.join(kind.word())).filter_map(|entry| {
                let name = entry.strip_suffix(&extension)?.into();
                Some(TypeName { package: package.clone(), kind, name })
            }));
        }
        types.sort_by_key(|known| known.kind != file.kind);
        let similar = nearest(&file.name, types.iter().map(|known| known.name.as_str()));
        let named = |name: &str| types.iter().find(|known| known.name == name);
        let similar_type = named(&file.name).or_else(|| named(similar?)).map(TypeName::to_string);
        if folders.iter().any(|folder| folder.is_dir()) {
            return LookupError::NoType { name, package, nearest: similar_type };
        }

        let embedded_packages = self.embedded.keys().map(|known| known.package.clone());
        let packages: Vec<String> =
            roots.iter().flat_map(|root| entries(root)).chain(embedded_packages).collect();
        let nearest = similar_type.or_else(|| {
            let package = nearest(&package, packages.iter().map(String::as_str))?.into();
            let other = TypeName { package, ..file.clone() };
            let exists = self.embedded.contains_key(&other)
                || find_file(&roots, &other, other.kind.word()).is_some();
            exists.then(|| other.to_string())
        });
        if self.shares.is_empty() {
            LookupError::NoRos { name, package, extension: file.kind.word(), nearest }
        } else {
            LookupError::NoPackage { name, package, nearest }
        }
    }
}

/// The type that a line such as `MSG: pkg/Type` names, and whether its text is IDL.
fn heading(line: &str) -> Option<(TypeName, bool)> {
    let (word, name) = line.trim().split_once(':')?;
    let kind = match word {
        "MSG" | "IDL" => InterfaceKind::Message,
        "SRV" => InterfaceKind::Service,
        "ACTION" => InterfaceKind::Action,
        _ => return None,
    };
    Some((TypeName::parse(name, kind)?, word == "IDL"))
}

/// Where `package` may be: inside each root, or the root itself.
fn package_folders(roots: &[PathBuf], package: &str) -> impl Iterator<Item = PathBuf> {
    roots.iter().flat_map(move |root| {
        [root.join(package)].into_iter().chain(root.ends_with(package).then(|| root.clone()))
    })
}

fn find_file(roots: &[PathBuf], name: &TypeName, extension: &str) -> Option<PathBuf> {
    let file = format!("{}.{extension}", name.name);
    let usual = package_folders(roots, &name.package)
        .map(|folder| folder.join(name.kind.word()).join(&file));
    let indexed = roots.iter().filter_map(|share| indexed_file(share, &name.package, &file));
    usual.chain(indexed).find(|path| path.is_file())
}

/// A file from `msg/power/` is installed under `power/`, which only the ament index tells.
fn indexed_file(share: &Path, package: &str, file: &str) -> Option<PathBuf> {
    let index = fs::read_to_string(
        share.join("ament_index/resource_index/rosidl_interfaces").join(package),
    )
    .ok()?;
    let listed = index.lines().map(str::trim).find(|line| Path::new(line).ends_with(file))?;
    Some(share.join(package).join(listed))
}

/// The names in a folder. They serve only for suggestions, so errors do not matter.
fn entries(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

fn read(name: &TypeName, path: &Path) -> Result<InterfaceFile, LookupError> {
    let mut bytes = Vec::new();
    // Enough to be past the limit once decoded, in UTF-16 too.
    let most = 4 * LARGEST_DEFINITION as u64;
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .map_err(|error| LookupError::Unreadable { path: path.into(), cause: error.to_string() })?;
    let text = with_plain_line_ends(&encoding_rs::UTF_8.decode(&bytes).0).into();
    Ok(InterfaceFile { name: name.clone(), origin: path.display().to_string(), text })
}

fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
