//! Reading a recording's entries back, each with its messages.

use std::collections::VecDeque;
use std::path::Path;

use super::read::{self, Bag, Messages};
use super::{FORMAT_VERSION, OWN_TOPICS, RUN_TOPIC, VERSION_TOPIC};
use crate::engine::Result;
use crate::message::{Interfaces, Message};
use crate::robot::{Entry, Input};

pub(crate) struct Recording {
    bag: Bag,
    messages: Messages,
    interfaces: Interfaces,
    /// The messages since the last entry, which belong to the next.
    waiting: VecDeque<read::Entry>,
}

impl Recording {
    /// `interfaces` learns the recording's types as they come up.
    pub fn open(path: &Path, interfaces: Interfaces) -> Result<Recording> {
        let bag = Bag::open(path)?;
        let version = bag.topic(VERSION_TOPIC).map_err(|_| "this is no tickwood recording, or it was cut off before its first half second; for a bag, use `tickwood simulate --bag`")?;
        bag.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let is_read = |place: &usize| {
            !OWN_TOPICS.contains(&&*bag.topics[*place].name) || bag.topics[*place].name == RUN_TOPIC
        };
        let messages = bag.read(&(0..bag.topics.len()).filter(is_read).collect::<Vec<_>>(), ..)?;
        let first = bag.read(&[version], ..)?.next().ok_or("it has no format version")??;
        let recording = Recording { bag, messages, interfaces, waiting: VecDeque::new() };
        match recording.text(first)? {
            version if version == FORMAT_VERSION.to_string() => Ok(recording),
            version => Err(format!(
                "its format version is {version}, and this tickwood reads up to {FORMAT_VERSION}"
            )
            .into()),
        }
    }

    fn decode(&self, stored: read::Entry) -> Result<Message> {
        let topic = &self.bag.topics[stored.topic];
        let schema = self.interfaces.message(&topic.type_name).or_else(|_| {
            self.interfaces
                .add_definitions(&topic.type_name, topic.definition.as_deref().unwrap_or_default());
            self.interfaces.message(&topic.type_name)
        })?;
        Ok(Message::from_cdr(&schema, stored.cdr)?)
    }

    fn text(&self, stored: read::Entry) -> Result<String> {
        Ok(self.decode(stored)?.get(&crate::engine::Path::from("data"))?.to_string())
    }

    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        while let Some(stored) = self.messages.next().transpose()? {
            if self.bag.topics[stored.topic].name != RUN_TOPIC {
                self.waiting.push_back(stored);
                continue;
            }
            let mut entry: Entry = serde_json::from_str(&self.text(stored)?)
                .map_err(|cause| format!("an entry is damaged: {cause}"))?;
            if let Input::Load { read, .. } | Input::Reload(Some(read)) = &entry.input {
                read.definitions
                    .iter()
                    .for_each(|(name, text)| self.interfaces.add_definitions(name, text));
            }
            for message in entry.messages_mut() {
                let stored = self
                    .waiting
                    .pop_front()
                    .ok_or("a message of the run is missing; was the file filtered?")?;
                *message = self.decode(stored)?;
            }
            if !self.waiting.is_empty() {
                return Err(
                    "it holds messages that are not of the run; was it merged with a bag?".into()
                );
            }
            return Ok(Some(entry));
        }
        Ok(None)
    }
}
