//! `tickwood replay`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::CapturedLog;
use super::exports::ExportOptions;
use super::options::LoadOptions;
use super::test::{unusable, write_file};
use super::test_run::{TestRun, Verdict};
use super::trace::{Format, Trace};
use super::{Failure, console};
use crate::load::Registry;
use crate::sim::{self, Difference, RecordedRun, Scenario};
use crate::view::text::plain;

/// Run a recorded run again, and fail at the first transition or command that differs
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood replay run.mcap
  tickwood replay run.mcap --tree mission_fixed.xml
  tickwood replay run.mcap --html run.html
  tickwood replay run.mcap --test run.test.yaml")]
pub(super) struct ReplayCommand {
    /// A file that the node wrote under `record:=FILE`
    recording: String,
    /// A tree file to run in place of the recorded one
    #[arg(long, value_name = "FILE")]
    tree: Option<String>,
    /// Write a test that repeats the run, in place of the replay
    #[arg(long, value_name = "FILE", conflicts_with_all = ["format", "html"])]
    test: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    exports: ExportOptions,
    #[command(flatten)]
    load: LoadOptions,
}

impl ReplayCommand {
    pub fn run(self, registry: Registry) -> Result<u8, Failure> {
        let mut changes = self.load.applied_to(Scenario::default());
        changes.tree = self.tree;
        if let Some(file) = &self.test {
            return write_test(&self.recording, file, &changes, &registry);
        }
        let mut replay = sim::Replay::open(&self.recording, registry, &changes, |_| ())?;
        let mut exports = self.exports.create(&mut replay.mission)?;
        let mut trace = Trace::new(self.format, &mut replay.mission);
        let mut play = || -> Result<(), Failure> {
            while let Some(moment) = replay.step(|_, _| ())? {
                exports.add(&replay, &moment.changes)?;
                trace.show(&moment, &replay.mission)?;
            }
            Ok(())
        };
        // What came before a damaged part of the recording can still be viewed.
        let played = play();
        let closed = exports.close(&replay, played.as_ref().err());
        played.and(closed)?;
        let is_same = replay.first_transition.is_none() && replay.first_command.is_none();
        let verdict = if is_same {
            "every transition and command is as recorded"
        } else {
            "the replay differs"
        };
        trace.finish(&replay.mission, replay.now, verdict)?;

        let mut errors = anstream::stderr();
        for (what, difference) in
            [("transition", &replay.first_transition), ("command", &replay.first_command)]
        {
            let Some(Difference { time, tick, recorded, replayed, .. }) = difference else {
                continue;
            };
            writeln!(
                errors,
                "the first {what} that differs is at {:.3} s, in tick {tick}",
                time.as_secs_f64()
            )?;
            for (side, words) in [("recorded", recorded), ("replayed", replayed)] {
                writeln!(errors, "  {side}: {}", plain(words.as_deref().unwrap_or("nothing")))?;
            }
        }
        if let Some(note) =
            replay.first_transition.iter().chain(&replay.first_command).find_map(|first| first.note)
        {
            writeln!(errors, "note: {note}")?;
        }
        if replay.first_transition.is_some() && replay.first_command.is_none() {
            writeln!(errors, "every command is the same")?;
        }
        Ok(u8::from(!is_same))
    }
}

/// Also runs the test, and fails if that does.
fn write_test(
    recording: &str,
    file: &Path,
    changes: &Scenario,
    registry: &Registry,
) -> Result<u8, Failure> {
    let _quiet = CapturedLog::start();
    let (run, name) = (RecordedRun::read(recording, registry.clone())?, file.display().to_string());
    let [exact, loose] = [true, false].map(|is_exact| run.test_files(file, changes, is_exact));
    let is_own = |text: &[u8]| [&exact, &loose].iter().any(|files| files[0].1.as_bytes() == text);
    if std::fs::read(file).is_ok_and(|text| !text.is_empty() && !is_own(&text)) {
        return Err(unusable(
            file,
            "it would overwrite this file; remove it, or give another name",
        )
        .into());
    }
    let write = |files: &[(PathBuf, String)]| {
        files.iter().try_for_each(|(path, text)| write_file(path, text))
    };
    let attempt = |files: &[(PathBuf, String)]| -> Result<TestRun, Failure> {
        write(files)?;
        TestRun::of(&Scenario::read(&name)?, registry, false, None)
    };
    let passes = |run: &TestRun| matches!(run.verdict, Verdict::Passed);
    let exact_run = attempt(&exact)?;
    let (code, words) = if passes(&exact_run) {
        (0, "which passes\n".into())
    } else if passes(&attempt(&loose)?) {
        (0, "which passes; it leaves out calls and the goals' fields, since some differ from those recorded\n".into())
    } else {
        write(&exact)?;
        (1, format!("which fails:\n{}", exact_run.account))
    };
    write!(console::text_output(), "wrote {}, {words}", plain(&name))?;
    Ok(code)
}
