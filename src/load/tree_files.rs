//! The tree files that `check` looks at: those that are named, and those below the folders that are.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::documents::read_group;
use super::folders::files_below;
use super::{Diagnostic, Files, Report, locate};
use crate::engine::Result;
use crate::xml::{Document, Source, opening_tags};

/// A folder with one of these holds copies, or is set aside. colcon marks `build`, `install` and
/// `log` so, and Cargo marks `target`.
const IGNORE_MARKS: [&str; 5] =
    ["COLCON_IGNORE", "AMENT_IGNORE", "CATKIN_IGNORE", "CACHEDIR.TAG", "CMakeCache.txt"];

/// Enough of a file to tell its kind, after any comment on its licence.
const START_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(crate) struct TreeFiles {
    /// A file of a folder that another one includes is loaded with that, and not again alone, where
    /// it might lack a main tree, its siblings' trees and its caller's entries.
    pub to_load: Vec<String>,
    /// Those too.
    pub count: usize,
    /// One for each folder that cannot be read, or has no tree file.
    pub errors: Vec<Diagnostic>,
}

impl TreeFiles {
    pub fn find(names: &[String]) -> TreeFiles {
        let (mut all, mut seen) = (TreeFiles::default(), HashSet::default());
        let mut is_new = |name: &str| {
            locate(name).and_then(|path| path.canonicalize()).ok().is_none_or(|it| seen.insert(it))
        };
        for name in names {
            if !locate(name).is_ok_and(|path| path.is_dir()) {
                is_new(name);
                all.to_load.push(name.clone());
                all.count += 1;
                continue;
            }
            let problem = match trees_below(name) {
                Ok(found) if found.is_empty() => format!("there is no tree file below `{name}`"),
                Ok(mut found) => {
                    found.retain(|file| is_new(file));
                    all.count += found.len();
                    all.to_load.extend(not_included(found));
                    continue;
                }
                Err(cause) => format!("cannot read `{name}`: {cause}"),
            };
            all.errors.push(Diagnostic::of_file("unreadable-file", name, problem));
        }
        all
    }
}

fn trees_below(folder: &str) -> Result<Vec<String>> {
    let (top, mut searched) = (locate(folder)?.canonicalize()?, HashSet::default());
    let is_searched = |path: &Path| {
        // A link may lead above the top, or to a folder that another link has led to.
        !IGNORE_MARKS.iter().any(|mark| path.join(mark).exists())
            && path
                .canonicalize()
                .is_ok_and(|real| !top.starts_with(&real) && searched.insert(real))
    };
    let mut found = files_below(folder, &["xml", "btproj"], is_searched)?;
    found.retain(|file| is_tree_file(file));
    Ok(found)
}

/// A broken one counts, and so does a file too broken to tell its kind.
fn is_tree_file(name: &str) -> bool {
    let Ok(source) = Files::default().read(name) else {
        let mut start = Vec::new();
        let file = locate(name).and_then(File::open);
        let _ = file.and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
        return begins_like_a_tree(&String::from_utf8_lossy(&start));
    };
    let Ok(Document { root, .. }) = Document::parse(source.clone()) else {
        return begins_like_a_tree(&source.text);
    };
    // Other formats have a `<root>` too, and a file of models alone has nothing to check.
    let tags = || root.children.iter().map(|child| &*child.tag);
    let has_only_models = tags().next().is_some() && tags().all(|tag| tag == "TreeNodesModel");
    let has_format =
        ["BTCPP_format", "main_tree_to_execute"].iter().any(|it| root.value(it).is_some());
    !has_only_models && (has_format || tags().any(|tag| is_tree_tag(tag) || tag == "include"))
}

fn begins_like_a_tree(text: &str) -> bool {
    // UTF-16 with no byte-order mark is refused, but its tags can still be made out.
    let tags = Vec::from_iter(opening_tags(&text.replace('\0', "")).take(2));
    tags.first().is_none_or(|top| top.eq_ignore_ascii_case("root"))
        || tags.iter().any(|tag| is_tree_tag(tag))
}

fn is_tree_tag(tag: &str) -> bool {
    ["BehaviorTree", "BehaviourTree"].iter().any(|it| tag.eq_ignore_ascii_case(it))
}

/// Files that include each other are all kept, so that the cycle is reported.
fn not_included(names: Vec<String>) -> Vec<String> {
    let mut files = Files::default();
    let sources = Vec::from_iter(names.iter().map(|name| files.read(name).ok()));
    let identity = |source: &Arc<Source>| source.identity.clone();
    let mut inclusions = HashSet::default();
    for top in sources.iter().flatten() {
        let group = read_group(top.clone(), &mut files, &mut Report::default());
        inclusions.extend(group.iter().flatten().map(|it| (identity(top), identity(&it.source))));
    }
    let is_one_way =
        |(top, inner): &&(String, String)| !inclusions.contains(&(inner.clone(), top.clone()));
    let included = HashSet::from_iter(inclusions.iter().filter(is_one_way).map(|(_, inner)| inner));
    let is_kept = |source: &Option<Arc<Source>>| {
        source.as_ref().is_none_or(|it| !included.contains(&it.identity))
    };
    names
        .into_iter()
        .zip(&sources)
        .filter(|(_, source)| is_kept(source))
        .map(|(name, _)| name)
        .collect()
}
