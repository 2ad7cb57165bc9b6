//! The ports that a mock takes over from the node that it stands for.

use std::collections::BTreeMap;

use crate::engine::Port;
use crate::load::{Registry, Report, Subject, described};
use crate::robot::{Mission, Sources};
use crate::xml::Document;

/// By ID, the ports that the config file and each `TreeNodesModel` give the mocked nodes. What is
/// wrong with those files is left for the load to report.
pub(super) fn inherited(registry: &Registry, sources: &mut Sources) -> BTreeMap<String, Vec<Port>> {
    let mut ports = BTreeMap::from_iter(sources.mocked_ids.iter().map(|id| (id.clone(), vec![])));
    if ports.is_empty() {
        return ports;
    }
    // The files stay in `sources`, since a pipe can be read only once.
    registry.loader().survey(Subject::File(&sources.tree_file), &mut sources.files);
    let documents = sources.files.sources.values().cloned().flat_map(Document::parse);
    let documents: Vec<_> = documents.collect();
    if let Some(config) = &sources.config_file {
        let _ = sources.files.read(config);
    }
    let unmocked = Sources { mocked_ids: Vec::new(), ..sources.clone() };
    let declared = Mission::registry(registry, &unmocked, &mut Report::default());
    for (id, ports) in &mut ports {
        let model = declared.as_ref().and_then(|declared| declared.model(id));
        ports.extend(model.into_iter().flat_map(|model| model.ports.iter().cloned()));
    }
    for model in documents.iter().flat_map(described::models) {
        if let Some(ports) = ports.get_mut(&model.id) {
            ports.extend(model.ports.iter().cloned());
        }
    }
    ports
}
