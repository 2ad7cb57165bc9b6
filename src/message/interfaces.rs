//! From the name of a type to its schema.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use super::action::{ActionType, ServiceType};
use super::error::{DefinitionError, InterfaceError, LookupError};
use super::name::{InterfaceKind, TypeName};
use super::parse::{self, Base};
use super::schema::{Field, Schema, Type};
use super::sources::{InterfaceFile, SearchPath};

const DEEPEST_NESTING: usize = 32;
const LARGEST_DEFAULT: usize = 16 << 20;
/// Fields are found by a search through their names.
const MOST_FIELDS: usize = 4096;

const MESSAGE_NAME: &str = "a message type, such as `pkg/msg/Type`";
const SERVICE_NAME: &str = "a service type, such as `pkg/srv/Type`";
const ACTION_NAME: &str = "an action type, such as `pkg/action/Type`";

/// The message, service and action types that can be loaded. Each is read once, when first asked
/// for, from the first of these that has it:
///
/// 1. the folders given,
/// 2. the text given to [`Interfaces::add_definitions`],
/// 3. the sourced ROS.
///
/// The default has no folders and no ROS. The few types that stamps, service events and the action
/// protocol are made of are always known. Clones share everything, later additions too.
#[derive(Clone, Debug, Default)]
pub struct Interfaces(Arc<Mutex<SchemaLoader>>);

impl Interfaces {
    /// Looks in `folders`, each of which is a package or holds packages, and not in any ROS.
    pub fn new(folders: &[PathBuf]) -> Result<Interfaces, InterfaceError> {
        let readable = |path: &PathBuf| {
            fs::read_dir(path).and_then(|_| path.canonicalize()).map_err(|error| {
                LookupError::Unreadable { path: path.clone(), cause: error.to_string() }
            })
        };
        let interfaces = Interfaces::default();
        interfaces.loader().sources.folders =
            folders.iter().map(readable).collect::<Result<_, _>>()?;
        Ok(interfaces)
    }

    /// Looks in `folders`, and in the ROS that `AMENT_PREFIX_PATH` names.
    pub fn from_env(folders: &[PathBuf]) -> Result<Interfaces, InterfaceError> {
        let prefixes = env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
        Ok(Interfaces::new(folders)?.with_prefixes(env::split_paths(&prefixes)))
    }

    pub(super) fn with_prefixes(self, prefixes: impl IntoIterator<Item = PathBuf>) -> Interfaces {
        let prefixes = prefixes.into_iter().filter(|prefix| !prefix.as_os_str().is_empty());
        self.loader().sources.shares = prefixes.map(|prefix| prefix.join("share")).collect();
        self
    }

    /// Adds a type's definition, which those of its dependencies may follow as they do in a bag
    /// (`ros2msg`). Mistakes in the text show when the type is loaded. Types that are loaded
    /// already, or were added before, stay as they are.
    pub fn add_definitions(&self, type_name: &str, text: &str) {
        self.loader().sources.embed(type_name, text);
    }

    /// The message type `pkg/msg/Type` or `pkg/Type`, or one that belongs to a service or action,
    /// such as `pkg/srv/Type_Event` or `pkg/action/Type_Goal`.
    pub fn message(&self, name: &str) -> Result<Arc<Schema>, InterfaceError> {
        let name = parse_name(name, InterfaceKind::Message, MESSAGE_NAME, |_| true)?;
        Ok(self.loader().schema(&name, &mut Vec::new())?)
    }

    /// The service type `pkg/srv/Type` or `pkg/Type`.
    pub fn service(&self, name: &str) -> Result<Arc<ServiceType>, InterfaceError> {
        let fits =
            |name: &TypeName| name.kind == InterfaceKind::Service && !name.name.contains('_');
        Ok(self.loader().service(&parse_name(name, InterfaceKind::Service, SERVICE_NAME, fits)?)?)
    }

    /// The action type `pkg/action/Type` or `pkg/Type`.
    pub fn action(&self, name: &str) -> Result<Arc<ActionType>, InterfaceError> {
        let fits = |name: &TypeName| name.kind == InterfaceKind::Action && !name.name.contains('_');
        let name = parse_name(name, InterfaceKind::Action, ACTION_NAME, fits)?;
        let mut loader = self.loader();
        Ok(Arc::new(ActionType {
            name: name.to_string(),
            goal: loader.member(&name, "_Goal")?,
            result: loader.member(&name, "_Result")?,
            feedback: loader.member(&name, "_Feedback")?,
            send_goal: loader.service(&name.with_suffix("_SendGoal"))?,
            get_result: loader.service(&name.with_suffix("_GetResult"))?,
            feedback_message: loader.member(&name, "_FeedbackMessage")?,
        }))
    }

