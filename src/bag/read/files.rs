//! Which files make up a bag. They are the truth, and `metadata.yaml` is a hint.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::error::{BagError, MetadataError};
use crate::config::yaml;

const METADATA: &str = "metadata.yaml";

#[derive(Default, Deserialize)]
struct Metadata {
    rosbag2_bagfile_information: Information,
}

#[derive(Default, Deserialize)]
struct Information {
    relative_file_paths: Vec<PathBuf>,
}

/// The storage files of the bag at `path`, in order.
pub(super) fn storage_files(
    path: &Path,
    warnings: &mut Vec<String>,
) -> Result<Vec<PathBuf>, BagError> {
    let folder = match fs::metadata(path).map_err(BagError::in_file(path))? {
        kind if kind.is_dir() => path.into(),
        _ if path.ends_with(METADATA) => Path::new(".").join(path).with_file_name(""),
        _ => return Ok(vec![path.into()]),
    };
    let present = storage_names(&folder).map_err(BagError::in_file(path))?;
    let metadata = folder.join(METADATA);
    let mut warn = |warning: String| warnings.push(format!("{}: {warning}", metadata.display()));
    let listed = listed_names(&metadata).unwrap_or_else(|cause| {
        warn(format!("it is ignored, as it cannot be read: {cause}"));
        Vec::new()
    });
    let mut found = Vec::new();
    for name in listed {
        // A file may have been packed or unpacked since it was listed.
        let forms = [name.clone(), unpacked_name(&name).into(), format!("{name}.zstd")];
        match forms.into_iter().find(|form| folder.join(form).is_file()) {
            Some(form) => found.push(form),
            None => warn(format!("it lists `{name}`, which is missing")),
        }
    }

    let names = if found.is_empty() {
        one_recording(path, present)?
    } else {
        let read: HashSet<_> = found.iter().map(|name| unpacked_name(name)).collect();
        let unlisted = present.iter().filter(|name| !read.contains(unpacked_name(name)));
        unlisted.for_each(|name| warn(format!("it does not list `{name}`, which is left out")));
        found
    };
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// The names in the metadata, without the bag's folder, which some versions put before them.
fn listed_names(metadata: &Path) -> Result<Vec<String>, MetadataError> {
    if !metadata.is_file() {
        return Ok(Vec::new());
    }
    let (metadata, _) =
        yaml::read::<Metadata>(&metadata.to_string_lossy()).map_err(|error| MetadataError {
            problems: error.diagnostics().iter().map(|one| one.message.clone()).collect(),
        })?;
    let paths = metadata.rosbag2_bagfile_information.relative_file_paths;
    let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
    let mut seen = HashSet::new();
    Ok(names.filter(|name| seen.insert(unpacked_name(name))).map(String::from).collect())
}

/// The names of the folder's storage files, sorted by recording and then by number.
fn storage_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let Ok(name) = entry?.file_name().into_string() else { continue };
        let is_storage = [".mcap", ".db3"].iter().any(|end| unpacked_name(&name).ends_with(end));
        // macOS leaves a hidden twin of every file on a memory stick.
        if is_storage && !name.starts_with('.') && folder.join(&name).is_file() {
            names.push(name);
        }
    }
    names.sort_by(|a, b| (recording_and_number(a), a).cmp(&(recording_and_number(b), b)));
    // A file beside its packed copy is the whole one: packing was under way.
    names.dedup_by(|later, earlier| unpacked_name(later) == earlier);
    Ok(names)
}

fn one_recording(path: &Path, names: Vec<String>) -> Result<Vec<String>, BagError> {
    let first = names.first().ok_or_else(|| BagError::NoStorage { path: path.into() })?;
    let follows = |pair: &[String]| {
        let (earlier, later) = (recording_and_number(&pair[0]), recording_and_number(&pair[1]));
        earlier.0 == later.0 && earlier.1.is_some() && earlier.1 < later.1
    };
    match names.windows(2).find(|pair| !follows(pair)) {
        Some(pair) => {
            let (first, second) = (first.clone(), pair[1].clone());
            Err(BagError::SeveralBags { path: path.into(), first, second })
        }
        None => Ok(names),
    }
}

fn unpacked_name(name: &str) -> &str {
    name.strip_suffix(".zstd").unwrap_or(name)
}

/// `run` and 12 for `run_12.mcap`, and for `12_run_2026_01_31-23_59_59.mcap` as newer recorders
/// name it.
fn recording_and_number(name: &str) -> (&str, Option<u64>) {
    let stem = unpacked_name(name).rsplit_once('.').map_or(name, |(stem, _)| stem);
    let newer = without_time(stem).and_then(|rest| rest.split_once('_')).map(|(n, run)| (run, n));
    let mut readings = newer.into_iter().chain(stem.rsplit_once('_'));
    readings.find_map(|(run, n)| Some((run, Some(n.parse().ok()?)))).unwrap_or((stem, None))
}

fn without_time(stem: &str) -> Option<&str> {
    const SHAPE: &str = "_0000_00_00-00_00_00";
    let (rest, time) = stem.split_at_checked(stem.len().checked_sub(SHAPE.len())?)?;
    (time.replace(|digit: char| digit.is_ascii_digit(), "0") == SHAPE).then_some(rest)
}
