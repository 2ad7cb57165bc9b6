//! The files that a replay writes for viewers: the page, and Groot2's log.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::time::Duration;

use clap::Args;

use super::Failure;
use crate::load::{Diagnostic, LoadError};
use crate::mission::{Mission, NamedChange};
use crate::sim::Replay;
use crate::view::groot2;
use crate::view::page::{self, Timeline};

#[derive(Args)]
pub(super) struct ExportOptions {
    /// Also write the run as one web page, with a timeline
    #[arg(long, value_name = "FILE")]
    html: Option<String>,
    /// Also write the run as a log for Groot2
    #[arg(long, value_name = "FILE")]
    btlog: Option<String>,
}

impl ExportOptions {
    pub fn create(self, mission: &Mission) -> Result<Exports, Failure> {
        if let Some(path) = self.html.as_ref().filter(|html| Some(*html) == self.btlog.as_ref()) {
            return Err(unwritable(path, "it is given for both --html and --btlog"));
        }
        Ok(Exports {
            btlog: self.btlog.map(|path| Btlog::create(path, mission)).transpose()?,
            html: self.html.map(|path| Html::create(path, mission)).transpose()?,
        })
    }
}

pub(super) struct Exports {
    html: Option<Html>,
    btlog: Option<Btlog>,
}

impl Exports {
    /// After each step of the replay, with that step's transitions.
    pub fn add(&mut self, replay: &Replay, changes: &[NamedChange]) -> Result<(), Failure> {
        if let Some(Html { output, timeline }) = &mut self.html {
            output.write(timeline.advance(&replay.mission, changes, replay.now).as_bytes())?;
        }
        self.btlog.as_mut().map_or(Ok(()), |btlog| btlog.add(replay, changes))
    }

    pub fn close(self, replay: &Replay) -> Result<(), Failure> {
        if let Some(Html { mut output, mut timeline }) = self.html {
            output.write(timeline.finish(&replay.mission, replay.now).as_bytes())?;
            output.write(page::CLOSING.as_bytes())?;
            output.close()?;
        }
        self.btlog.map_or(Ok(()), |btlog| btlog.close(replay))
    }
}

struct Output {
    path: String,
    file: BufWriter<File>,
}

fn unwritable(path: &str, cause: impl std::fmt::Display) -> Failure {
    LoadError::from(Diagnostic::of_file("cannot-write", path, cause)).into()
}

/// Whether there is a file with something in it, and no `mark` near its start. The order of a
/// command's files is easily mistaken, and a recording cannot be made again.
pub(super) fn is_another_kind_of_file(path: &Path, mark: &str) -> bool {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    }
    !start.is_empty() && !String::from_utf8_lossy(&start).to_lowercase().contains(mark)
}

impl Output {
    /// It replaces only a file that has `mark`, in lower case, near its start.
    fn create(path: String, mark: &str) -> Result<Self, Failure> {
        if is_another_kind_of_file(path.as_ref(), mark) {
            let cause = "it would overwrite a file of another kind, perhaps the recording itself";
            return Err(unwritable(&path, cause));
        }
        let file = File::create(&path).map_err(|cause| unwritable(&path, cause))?;
        Ok(Output { path, file: BufWriter::new(file) })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.file.write_all(bytes).map_err(|cause| unwritable(&self.path, cause))
    }

    fn close(mut self) -> Result<(), Failure> {
        self.file.flush().map_err(|cause| unwritable(&self.path, cause))
    }
}

struct Html {
    output: Output,
    timeline: Timeline,
}

impl Html {
    fn create(path: String, mission: &Mission) -> Result<Self, Failure> {
        let (mut output, mut timeline) =
            (Output::create(path, "<!doctype html")?, Timeline::new(mission));
        output.write(page::OPENING.as_bytes())?;
        output.write(timeline.advance(mission, &[], Duration::ZERO).as_bytes())?;
        Ok(Html { output, timeline })
    }
}

/// The format holds one tree, which is the first that does anything.
struct Btlog {
    output: Output,
    description: String,
    generation: u64,
    has_header: bool,
    is_same_tree: bool,
}

impl Btlog {
    fn create(path: String, mission: &Mission) -> Result<Self, Failure> {
        if !path.ends_with(".btlog") {
            return Err(unwritable(&path, "Groot2 opens only files that end in `.btlog`"));
        }
        Ok(Btlog {
            output: Output::create(path, "btcpp4-filelogger")?,
            description: mission.description(),
            generation: mission.tree_generation(),
            has_header: false,
            is_same_tree: true,
        })
    }

    fn add(&mut self, replay: &Replay, changes: &[NamedChange]) -> Result<(), Failure> {
        let (mission, time) = (&replay.mission, replay.now);
        let generation = mission.tree_generation();
        if std::mem::replace(&mut self.generation, generation) != generation {
            let description = mission.description();
            if !self.has_header {
                self.description = description;
            } else if description != self.description && std::mem::take(&mut self.is_same_tree) {
                let (path, time) = (&self.output.path, time.as_secs_f64());
                log::warn!("{path} ends at {time:.3} s, where another tree is loaded");
            }
        }
        if changes.is_empty() || !self.is_same_tree {
            return Ok(());
        }
        self.begin(replay)?;
        let mut transitions = changes.iter().map(|named| groot2::transition(time, &named.change));
        transitions.try_for_each(|bytes| self.output.write(&bytes))
    }

    fn begin(&mut self, replay: &Replay) -> Result<(), Failure> {
        if std::mem::replace(&mut self.has_header, true) {
            return Ok(());
        }
        groot2::check_size(replay.mission.node_states().len())
            .map_err(|cause| unwritable(&self.output.path, cause))?;
        self.output.write(&groot2::log_header(&self.description, replay.start.unwrap_or_default()))
    }

    fn close(mut self, replay: &Replay) -> Result<(), Failure> {
        self.begin(replay)?;
        self.output.close()
    }
}