    /// The text of every type loaded so far, by name. Given to [`Interfaces::add_definitions`],
    /// they load the same types with no other source.
    pub(crate) fn used_definitions(&self) -> BTreeMap<String, String> {
        let loader = self.loader();
        let bare = |used: &InterfaceFile| {
            used.text.lines().filter_map(without_comment).collect::<Vec<_>>().join("\n")
        };
        loader.used.iter().map(|(name, used)| (name.to_string(), bare(used))).collect()
    }

    fn loader(&self) -> MutexGuard<'_, SchemaLoader> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `None` if nothing is left. A line with a value stays whole, since a `#` may be part of that.
fn without_comment(line: &str) -> Option<&str> {
    let code = line.split('#').next().unwrap_or(line).trim();
    let has_value = code.contains('=') || code.split_whitespace().count() > 2;
    (!code.is_empty()).then_some(if has_value { line } else { code })
}

fn parse_name(
    text: &str,
    usual: InterfaceKind,
    expected: &'static str,
    fits: impl Fn(&TypeName) -> bool,
) -> Result<TypeName, LookupError> {
    let bad_name = || LookupError::BadName { name: text.into(), expected };
    TypeName::parse(text, usual).filter(fits).ok_or_else(bad_name)
}

#[derive(Debug, Default)]
struct SchemaLoader {
    sources: SearchPath,
    used: BTreeMap<TypeName, InterfaceFile>,
    schemas: HashMap<TypeName, Arc<Schema>>,
}

impl SchemaLoader {
    fn member(&mut self, name: &TypeName, suffix: &str) -> Result<Arc<Schema>, LookupError> {
        self.schema(&name.with_suffix(suffix), &mut Vec::new())
    }

    fn service(&mut self, name: &TypeName) -> Result<Arc<ServiceType>, LookupError> {
        let (request, response) = (self.member(name, "_Request")?, self.member(name, "_Response")?);
        Ok(Arc::new(ServiceType { name: name.to_string(), request, response }))
    }

    /// `outer` holds the types that are waiting for this one.
    fn schema(
        &mut self,
        name: &TypeName,
        outer: &mut Vec<TypeName>,
    ) -> Result<Arc<Schema>, LookupError> {
        if let Some(schema) = self.schemas.get(name) {
            return Ok(Arc::clone(schema));
        }
        let (file, suffix) = name.split_suffix();
        let generated = generated_text(&file, suffix);
        if generated.is_none() && !name.kind.sections().contains(&suffix) {
            return Err(LookupError::BadName { name: name.to_string(), expected: MESSAGE_NAME });
        }
        // Even a generated type needs its service or action to exist.
        let definition = match self.used.get(&file) {
            Some(definition) => definition.clone(),
            None => self.sources.find(name)?,
        };
        outer.push(name.clone());
        let schema = match generated {
            Some(text) => self.compile(name, &name.to_string(), (1..).zip(text.lines()), outer),
            None => self.compile(name, &definition.origin, section(&definition, name)?, outer),
        };
        outer.pop();
        let schema = Arc::new(schema?);
        self.used.insert(definition.name.clone(), definition);
        self.schemas.insert(name.clone(), Arc::clone(&schema));
        Ok(schema)
    }

