//! The plugins of one project: loading them, registering their nodes, and creating those for a run.

use std::sync::Arc;

use super::connection::{CallKind, Language, Launcher, NodeSpec, PluginSpec};
use super::manifest::{Manifest, NodeManifest};
use super::node::PluginNode;
use super::ports::{LiteralReader, bind_ports};
use super::process::{BoundNode, PluginProcess};
use crate::engine::{Behavior, Result, Setup, Status, TickError, Tree};
use crate::load::{Files, Registry};
use crate::robot::Endpoints;
use crate::xml::Source;

/// Marks a manifest among the files that were read.
pub(crate) const MANIFEST: &str = " (plugin)";

#[derive(Clone, Default)]
pub(crate) struct Plugins {
    /// Each with its launcher's key.
    processes: Vec<(String, Arc<PluginProcess>)>,
    loaded: Vec<Arc<LoadedPlugin>>,
}

struct LoadedPlugin {
    spec: PluginSpec,
    manifest: Manifest,
    process: Arc<PluginProcess>,
}

impl Registry {
    /// Lets config files name plugins.
    pub(crate) fn set_launcher(&mut self, launcher: Arc<dyn Launcher>) {
        self.resources.push(Arc::new(launcher));
    }

    fn launcher(&self) -> Option<Arc<dyn Launcher>> {
        self.resources.iter().find_map(|resource| resource.downcast_ref()).cloned()
    }
}

impl Plugins {
    /// Loads a plugin, unless `files` has its manifest. `base` has the launcher.
    pub fn load(&mut self, spec: PluginSpec, base: &Registry, files: &mut Files) -> Result<()> {
        if self.loaded.iter().any(|earlier| earlier.spec.name == spec.name) {
            return Err("it is listed twice".into());
        }
        let (launcher, file) = (base.launcher(), format!("{}{MANIFEST}", spec.name));
        let key = launcher.as_ref().map_or(Ok(spec.name.clone()), |it| it.process_key(&spec))?;
        let shared = self.processes.iter().find(|(other, _)| *other == key);
        let process = shared.map(|(_, process)| process.clone()).unwrap_or_else(|| {
            let new = Arc::new(PluginProcess::new(spec.language, launcher));
            self.processes.push((key, new.clone()));
            new
        });
        if !files.sources.contains_key(&file) {
            let manifest = Source::new(&file, &process.load(&spec)?)?;
            files.sources.insert(file.clone(), Arc::new(manifest));
        }
        let manifest: Manifest = serde_json::from_str(&files.sources[&file].text)?;
        for node in &manifest.nodes {
            let has_it =
                |other: &&Arc<LoadedPlugin>| other.manifest.nodes.iter().any(|it| it.id == node.id);
            if let Some(other) = self.loaded.iter().find(has_it) {
                let (plugin, id) = (&other.spec.name, &node.id);
                return Err(format!("`{plugin}` has a node `{id}` too: remove one of them").into());
            }
            Registry::new().builder(node.model(), |_| Err("it is never built".into()))?;
        }
        for (name, value) in &manifest.enums {
            let differs = |other: &&Arc<LoadedPlugin>| {
                other.manifest.enums.get(name).is_some_and(|it| it != value)
            };
            if let Some(other) = self.loaded.iter().find(differs) {
                return Err(format!(
                    "`{}` has another value for the enum `{name}`",
                    other.spec.name
                )
                .into());
            }
        }
        process.knows_messages(&manifest.messages);
        self.loaded.push(Arc::new(LoadedPlugin { spec, manifest, process }));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.loaded.is_empty()
    }

    /// Adds the enums and the nodes, but for those that `registry` has from its user. So a plugin's
    /// nodes can be ported one at a time.
    pub fn register(&self, registry: &mut Registry) {
        for plugin in &self.loaded {
            for (name, value) in &plugin.manifest.enums {
                registry.add_missing_constant(name, *value);
            }
            for (index, node) in plugin.manifest.nodes.iter().enumerate() {
                let plugin = plugin.clone();
                let build =
                    move |setup: &mut Setup| plugin.build(&plugin.manifest.nodes[index], setup);
                let _ = registry.builder(node.model(), build);
            }
        }
    }

