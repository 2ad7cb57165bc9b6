//! Reading a recording's entries back, each with its messages.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use super::entry_reader::EntryReader;
use super::format::{FORMAT_VERSION, RUN_TOPIC, VERSION_TOPIC, holds_payloads};
use super::read::{self, Bag, Messages};
use crate::engine::{FieldPath, Result};
use crate::message::{Interfaces, Message};
use crate::mission::{Input, JournalEntry};

pub(crate) struct Recording {
    pub version: u32,
    bag: Bag,
    entries: EntryReader,
    messages: Messages,
    interfaces: Interfaces,
    /// The messages since the last entry, which belong to the next.
    waiting: VecDeque<read::Entry>,
    /// Of the last entry that is stored whole: its time from the bag's start, and its steady time.
    last_times: (Duration, Duration),
}

impl Recording {
    /// `interfaces` learns the recording's types as they come up.
    pub fn open(path: &Path, interfaces: Interfaces) -> Result<Recording> {
        let bag = Bag::open(path)?;
        bag.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        Recording::of(bag, interfaces)
    }

    pub fn is_one(bag: &Bag) -> bool {
        bag.topic(VERSION_TOPIC).is_ok()
    }

    pub fn of(bag: Bag, interfaces: Interfaces) -> Result<Recording> {
        let version = bag.topic(VERSION_TOPIC).map_err(|_| {
            "this is no tickwood recording; to run a tree on a bag, use `tickwood simulate --bag`"
        })?;
        let first = bag.read(&[version], ..)?.next().ok_or("it has no format version")??;
        let version = text(decode(&bag, &interfaces, first)?)?;
        let Some(version) =
            version.parse().ok().filter(|known| (1..=FORMAT_VERSION).contains(known))
        else {
            let known = format!("this tickwood reads up to {FORMAT_VERSION}");
            return Err(format!("its format version is {version}, and {known}").into());
        };
        let topics = bag.topics.iter().enumerate();
        let wanted =
            topics.filter(|(_, topic)| topic.name == RUN_TOPIC || holds_payloads(&topic.name));
        let messages = bag.read(&wanted.map(|(place, _)| place).collect::<Vec<_>>(), ..)?;
        Ok(Recording {
            version,
            bag,
            entries: EntryReader::default(),
            messages,
            interfaces,
            waiting: VecDeque::new(),
            last_times: Default::default(),
        })
    }

    pub fn warnings(&self) -> &[String] {
        &self.bag.warnings
    }

    /// The time of the entry that was read last, as one who plays the file as a bag counts it.
    pub fn time_in_bag(&self, entry: &JournalEntry) -> Duration {
        let (time, steady) = self.last_times;
        time + entry.clocks.steady.saturating_sub(steady)
    }

    pub fn next_entry(&mut self) -> Result<Option<JournalEntry>> {
        let damaged = |cause| format!("an entry is damaged: {cause}");
        loop {
            if let Some(repeat) = self.entries.next_repeat().map_err(damaged)? {
                return Ok(Some(repeat));
            }
            let Some(stored) = self.messages.next().transpose()? else { return Ok(None) };
            if self.bag.topics[stored.topic].name != RUN_TOPIC {
                self.waiting.push_back(stored);
                continue;
            }
            let time = stored.time.saturating_sub(self.bag.start);
            let json = text(decode(&self.bag, &self.interfaces, stored)?)?;
            let Some(mut entry) = self.entries.read(&json).map_err(damaged)? else { continue };
            self.last_times = (time, entry.clocks.steady);
            let loaded = match &entry.input {
                Input::Load { read, .. } | Input::Reload(Some(read)) => Some(read),
                _ => None,
            };
            for read in loaded.into_iter().chain(&entry.reads) {
                read.definitions
                    .iter()
                    .for_each(|(name, text)| self.interfaces.add_definitions(name, text));
            }
            for message in entry.messages_mut() {
                let stored = self
                    .waiting
                    .pop_front()
                    .ok_or("a message of the run is missing; was the file filtered?")?;
                *message = decode(&self.bag, &self.interfaces, stored)?;
            }
            if !self.waiting.is_empty() {
                return Err(
                    "it holds messages that are not of the run; was it merged with a bag?".into()
                );
            }
            return Ok(Some(entry));
        }
    }
}

fn decode(bag: &Bag, interfaces: &Interfaces, stored: read::Entry) -> Result<Message> {
    let topic = &bag.topics[stored.topic];
    let schema = interfaces.message(&topic.type_name).or_else(|_| {
        interfaces
            .add_definitions(&topic.type_name, topic.definition.as_deref().unwrap_or_default());
        interfaces.message(&topic.type_name)
    })?;
    Ok(Message::from_cdr(&schema, stored.cdr)?)
}

fn text(message: Message) -> Result<String> {
    Ok(message.get(&FieldPath::from("data"))?.to_string())
}
