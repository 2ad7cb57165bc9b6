//! The XML files that a folder stands for, in the config file's `trees` and on the command line.

use std::path::Path;
use std::sync::Arc;

use walkdir::WalkDir;

use super::Files;
use super::files::locate;
use crate::engine::Result;
use crate::xml::Source;

/// Marks a list of files among the files that were read, so that a replay needs no folder.
const LISTING: &str = " (listing)";

/// So that a name such as `/` is refused, and not searched.
const MAX_ENTRIES: usize = 100_000;

impl Files {
    /// `name` itself if that is a file, and else the `.xml` files below it in the order of their names.
    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        let key = format!("{name}{LISTING}");
        if !self.sources.contains_key(&key) {
            let listing = Source::new(&key, &find_files(name)?.join("\n"))?;
            self.sources.insert(key.clone(), Arc::new(listing));
        }
        Ok(self.sources[&key].text.lines().map(String::from).collect())
    }

    /// The listings, and the files in them.
    pub fn listed(&self) -> impl Iterator<Item = &str> {
        let listings = self.sources.iter().filter(|(name, _)| name.ends_with(LISTING));
        listings.flat_map(|(name, listing)| listing.text.lines().chain([&**name]))
    }
}

fn find_files(name: &str) -> Result<Vec<String>> {
    if !locate(name)?.metadata()?.is_dir() {
        return Ok(vec![name.into()]);
    }
    files_below(name, &["xml"], |_| true)
}

/// The files with those extensions below the folder `name`, in the order of their names. Hidden
/// ones are left out, and so are the folders that are not `is_searched`.
pub(super) fn files_below(
    name: &str,
    extensions: &[&str],
    mut is_searched: impl FnMut(&Path) -> bool,
) -> Result<Vec<String>> {
    let (top, mut found) = (locate(name)?, Vec::new());
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !entry.file_name().as_encoded_bytes().starts_with(b".")
                && (!entry.file_type().is_dir() || is_searched(entry.path()))
    };
    for (count, entry) in WalkDir::new(&top)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
        .enumerate()
    {
        let entry = match entry {
            // A symlink install leaves links to files that are gone.
            Err(error) if error.path().is_some_and(|it| it.is_symlink() && !it.exists()) => {
                continue;
            }
            // All that a loop leads to is found without it.
            Err(error) if error.loop_ancestor().is_some() => continue,
            entry => entry?,
        };
        if count == MAX_ENTRIES {
            return Err("it holds more than 100,000 files".into());
        }
        if entry.file_type().is_file()
            && entry
                .path()
                .extension()
                .is_some_and(|it| extensions.iter().any(|wanted| it.eq_ignore_ascii_case(wanted)))
        {
            found
                .push(Path::new(name).join(entry.path().strip_prefix(&top)?).display().to_string());
        }
    }
    Ok(found)
}
