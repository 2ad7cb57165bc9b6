//! The files that a run writes for viewers: the page, and Groot2's log.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::time::Duration;

use clap::Args;

use super::Failure;
use crate::load::{Diagnostic, LoadError};
use crate::mission::{Mission, NamedChange};
use crate::sim::{Difference, Replay};
use crate::view::groot2;
use crate::view::page::{self, RunSummary, Timeline};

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
    pub fn create(self, mission: &mut Mission) -> Result<Exports, Failure> {
        if let Some(path) = self.html.as_ref().filter(|html| Some(*html) == self.btlog.as_ref()) {
            return Err(unwritable(path, "it is given for both --html and --btlog"));
        }
        Ok(Exports {
            btlog: self.btlog.map(|path| Btlog::create(path, mission)).transpose()?,
            html: self.html.map(|path| PageFile::create(path, mission)).transpose()?,
        })
    }
}

pub(super) struct Exports {
    html: Option<PageFile>,
    btlog: Option<Btlog>,
}

impl Exports {
    /// After each step of the replay, with that step's transitions.
    pub fn add(&mut self, replay: &Replay, changes: &[NamedChange]) -> Result<(), Failure> {
        self.html.iter_mut().try_for_each(|page| page.add(&replay.mission, changes, replay.now))?;
        self.btlog.as_mut().map_or(Ok(()), |btlog| btlog.add(replay, changes))
    }

    /// `damage` is what ended the replay early.
    pub fn close(self, replay: &Replay, damage: Option<&Failure>) -> Result<(), Failure> {
        if let Some(mut page) = self.html {
            page.end_run(&replay.mission, replay.now)?;
            page.close(&RunSummary { kind: "Replay", warnings: doubts_about(replay, damage) })?;
        }
        self.btlog.map_or(Ok(()), |btlog| btlog.close(replay))
    }
}

/// Each way in which the page does not show the whole run as it was, with its time.
fn doubts_about(replay: &Replay, damage: Option<&Failure>) -> Vec<(f64, String)> {
    let differences = [
        ("transition", &replay.first_transition, "From here on, this is not what the robot did."),
        ("command", &replay.first_command, "The replay ends here."),
    ];
    let mut doubts = Vec::from_iter(differences.into_iter().filter_map(|(what, difference, effect)| {
        let Difference { time, recorded, replayed, note, .. } = difference.as_ref()?;
        let [recorded, replayed] = [recorded, replayed].map(|it| it.as_deref().unwrap_or("nothing"));
        let note = note.map(|note| format!(" Note: {note}.")).unwrap_or_default();
        let words = format!("The replay differs from the recording in a {what}. {effect} Recorded: {recorded}. Replayed: {replayed}.{note}");
        Some((time.as_secs_f64(), words))
    }));
    let is_mid_run = replay.first_command.is_none() && replay.mission.state().is_under_way();
    let mut causes = Vec::from_iter(damage.map(Failure::to_string));
    causes.extend_from_slice(replay.warnings());
    causes.extend(
        (is_mid_run && causes.is_empty()).then(|| "it ends while the tree is under way".into()),
    );
    doubts.extend(causes.iter().map(|cause| {
        (replay.now.as_secs_f64(), format!("The recording is not whole: {}", cause.trim()))
    }));
    doubts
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

/// A run as one web page.
pub(super) struct PageFile {
    output: Output,
    timeline: Timeline,
}

impl PageFile {
    pub fn create(path: String, mission: &mut Mission) -> Result<Self, Failure> {
        mission.inspect();
        mission.watch_transitions(true);
        let mut page = PageFile {
            output: Output::create(path, "<!doctype html")?,
            timeline: Timeline::default(),
        };
        page.output.write(page::OPENING.as_bytes())?;
        page.add(mission, &[], Duration::ZERO).map(|()| page)
    }

    /// After each step, with that step's transitions.
    pub fn add(
        &mut self,
        mission: &Mission,
        changes: &[NamedChange],
        time: Duration,
    ) -> Result<(), Failure> {
        self.output.write(self.timeline.advance(mission, changes, time).as_bytes())
    }

    pub fn end_run(&mut self, mission: &Mission, time: Duration) -> Result<(), Failure> {
        self.output.write(self.timeline.finish(mission, time).as_bytes())
    }

    pub fn close(mut self, summary: &RunSummary) -> Result<(), Failure> {
        self.output.write([&Timeline::summary(summary), page::CLOSING].concat().as_bytes())?;
        self.output.close()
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
            description: mission.description().to_owned(),
            generation: mission.tree_generation(),
            has_header: false,
            is_same_tree: true,
        })
    }

    fn add(&mut self, replay: &Replay, changes: &[NamedChange]) -> Result<(), Failure> {
        let (mission, time) = (&replay.mission, replay.now);
        let generation = mission.tree_generation();
        if std::mem::replace(&mut self.generation, generation) != generation {
            let description = mission.description().to_owned();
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