    fn compile<'a>(
        &mut self,
        name: &TypeName,
        origin: &str,
        lines: impl IntoIterator<Item = (usize, &'a str)>,
        outer: &mut Vec<TypeName>,
    ) -> Result<Schema, LookupError> {
        let (mut fields, mut constants, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        let (mut declarations, mut weight) = (String::new(), 0_usize);
        for (line, text) in lines {
            let invalid = |cause| LookupError::Invalid {
                origin: origin.into(),
                line,
                cause: Box::new(cause),
            };
            let Some(declared) = parse::line(text, &name.package).map_err(invalid)? else {
                continue;
            };
            if !names.insert(declared.name) {
                return Err(invalid(DefinitionError::DeclaredTwice(declared.name.into())));
            }
            let ty = declared.ty(match &declared.base {
                Base::Known(ty) => ty.clone(),
                Base::Named(inner) => Type::Message(self.field_schema(inner, origin, line, outer)?),
            });
            let separator = if declared.is_constant { "=" } else { " " };
            let type_text = ty.to_string().replace("/msg/", "/");
            let declaration = format!("{type_text} {}{separator}{}", declared.name, declared.value);
            declarations.extend([declaration.trim_end(), "\n"]);
            if declared.is_constant {
                constants.push((declared.name.into(), declared.value(&ty).map_err(invalid)?));
                continue;
            }
            // An item of a default may take eight bytes for two characters.
            weight = weight.saturating_add(ty.weight()).saturating_add(4 * declared.value.len());
            if weight > LARGEST_DEFAULT {
                let (name, limit) = (name.to_string(), LARGEST_DEFAULT);
                return Err(invalid(DefinitionError::TooLarge { name, limit }));
            }
            if fields.len() == MOST_FIELDS {
                return Err(invalid(DefinitionError::TooManyFields { limit: MOST_FIELDS }));
            }
            let default = (!declared.value.is_empty()).then(|| declared.value(&ty));
            let default = default.transpose().map_err(invalid)?;
            fields.push(Field { name: declared.name.into(), ty, default });
        }
        Ok(Schema::new(name.to_string(), fields, constants, declarations, weight))
    }

    /// The schema of the field declared at `line` of `origin`.
    fn field_schema(
        &mut self,
        name: &TypeName,
        origin: &str,
        line: usize,
        outer: &mut Vec<TypeName>,
    ) -> Result<Arc<Schema>, LookupError> {
        let invalid =
            |cause| LookupError::Invalid { origin: origin.into(), line, cause: Box::new(cause) };
        let too_deep = || invalid(DefinitionError::TooDeep { limit: DEEPEST_NESTING });
        if outer.contains(name) {
            return Err(invalid(DefinitionError::ContainsItself(name.to_string())));
        }
        if outer.len() == DEEPEST_NESTING {
            return Err(too_deep());
        }
        match self.schema(name, outer) {
            Ok(schema) if schema.depth == DEEPEST_NESTING => Err(too_deep()),
            Ok(schema) => Ok(schema),
            Err(placed @ (LookupError::Invalid { .. } | LookupError::Dependency { .. })) => {
                Err(placed)
            }
            Err(cause) => {
                Err(LookupError::Dependency { origin: origin.into(), line, cause: cause.into() })
            }
        }
    }
}

/// The numbered lines of `definition` that declare `name`.
fn section<'a>(
    definition: &'a InterfaceFile,
    name: &TypeName,
) -> Result<Vec<(usize, &'a str)>, LookupError> {
    let suffixes = if definition.name == *name { &[""] } else { name.kind.sections() };
    let lines: Vec<_> = (1..).zip(definition.text.lines()).collect();
    let sections: Vec<_> = lines.split(|(_, line)| parse::is_separator(line)).collect();
    let (needed, found) = (suffixes.len() - 1, sections.len() - 1);
    if found != needed {
        let extra = lines.iter().filter(|(_, line)| parse::is_separator(line)).nth(needed);
        return Err(LookupError::Invalid {
            origin: definition.origin.clone(),
            line: extra.or(lines.last()).map_or(1, |(line, _)| *line),
            cause: Box::new(DefinitionError::Separators {
                name: definition.name.to_string(),
                needed,
                found,
            }),
        });
    }
    let position = suffixes.iter().position(|suffix| name.name.ends_with(suffix));
    Ok(position.map(|position| sections[position].to_vec()).unwrap_or_default())
}

/// The text of the types that ROS makes from every service and action.
fn generated_text(file: &TypeName, suffix: &str) -> Option<String> {
    const GOAL_ID: &str = "unique_identifier_msgs/UUID goal_id";
    Some(match (file.kind, suffix) {
        (InterfaceKind::Service, "_Event")
        | (InterfaceKind::Action, "_SendGoal_Event" | "_GetResult_Event") => {
            let service = file.with_suffix(suffix.strip_suffix("_Event")?);
            format!(
                "service_msgs/ServiceEventInfo info\n\
                 {service}_Request[<=1] request\n{service}_Response[<=1] response"
            )
        }
        (InterfaceKind::Action, "_SendGoal_Request") => format!("{GOAL_ID}\n{file}_Goal goal"),
        (InterfaceKind::Action, "_SendGoal_Response") => "bool accepted\ntime stamp".into(),
        (InterfaceKind::Action, "_GetResult_Request") => GOAL_ID.into(),
        (InterfaceKind::Action, "_GetResult_Response") => {
            format!("int8 status\n{file}_Result result")
        }
        (InterfaceKind::Action, "_FeedbackMessage") => {
            format!("{GOAL_ID}\n{file}_Feedback feedback")
        }
        _ => return None,
    })
}
