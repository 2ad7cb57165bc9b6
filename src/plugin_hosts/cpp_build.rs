//! Compiling the C++ host against the user's own BehaviorTree.CPP, and keeping it for next time.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::engine::{Dialect, Result};

pub(super) const PROGRAM: &str = "tickwood_plugin_host";

/// CMake lists the libraries that it has linked here.
const LINKED: &str = "linked.txt";

/// Their sizes and times when the host was built.
const STAMP: &str = "stamp.txt";

/// How much of a failed build's output an error shows.
const SHOWN_LINES: usize = 25;

/// Make and the linker give the cause before the first line that says "error".
const LINES_BEFORE_ERROR: usize = 5;

macro_rules! sources {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("cpp/", $name)))),*]
    };
}

const SOURCES: [(&str, &str); 15] = sources!(
    "CMakeLists.txt",
    "board.hpp",
    "channel.hpp",
    "child.hpp",
    "codecs.cpp",
    "codecs.hpp",
    "converter.hpp",
    "host.hpp",
    "json.hpp",
    "library.hpp",
    "main.cpp",
    "plugins.hpp",
    "ros.cpp",
    "ros.hpp",
    "value.hpp"
);

/// Builds the host unless the cache has one for this workspace, whose libraries are as they were.
pub(super) fn cached_cpp_host(version: Option<Dialect>) -> Result<PathBuf> {
    let home = || Some(PathBuf::from(env::var_os("HOME")?).join(".cache"));
    let cache =
        env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from).or_else(home);
    let cache =
        cache.ok_or("there is no `HOME` to keep the C++ host in: set that or `XDG_CACHE_HOME`")?;
    let mut key = DefaultHasher::new();
    (SOURCES, version.map(|version| version == Dialect::V3), prefixes()).hash(&mut key);
    let folder = cache.join(format!("tickwood/plugin-host-{:016x}", key.finish()));
    let is_current =
        || fs::read_to_string(folder.join(STAMP)).is_ok_and(|then| then == stamp(&folder));
    if !is_current() {
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock =
            lock.map_err(|cause| format!("cannot write to `{}`: {cause}", folder.display()))?;
        // Another start may be building it.
        lock.lock()?;
        if !is_current() {
            log::info!(
                "building the host for C++ plugins, once for this workspace, in `{}`",
                folder.display()
            );
            build_cpp_host(&folder, version)?;
            fs::write(folder.join(STAMP), stamp(&folder))?;
        }
    }
    Ok(folder.join(PROGRAM))
}

/// Builds the host into `folder`. With no `version` it is for the newest that CMake finds.
pub(crate) fn build_cpp_host(folder: &Path, version: Option<Dialect>) -> Result<()> {
    let work = folder.join(format!("{PROGRAM}.build"));
    // A build that was killed leaves one.
    let _ = fs::remove_dir_all(&work);
    fs::create_dir_all(&work)
        .map_err(|cause| format!("cannot write to `{}`: {cause}", folder.display()))?;
    let built = build_in(&work, version).and_then(|()| {
        Ok([PROGRAM, LINKED]
            .iter()
            .try_for_each(|name| fs::rename(work.join("out").join(name), folder.join(name)))?)
    });
    let _ = fs::remove_dir_all(&work);
    built
}

fn build_in(work: &Path, version: Option<Dialect>) -> Result<()> {
    SOURCES.iter().try_for_each(|(name, text)| fs::write(work.join(name), text))?;
    let version = version.map_or("", |version| if version == Dialect::V3 { "3" } else { "4" });
    cmake(work, &["-S", ".", "-B", "out", "-Wno-dev", &format!("-DBTCPP_VERSION={version}")])?;
    cmake(work, &["--build", "out", "--parallel", "3"])
}

/// Logs its progress.
fn cmake(folder: &Path, arguments: &[&str]) -> Result<()> {
    let ((output, writer), mut command) = (io::pipe()?, Command::new("cmake"));
    command.args(arguments).current_dir(folder).env("CMAKE_PREFIX_PATH", prefixes());
    let child = command.stdin(Stdio::null()).stderr(writer.try_clone()?).stdout(writer).spawn();
    let mut child = child.map_err(|cause| {
        format!("cannot run `cmake` ({cause}): install `cmake` and `g++`, or name a `host` that `tickwood plugin-host` has built")
    })?;
    drop(command);
    let mut lines = Vec::new();
    for line in BufReader::new(output).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if let Some(progress) =
            line.strip_prefix("-- tickwood: ").or(line.starts_with('[').then_some(&line))
        {
            log::info!("{progress}");
        }
        lines.push(line);
    }
    if child.wait()?.success() {
        return Ok(());
    }
    if let Some(advice) = lines.iter().find_map(|line| line.strip_prefix("-- missing: ")) {
        return Err(advice.into());
    }
    let log = folder.with_extension("log");
    fs::write(&log, lines.join("\n"))?;
    let start = match lines.iter().position(|line| line.to_lowercase().contains("error")) {
        Some(error) => error.saturating_sub(LINES_BEFORE_ERROR),
        None => lines.len().saturating_sub(SHOWN_LINES),
    };
    let shown = lines[start..lines.len().min(start + SHOWN_LINES)].join("\n");
    Err(format!("the C++ host does not build; `{}` has all of this:\n{shown}", log.display())
        .into())
}

/// ROS's own set-up script leaves its prefix out of CMake's variable.
fn prefixes() -> OsString {
    let lists = ["CMAKE_PREFIX_PATH", "AMENT_PREFIX_PATH"]
        .map(|name| env::var_os(name).unwrap_or_default());
    let all = lists
        .iter()
        .flat_map(env::split_paths)
        .filter_map(|prefix| std::path::absolute(prefix).ok());
    env::join_paths(all).unwrap_or_default()
}

/// It changes when the program goes, or one of its libraries is upgraded.
fn stamp(folder: &Path) -> String {
    let linked = fs::read_to_string(folder.join(LINKED)).unwrap_or_default();
    let files = linked.lines().map(PathBuf::from).chain([folder.join(PROGRAM)]);
    let about = |file: PathBuf| file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
    format!("{:?}", Vec::from_iter(files.map(about)))
}
