//! The nodes, constants and trees that XML can name.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::documents::Group;
use super::{Documents, Files, LoadError, Report, Subject, TreeNodeBody};
use crate::engine::{Behavior, Constants, Model, NodeKind, PortValue, Result, Setup, Value};
use crate::nodes::{Origin, PassThrough, built_ins};

type Build = dyn Fn(&mut Setup) -> Result<Behavior> + Send + Sync;

/// How to build the nodes of one ID.
#[derive(Clone)]
pub(super) struct Factory {
    pub model: Arc<Model>,
    pub build: Arc<Build>,
    /// `None` for a user's node.
    pub origin: Option<Origin>,
    /// For a node that is a piece of tree, which the loader builds itself.
    pub body: Option<Arc<TreeNodeBody>>,
}

/// Why a node cannot be registered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RegisterError {
    /// A node of yours, or one that both versions of BehaviorTree.CPP have, has that ID.
    #[error("there is a node `{id}` already")]
    #[non_exhaustive]
    Taken {
        /// The ID.
        id: String,
    },
    /// XML could not name the node.
    #[error("`{id}` cannot be a node's ID: {cause}")]
    #[non_exhaustive]
    BadId {
        /// The ID.
        id: String,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// XML could not give the port.
    #[error("`{port}` cannot be a port of `{id}`: {cause}")]
    #[non_exhaustive]
    BadPort {
        /// The node's ID.
        id: String,
        /// The port's name.
        port: String,
        /// What is wrong with it.
        cause: &'static str,
    },
}