    /// The ID of each node of `tree` that is a plugin's.
    pub fn ids_in(&self, tree: &mut Tree) -> Vec<String> {
        let is_own = Vec::from_iter(tree.node_values().map(|node| node.is::<PluginNode>()));
        let own = tree.nodes().zip(is_own).filter(|(_, is_own)| *is_own);
        own.map(|((node, _), _)| node.id().into()).collect()
    }

    /// Halts the leaves that run, as a pause cancels goals. Each starts again after it.
    pub fn pause(&self, tree: &mut Tree) -> Result<(), TickError> {
        let running = Vec::from_iter(tree.nodes().map(|(_, status)| status == Status::Running));
        let nodes = tree.node_values().zip(running).zip(1..).filter_map(|((node, runs), uid)| {
            let leaf =
                node.downcast_mut::<PluginNode>().filter(|it| runs && it.bound.child_count == 0)?;
            leaf.was_paused = true;
            Some((uid, leaf.process.clone(), leaf.bound.clone()))
        });
        for (uid, process, bound) in Vec::from_iter(nodes) {
            let halted = process.call(uid, &bound, CallKind::Halt, Vec::new(), tree.context_mut());
            halted.map_err(|cause| error_at(tree, uid, cause))?;
        }
        Ok(())
    }

    /// Before each tick. As a run starts, it creates the nodes that do not exist yet, so that their
    /// constructors run before anything moves. `generation` tells one tree from the next.
    pub fn prepare(&self, tree: &mut Tree, generation: u64) -> Result<(), TickError> {
        for (_, process) in &self.processes {
            if tree.status() == Status::Running || process.has_tree(generation) {
                continue;
            }
            let own = |node: &mut dyn std::any::Any| {
                let node = node.downcast_ref::<PluginNode>()?;
                Arc::ptr_eq(&node.process, process).then(|| node.bound.clone())
            };
            let bound = Vec::from_iter(tree.node_values().map(own));
            let nodes = tree.nodes().zip(bound).filter_map(|((node, _), bound)| {
                let bound = bound?;
                let ports =
                    bound.ports.iter().map(|port| (port.name.to_string(), port.text.clone()));
                let spec = NodeSpec {
                    uid: node.uid(),
                    id: node.id().into(),
                    name: node.name().into(),
                    path: node.path(),
                    scope: bound.scope.number(),
                    child_count: bound.child_count,
                    ports: ports.collect(),
                };
                Some((spec, bound))
            });
            let nodes = Vec::from_iter(nodes);
            process
                .create_all(generation, &nodes, tree.context_mut())
                .map_err(|(uid, cause)| error_at(tree, uid, cause))?;
        }
        Ok(())
    }
}

fn error_at(tree: &Tree, uid: u32, cause: crate::Error) -> TickError {
    TickError::new(tree.node(uid).expect("the uid is of this tree"), cause)
}

impl LoadedPlugin {
    fn build(&self, node: &NodeManifest, setup: &mut Setup) -> Result<Behavior> {
        let interfaces = Endpoints::of(setup)?.interfaces.clone();
        // Now, so that a recording has their definitions. One that is missing is an error if it comes.
        self.manifest.messages.iter().for_each(|name| drop(interfaces.message(name)));
        let refusal_of = |port: &str, text: &str| self.process.refusal_of(&node.id, port, text);
        let reader = match self.process.language {
            Language::Python => LiteralReader::Engine,
            Language::Cpp => LiteralReader::Plugin(&refusal_of),
        };
        let bound = BoundNode {
            ports: bind_ports(node, &reader, &interfaces, setup)?,
            scope: setup.scope,
            child_count: setup.child_count(),
            timeout: self.spec.timeout,
        };
        let mut behavior = Behavior::control(PluginNode::new(self.process.clone(), bound));
        (behavior.kind, behavior.may_run) = (setup.model().kind, node.may_run());
        Ok(behavior)
    }
}
