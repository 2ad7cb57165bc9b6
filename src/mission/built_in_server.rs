//! A server that comes with the program, and takes the place of a config file's `serve`.

use std::time::Duration;

use super::served_actions::ServedAction;
use crate::config::ConfigAdditions;
use crate::engine::{Result, Value};
use crate::load::Registry;
use crate::robot::Endpoints;

/// The navigator, as a resource of the registry. Both parts take its parameters.
pub(crate) struct BuiltInServer {
    pub preset: fn(&[(String, Value)]) -> Result<ServerPreset>,
    /// It also takes a tree file that replaces the default ones.
    pub declare: DeclareServers,
}

type DeclareServers =
    fn(&[(String, Value)], Option<&str>, &mut Endpoints) -> Result<Vec<ServedAction>>;

impl BuiltInServer {
    pub(super) fn of(registry: &Registry) -> Result<&Self> {
        let found = registry.resources.iter().find_map(|resource| resource.downcast_ref());
        Ok(found.ok_or("this program has no navigator")?)
    }
}

pub(crate) struct ServerPreset {
    pub config: ConfigAdditions,
    /// Root entries, under all others.
    pub first_values: Vec<(String, Value)>,
    pub tick_period: Duration,
}