/// The nodes that trees can use, and the way to load those trees.
///
/// | To register | By type | Built by a closure | As a closure |
/// |---|---|---|---|
/// | [`Condition`](crate::Condition) | [`condition`](Self::condition) | [`condition_with`](Self::condition_with) | [`condition_fn`](Self::condition_fn) |
/// | [`SyncAction`](crate::SyncAction) | [`sync_action`](Self::sync_action) | [`sync_action_with`](Self::sync_action_with) | [`action_fn`](Self::action_fn) |
/// | [`Action`](crate::Action) | [`action`](Self::action) | [`action_with`](Self::action_with) | |
/// | [`AsyncAction`](crate::AsyncAction) | [`async_action`](Self::async_action) | [`async_action_with`](Self::async_action_with) | |
/// | [`Decorator`](crate::Decorator) | [`decorator`](Self::decorator) | [`decorator_with`](Self::decorator_with) | |
/// | [`Control`](crate::Control) | [`control`](Self::control) | [`control_with`](Self::control_with) | |
///
/// [`builder`](Self::builder) is the general form. Your ID takes precedence over a built-in node
/// that either version of BehaviorTree.CPP lacks.
#[derive(Clone)]
pub struct Registry {
    pub(super) factories: BTreeMap<String, Factory>,
    pub(super) constants: Arc<Constants>,
    pub(super) groups: Vec<Group>,
    /// What a layer above this one keeps here, such as the libraries on offer.
    pub(crate) resources: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Registry {
    /// A registry with the built-in nodes.
    pub fn new() -> Self {
        let factories = built_ins().map(|node| {
            let build = Arc::new(move |setup: &mut Setup| Ok((node.build)(setup)));
            (
                node.model.id.clone(),
                Factory {
                    model: Arc::new(node.model),
                    build,
                    origin: Some(node.origin),
                    body: None,
                },
            )
        });
        Registry {
            factories: factories.collect(),
            constants: Arc::default(),
            groups: Vec::new(),
            resources: Vec::new(),
        }
    }

    /// Registers a closure that builds a node from its [`Setup`]: its ports, its name, and whatever
    /// the closure has captured. An `Err` or a panic is a load error at that node's line.
    ///
    /// ```
    /// use tickwood::prelude::*;
    /// use tickwood::{Behavior, Model, NodeKind};
    ///
    /// ports! { struct GreetPorts { text: Out<String> } }
    /// struct Greet { ports: GreetPorts, greeting: String }
    /// # impl SyncAction for Greet {
    /// #     fn run(&mut self, cx: &mut Context) -> Result<bool> {
    /// #         cx.set_str(self.ports.text, &self.greeting)?;
    /// #         Ok(true)
    /// #     }
    /// # }
    ///
    /// let word = "Hello";
    /// let mut registry = Registry::new();
    /// registry.builder(Model::of::<GreetPorts>("Greet", NodeKind::Action), move |setup| {
    ///     let greeting = format!("{word} from {}", setup.name());
    ///     Ok(Behavior::sync_action(Greet { ports: setup.ports(), greeting }))
    /// })?;
    /// let xml = r#"<root><BehaviorTree><Greet name="the door" text="{said}"/></BehaviorTree></root>"#;
    /// let mut tree = registry.load_str(xml)?;
    /// tree.tick(Duration::ZERO)?;
    /// assert_eq!(tree.blackboard().get::<String>("said")?, "Hello from the door");
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    pub fn builder(
        &mut self,
        model: Model,
        build: impl Fn(&mut Setup) -> Result<Behavior> + Send + Sync + 'static,
    ) -> Result<(), RegisterError> {
        check_names(&model)?;
        if self
            .factories
            .get(&model.id)
            .is_some_and(|taken| matches!(taken.origin, None | Some(Origin::Both)))
        {
            return Err(RegisterError::Taken { id: model.id });
        }
        self.factories.insert(
            model.id.clone(),
            Factory { model: Arc::new(model), build: Arc::new(build), origin: None, body: None },
        );
        Ok(())
    }

    /// Adds a node of tickwood's own from a layer above this one, unless the user has that ID.
    pub(crate) fn add_own(
        &mut self,
        model: Model,
        build: impl Fn(&mut Setup) -> Result<Behavior> + Send + Sync + 'static,
    ) {
        let factory = Factory {
            model: Arc::new(model),
            build: Arc::new(build),
            origin: Some(Origin::Tickwood),
            body: None,
        };
        self.factories.entry(factory.model.id.clone()).or_insert(factory);
    }

    /// Adds a node that is a piece of tree.
    pub(crate) fn add_tree_node(
        &mut self,
        model: Model,
        body: TreeNodeBody,
    ) -> Result<(), RegisterError> {
        let id = model.id.clone();
        self.builder(model, |_| Ok(Behavior::decorator(PassThrough)))?;
        self.factories.entry(id).and_modify(|factory| factory.body = Some(Arc::new(body)));
        Ok(())
    }

    /// Changes the type that a port shows to people, if that is `any`. What it takes stays the same.
    pub(crate) fn show_port_type(&mut self, id: &str, name: &str, type_name: String) {
        let Some(factory) = self.factories.get_mut(id) else { return };
        let mut ports = Arc::make_mut(&mut factory.model).ports.iter_mut();
        if let Some(port) = ports.find(|it| it.name == name && it.type_name == Value::TYPE_NAME) {
            port.type_name = type_name;
        }
    }

    pub(crate) fn remove(&mut self, id: &str) {
        self.factories.remove(id);
    }

    /// As [`Self::constant`], unless there is one of that name.
    pub(crate) fn add_missing_constant(&mut self, name: &str, value: i64) {
        Arc::make_mut(&mut self.constants).entry(name.into()).or_insert(value.into());
    }

    /// Takes the nodes that were registered in `other`, but for the IDs that this has.
    pub(crate) fn add_missing(&mut self, other: Registry) {
        for (id, factory) in other.factories {
            self.factories.entry(id).or_insert(factory);
        }
    }

    /// Names a number for scripts, for `Switch` and for the literals of numeric ports.
    ///
    /// ```
    /// # use tickwood::prelude::*;
    /// let mut registry = Registry::new();
    /// registry.constant("RED", 1);
    /// let mut tree = registry.load_str(r#"<root><BehaviorTree><Script code="light := RED"/></BehaviorTree></root>"#)?;
    /// tree.tick(Duration::ZERO)?;
    /// assert_eq!(tree.blackboard().get::<i32>("light")?, 1);
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    pub fn constant(&mut self, name: &str, value: impl Into<Value>) {
        Arc::make_mut(&mut self.constants).insert(name.into(), value.into());
    }

    /// The model of one node.
    pub fn model(&self, id: &str) -> Option<&Model> {
        self.factories.get(id).map(|factory| &*factory.model)
    }

    /// The models of all nodes, sorted by ID.
    pub fn models(&self) -> impl Iterator<Item = &Model> {
        self.factories.values().map(|factory| &*factory.model)
    }

    /// Adds the trees of a text, for [`load_named`](Self::load_named) and as subtrees of any tree.
    /// Each text keeps its own dialect. Nodes and subtrees are looked up when a tree is loaded.
    ///
    /// ```
    /// # use tickwood::prelude::*;
    /// let mut registry = Registry::new();
    /// registry.add_trees_from_str(r#"<root><BehaviorTree ID="Main"><SubTree ID="Leg"/></BehaviorTree></root>"#)?;
    /// registry.add_trees_from_str(r#"<root><BehaviorTree ID="Leg"><AlwaysSuccess/></BehaviorTree></root>"#)?;
    /// assert_eq!(registry.load_named("Main")?.tick(Duration::ZERO)?, Status::Success);
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    pub fn add_trees_from_str(&mut self, xml: &str) -> Result<(), LoadError> {
        self.add_trees(Subject::Text(xml))
    }

    /// [`add_trees_from_str`](Self::add_trees_from_str) for a file, with all that it includes.
    pub fn add_trees_from_file(&mut self, path: impl AsRef<Path>) -> Result<(), LoadError> {
        self.add_trees(Subject::File(&path.as_ref().to_string_lossy()))
    }

    fn add_trees(&mut self, subject: Subject) -> Result<(), LoadError> {
        let mut report = Report::default();
        let documents = Documents::read(subject, &[], &mut Files::default(), &mut report);
        let (group, warnings) = report.into_result(documents.and_then(|read| read.group))?;
        warnings.iter().for_each(|warning| warning.log());
        self.groups.push(group);
        Ok(())
    }
}

impl Default for Registry {
    fn default() -> Self {
        Registry::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.factories.keys()).finish()
    }
}

fn check_names(model: &Model) -> Result<(), RegisterError> {
    let id = || model.id.clone();
    if model.id.trim().is_empty() || model.id.trim() != model.id {
        return Err(RegisterError::BadId {
            id: id(),
            cause: "it is empty, or has spaces round it",
        });
    }
    if NodeKind::named(&model.id).is_some()
        || model.id == "SubTreePlus"
        || model.kind == NodeKind::SubTree
    {
        return Err(RegisterError::BadId {
            id: id(),
            cause: "the XML format has its own meaning for it",
        });
    }
    for (position, port) in model.ports.iter().enumerate() {
        let is_name_part =
            |character: char| character.is_alphanumeric() || "_-.".contains(character);
        let cause = if matches!(&*port.name, "name" | "ID") {
            "every node has that attribute"
        } else if !port.name.starts_with(char::is_alphabetic)
            || !port.name.chars().all(is_name_part)
        {
            "a port's name is a letter, then letters, digits and `_`"
        } else if model.ports[..position].iter().any(|earlier| earlier.name == port.name) {
            "it is declared twice"
        } else {
            continue;
        };
        return Err(RegisterError::BadPort { id: id(), port: port.name.clone(), cause });
    }
    Ok(())
}
