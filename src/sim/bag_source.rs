//! A scenario's bag, as the source of types and of servers' replies.

use std::time::Duration;

use super::bag_player::bag_error;
use super::exchanges::{RecordedServers, exchanges_in};
use super::replies::WrittenReply;
use super::{BagUse, full_name};
use crate::bag::read::Bag;
use crate::bag::recording::Recording;
use crate::engine::Result;
use crate::load::LoadError;
use crate::message::Interfaces;
use crate::protocol::EndpointKind;

pub(super) struct BagSource {
    pub bag: Bag,
    pub usage: BagUse,
    /// If it is a recording. One that does not replay still serves as a bag of topics.
    recorded: Option<Result<RecordedServers>>,
    interfaces: Interfaces,
}

impl BagSource {
    /// `interfaces` learns its types: if it `has_servers`, those of a recording's servers too.
    pub fn open(
        usage: &BagUse,
        has_servers: bool,
        interfaces: &Interfaces,
    ) -> Result<Self, LoadError> {
        let bag = Bag::open(usage.path.as_ref()).map_err(|cause| bag_error(&usage.path, cause))?;
        bag.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let read = || {
            let (mut recording, mut servers) =
                (Recording::of(bag.clone(), interfaces.clone())?, RecordedServers::default());
            while let Some(entry) = recording.next_entry()? {
                servers.add(&entry, recording.time_in_bag(&entry));
            }
            Ok(servers)
        };
        let recorded = (has_servers && Recording::is_one(&bag)).then(read);
        bag.add_definitions_to(interfaces);
        Ok(BagSource { bag, usage: usage.clone(), recorded, interfaces: interfaces.clone() })
    }

    /// How the server of that name answered the goals or calls that were sent within the window.
    pub fn replies(&self, name: &str, kind: &EndpointKind) -> Result<Vec<WrittenReply>> {
        let remapped = self.usage.remap.iter().find(|(_, to)| full_name(to) == full_name(name));
        let name = full_name(remapped.map_or(name, |(from, _)| from));
        let seen = match &self.recorded {
            Some(Err(cause)) => return Err(cause.to_string().into()),
            Some(Ok(_)) => Vec::new(),
            None => exchanges_in(&self.bag, &name, kind, &self.interfaces)?,
        };
        let recorded =
            self.recorded.iter().flatten().flat_map(|it| it.exchanges.get(&name)).flatten();
        let start = Duration::from_millis(self.usage.start_ms);
        let replies = Vec::from_iter(
            recorded.chain(&seen).filter(|it| it.sent >= start).map(|it| it.reply()),
        );
        if replies.is_empty() {
            return Err(format!("the bag shows no goal or call of `{name}`").into());
        }
        Ok(replies)
    }
}
