//! Warnings about the entries that the config file names.

use std::collections::BTreeSet;

use crate::config::Config;
use crate::engine::{Blackboard, nearest};
use crate::load::Report;
use crate::script::UsedNames;

/// `root` has the first values, and `used` the root keys that any tree names.
pub(super) fn lint_entries(
    config: &Config,
    root: &Blackboard,
    used: &BTreeSet<String>,
    report: &mut Report,
) {
    for kept in config.keep.iter().filter(|kept| !used.contains(&kept.value)) {
        let message = format!("no tree uses the entry `{}`", kept.value);
        let candidates = used.iter().map(String::as_str);
        let similar = report.wants_suggestions().then(|| nearest(&kept.value, candidates));
        report.add(config.warning("unused-entry", kept, message).suggest(similar.flatten()));
    }
    // A message may come before the first tick, so it is no help that a tree makes the entry.
    for code in config.topics.values().filter_map(|topic| topic.on_message.as_ref()) {
        for (name, usage) in UsedNames::of(&code.value).iter() {
            let needs_entry = usage.writes && !usage.creates && !usage.probes && name != "message";
            if needs_entry && root.stamp(name).is_none() {
                let message = format!("`on_message` changes `{name}`, which has no first value");
                let warning = config.warning("unwritten-entry", code, message);
                report.add(warning.note("give it one under `blackboard`".to_owned()));
            }
        }
    }
}
