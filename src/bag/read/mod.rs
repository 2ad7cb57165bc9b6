//! Reading rosbag2: MCAP or sqlite3, split or not, compressed or not, whole or cut off.
//!
//! Opening divides each storage file into blocks of about a megabyte, and notes the times and
//! topics in each. [`Messages`] then loads a block only when its time has come, so the messages
//! come in time order, whatever their order on disk, and few are in memory at once.

mod contents;
mod error;
mod files;
mod mcap;
mod mcap_records;
mod messages;
mod sqlite;
mod storage;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::RangeBounds;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use contents::Topic;
pub(crate) use error::BagError;
pub(crate) use messages::{Entry, Messages};
use storage::{BagFile, Storage};

use crate::engine::nearest;
use crate::message::Interfaces;

/// An opened bag. Nothing is ever written into it.
#[derive(Clone, Debug)]
pub(crate) struct Bag {
    path: PathBuf,
    parts: Arc<[BagFile]>,
    pub topics: Vec<Topic>,
    /// The receive time of the first message, since the epoch. Zero in an empty bag.
    pub start: Duration,
    /// The same of the last message.
    pub end: Duration,
    /// What the user should know: that a file is cut off, missing or left out.
    pub warnings: Vec<String>,
}

impl Bag {
    /// Opens a bag's folder, or a lone storage file.
    pub fn open(path: &Path) -> Result<Bag, BagError> {
        let (mut parts, mut topics, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let (mut places, mut spans) = (HashMap::new(), Vec::new());
        for path in files::storage_files(path, &mut warnings)? {
            let storage = Storage::prepare(&path).map_err(BagError::in_file(&path))?;
            let contents = storage.contents().map_err(BagError::in_file(&path))?;
            warnings.extend(contents.warnings.iter().map(|w| format!("{}: {w}", path.display())));
            spans.extend(contents.span);
            let place_of = |(channel, topic)| (channel, merge(topic, &mut topics, &mut places));
            parts.push(BagFile {
                path,
                // Keeping every unpacked file would need room for the whole bag.
                storage: (parts.is_empty() || !storage.is_a_copy()).then(|| Arc::new(storage)),
                topics: contents.channels.into_iter().map(place_of).collect(),
                blocks: contents.blocks,
            });
        }
        Ok(Bag {
            path: path.into(),
            parts: parts.into(),
            topics,
            start: Duration::from_nanos(spans.iter().map(|span| span.start).min().unwrap_or(0)),
            end: Duration::from_nanos(spans.iter().map(|span| span.end).max().unwrap_or(0)),
            warnings,
        })
    }

    /// The place in [`Bag::topics`] of the topic `name`, whose leading `/` may be left out. If it
    /// was recorded with several types, that of the one with the most messages.
    pub fn topic(&self, name: &str) -> Result<usize, BagError> {
        let name = absolute(name);
        let named = self.topics.iter().enumerate().filter(|(_, topic)| topic.name == name);
        named.max_by_key(|(_, topic)| topic.count).map(|(place, _)| place).ok_or_else(|| {
            let names = || self.topics.iter().map(|topic| topic.name.as_str());
            // The usual cause is a namespace on one side only.
            let nested = names().filter(|other| other.ends_with(&name) || name.ends_with(other));
            let mut similar: Vec<_> = nested.take(3).chain(nearest(&name, names())).collect();
            similar.sort_unstable();
            similar.dedup();
            let nearest = similar.into_iter().map(String::from).collect();
            BagError::NoTopic { path: self.path.clone(), name: name.clone(), nearest }
        })
    }

    /// Offers `interfaces` every definition that the bag embeds.
    pub fn add_definitions_to(&self, interfaces: &Interfaces) {
        for topic in &self.topics {
            if let Some(text) = &topic.definition {
                interfaces.add_definitions(&topic.type_name, text);
            }
        }
    }

    /// The messages of `topics` whose times are in `window`, in time order. Before them comes the
    /// last earlier message of each latched topic, with its own time.
    pub fn read(
        &self,
        topics: &[usize],
        window: impl RangeBounds<Duration>,
    ) -> Result<Messages, BagError> {
        let mut chosen = topics.iter().map(|&place| &self.topics[place]);
        if let Some(topic) = chosen.find(|topic| topic.encoding != "cdr") {
            let (topic, encoding) = (topic.name.clone(), topic.encoding.clone());
            return Err(BagError::NotCdr { path: self.path.clone(), topic, encoding });
        }
        Messages::new(&self.parts, &self.topics, topics, window)
    }
}

/// Adds one file's channel to the bag's topics, and gives its place there.
fn merge(
    mut channel: Topic,
    topics: &mut Vec<Topic>,
    places: &mut HashMap<[String; 3], usize>,
) -> usize {
    channel.name = absolute(&channel.name);
    let key = [&channel.name, &channel.type_name, &channel.encoding].map(String::clone);
    let place = *places.entry(key).or_insert(topics.len());
    match topics.get_mut(place) {
        Some(topic) => {
            topic.count = topic.count.saturating_add(channel.count);
            topic.latched |= channel.latched;
            topic.definition = topic.definition.take().or(channel.definition);
        }
        None => topics.push(channel),
    }
    place
}

fn absolute(name: &str) -> String {
    format!("/{}", name.trim_start_matches('/'))
}
