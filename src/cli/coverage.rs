//! Coverage as an lcov file, and in a few lines for people.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::load::locate;
use crate::mission::{Coverage, ElementPlace, NodeCounts};
use crate::view::text::plain;

/// Built-in nodes of which it says nothing that they never failed.
const NEVER_FAILING: [&str; 7] =
    ["AlwaysSuccess", "ForceSuccess", "Log", "Script", "SetBlackboard", "Sleep", "UnsetBlackboard"];

/// A longer list of nodes is cut.
const MOST_NAMES: usize = 12;

type Counted<'a> = (&'a ElementPlace, &'a NodeCounts);

/// With each file under one name, however the tests spell it, and none that is not on the disk.
pub(super) fn of_files(coverage: Coverage) -> Coverage {
    let mut merged = Coverage::default();
    for (place, counts) in coverage.0 {
        if let Ok(path) = locate(&place.file).and_then(|path| path.canonicalize()) {
            *merged
                .0
                .entry(ElementPlace { file: path.display().to_string(), ..place })
                .or_default() += counts;
        }
    }
    merged
}

/// A line's count is how often its nodes started. Each node has two branches: SUCCESS and FAILURE.
pub(super) fn lcov(coverage: &Coverage) -> String {
    let (all, mut text) = (Vec::from_iter(&coverage.0), String::new());
    for file in all.chunk_by(|a, b| a.0.file == b.0.file) {
        let lines = Vec::from_iter(file.chunk_by(|a, b| a.0.line == b.0.line));
        let starts = |line: &[Counted]| line.iter().map(|(_, counts)| counts.starts).sum::<u64>();
        let _ = writeln!(text, "TN:\nSF:{}", plain(&file[0].0.file));
        for line in &lines {
            let number = line[0].0.line;
            let _ = writeln!(text, "DA:{number},{}", starts(line));
            for (block, (_, counts)) in line.iter().enumerate() {
                for (branch, taken) in [counts.successes, counts.failures].into_iter().enumerate() {
                    let taken = if starts(line) == 0 { "-".into() } else { taken.to_string() };
                    let _ = writeln!(text, "BRDA:{number},{block},{branch},{taken}");
                }
            }
        }
        let taken =
            file.iter().flat_map(|(_, it)| [it.successes, it.failures]).filter(|count| *count > 0);
        let _ = writeln!(text, "BRF:{}\nBRH:{}", 2 * file.len(), taken.count());
        let hit = lines.iter().filter(|line| starts(line) > 0).count();
        let _ = writeln!(text, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
    }
    text
}

/// `None` if there are none.
fn names<'a>(nodes: impl Iterator<Item = Counted<'a>>) -> Option<String> {
    let mut names = Vec::from_iter(
        nodes.map(|(place, _)| format!("`{}` (line {})", plain(&place.name), place.line)),
    );
    if names.len() > MOST_NAMES {
        let more = format!("and {} more", names.split_off(MOST_NAMES - 1).len());
        names.push(more);
    }
    (!names.is_empty()).then(|| names.join(", "))
}

pub(super) fn never_run(coverage: &Coverage) -> Option<String> {
    names(coverage.0.iter().filter(|(_, counts)| counts.starts == 0))
}

pub(super) fn summary(coverage: &Coverage) -> String {
    let (mut trees, mut text) = (BTreeMap::<_, Vec<Counted>>::new(), String::new());
    coverage
        .0
        .iter()
        .for_each(|node| trees.entry((&node.0.file, &node.0.tree)).or_default().push(node));
    let here = std::env::current_dir().unwrap_or_default();
    for ((file, tree), nodes) in trees {
        let (ran, unrun): (Vec<_>, Vec<_>) =
            nodes.iter().partition(|(_, counts)| counts.starts > 0);
        let file = std::path::Path::new(file);
        let name = format!("{tree} ({})", file.strip_prefix(&here).unwrap_or(file).display());
        let _ = writeln!(text, "{}: {} of {} nodes ran", plain(&name), ran.len(), nodes.len());
        let unfailed = ran.into_iter().filter(|(place, counts): &Counted| {
            counts.failures == 0 && !NEVER_FAILING.contains(&&*place.id)
        });
        for (label, names) in
            [("never ran", names(unrun.into_iter())), ("never failed", names(unfailed))]
        {
            text.extend(names.map(|names| format!("    {label}: {names}\n")));
        }
    }
    text
}
