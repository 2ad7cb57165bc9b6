//! A bag's messages as events for the tree's subscriptions.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::iter::{Chain, Flatten};
use std::option;
use std::sync::Arc;
use std::time::Duration;

use super::{BagUse, find_subscriptions, full_name};
use crate::bag::read::{Bag, Entry, Messages, Topic};
use crate::engine::listed;
use crate::load::{Diagnostic, LoadError};
use crate::message::{Message, Schema};
use crate::protocol::{Endpoint, EndpointId, EndpointKind, Event};

/// A bag is longer only if the recorder's clock jumped, as from 1970 to the present. Ticking through
/// the gap would never end.
const MOST_DAYS: u64 = 30;
const DAY: Duration = Duration::from_hours(24);

pub(super) fn bag_error(path: &str, cause: impl Display) -> LoadError {
    Diagnostic::of_file("bad-bag", path, cause).into()
}

/// After a slip in `remap` the tree would read another topic than was meant, or none.
fn check_remap(bag: &Bag, usage: &BagUse, endpoints: &[Endpoint]) -> Result<(), LoadError> {
    let error = |cause: &dyn Display| bag_error(&usage.path, format_args!("`remap`: {cause}"));
    let mut taken = BTreeMap::new();
    for (from, to) in &usage.remap {
        if ["_action/status", "_service_event"]
            .iter()
            .any(|part| bag.topic(&format!("{from}/{part}")).is_ok())
        {
            continue;
        }
        bag.topic(from).map_err(|cause| error(&cause))?;
        if let Some(other) = taken.insert(full_name(to), from) {
            return Err(error(&format_args!("both `{other}` and `{from}` become `{to}`")));
        }
        if let Err(unused) = find_subscriptions(endpoints, to) {
            log::warn!("`remap`: {unused}");
        }
    }
    Ok(())
}

fn has_type(topic: &Topic, schema: &Schema) -> bool {
    topic.type_name.replace("/msg/", "/") == schema.name().replace("/msg/", "/")
}

/// The subscriptions to one topic of the bag.
struct Audience {
    topic: String,
    schema: Arc<Schema>,
    subscriptions: Vec<EndpointId>,
}

pub(super) struct BagPlayer {
    path: String,
    messages: Chain<Flatten<option::IntoIter<Messages>>, Messages>,
    next: Option<Entry>,
    audiences: BTreeMap<usize, Audience>,
    /// The bag's time at which the virtual clock reads 0.
    pub origin: Duration,
    pub length: Duration,
    /// What the tree reads and the bag lacks.
    pub missing: Vec<String>,
}

impl BagPlayer {
    /// A topic that the bag lacks is a warning, unless `comes_from_elsewhere`.
    pub fn new(
        bag: &Bag,
        usage: &BagUse,
        endpoints: &[Endpoint],
        comes_from_elsewhere: impl Fn(&str) -> bool,
    ) -> Result<BagPlayer, LoadError> {
        let error = |cause: &dyn Display| bag_error(&usage.path, cause);
        check_remap(bag, usage, endpoints)?;
        let (mut audiences, mut missing, mut statics) = (BTreeMap::new(), Vec::new(), None);
        for (index, endpoint) in endpoints.iter().enumerate() {
            let EndpointKind::Subscription(schema, _) = &endpoint.kind else { continue };
            let name = full_name(&endpoint.name);
            let remapped =
                usage.remap.iter().find(|(_, to)| full_name(to) == name).map(|(from, _)| from);
            let is_taken =
                remapped.is_none() && usage.remap.keys().any(|from| full_name(from) == name);
            let found = match bag.topic(remapped.unwrap_or(&name)) {
                Ok(_) if is_taken => Err("`remap` gives that topic another name".into()),
                Ok(place) if bag.topics[place].count == 0 => {
                    Err(format!("{} has no message on it", usage.path))
                }
                found => found.map_err(|cause| cause.to_string()),
            };
            let place = match found {
                Ok(place) => place,
                Err(_) if comes_from_elsewhere(&name) => continue,
                Err(cause) => {
                    log::warn!("the tree reads `{name}`, but {cause}");
                    let alike = bag.topics.iter().filter(|it| it.count > 0 && has_type(it, schema));
                    let alike = listed(alike.map(|topic| &*topic.name));
                    if !alike.is_empty() {
                        log::warn!("`remap` can give it a topic of the same type: {alike}");
                    }
                    missing.push(name);
                    continue;
                }
            };
            let topic = &bag.topics[place];
            if !has_type(topic, schema) {
                return Err(error(&format_args!(
                    "`{}` is a {}, but the tree reads it as {}",
                    topic.name,
                    topic.type_name,
                    schema.name()
                )));
            }
            statics = statics.or((name == "/tf_static").then_some(place));
            let audience = || Audience {
                topic: topic.name.clone(),
                schema: schema.clone(),
                subscriptions: Vec::new(),
            };
            audiences.entry(place).or_insert_with(audience).subscriptions.push(EndpointId(index));
        }

        let origin = bag.start.saturating_add(Duration::from_millis(usage.start_ms));
        let end = usage.end_ms.map_or(bag.end, |end| {
            bag.end.min(bag.start.saturating_add(Duration::from_millis(end)))
        });
        let Some(length) = end.checked_sub(origin) else {
            let (start, last) = (usage.start_ms, (end - bag.start).as_millis());
            return Err(error(&format_args!(
                "`start_ms` is {start}, but the bag or its window ends at {last} ms"
            )));
        };
        let topics: Vec<_> = audiences.keys().copied().collect();
        // Static transforms are sent once, before any window that starts late.
        let statics = statics.filter(|_| usage.start_ms > 0);
        let earlier = statics.map(|place| bag.read(&[place], ..origin)).transpose();
        let earlier = earlier.map_err(|cause| error(&cause))?.into_iter().flatten();
        let mut messages =
            earlier.chain(bag.read(&topics, origin..=end).map_err(|cause| error(&cause))?);
        let next = messages.next().transpose().map_err(|cause| error(&cause))?;
        Ok(BagPlayer {
            path: usage.path.clone(),
            messages,
            next,
            audiences,
            origin,
            length,
            missing,
        })
    }

    pub fn check_length(&self) -> Result<(), LoadError> {
        let (days, last) = (self.length.as_secs() / DAY.as_secs(), self.length.as_millis());
        if days < MOST_DAYS {
            return Ok(());
        }
        let cause = format!(
            "it lasts {days} days ({last} ms), and the limit is {MOST_DAYS}; if the recorder's \
             clock jumped, choose a part with `start_ms` and `end_ms`"
        );
        Err(bag_error(&self.path, cause))
    }

    pub fn next_time(&self) -> Option<Duration> {
        self.next.as_ref().map(|entry| entry.time.saturating_sub(self.origin))
    }

    /// Delivers the next message if it is due by `now`, after all that were latched before the window.
    pub fn play(&mut self, now: Duration, mut deliver: impl FnMut(Event)) -> Result<(), LoadError> {
        let now = self.origin.saturating_add(now);
        while let Some(entry) = self.next.take_if(|entry| entry.time <= now) {
            let is_in_window = entry.time >= self.origin;
            self.deliver(entry, &mut deliver)?;
            self.next =
                self.messages.next().transpose().map_err(|cause| bag_error(&self.path, cause))?;
            if is_in_window {
                break;
            }
        }
        Ok(())
    }

    fn deliver(&self, entry: Entry, deliver: &mut impl FnMut(Event)) -> Result<(), LoadError> {
        let time = entry.time.saturating_sub(self.origin);
        let Audience { topic, schema, subscriptions } = &self.audiences[&entry.topic];
        let message = Message::from_cdr(schema, entry.cdr).map_err(|cause| {
            let advice = "if the bag's definition is wrong, give the right one with `--interfaces`";
            bag_error(
                &self.path,
                format_args!("`{topic}` at {} ms: {cause}; {advice}", time.as_millis()),
            )
        })?;
        for &subscription in subscriptions {
            deliver(Event::Received { subscription, message: message.clone() });
        }
        Ok(())
    }
}
