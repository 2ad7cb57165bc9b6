//! `tickwood replay`.

use std::io::Write;

use clap::Args;

use super::Failure;
use super::exports::ExportOptions;
use super::options::LoadOptions;
use super::trace::{Format, Trace};
use crate::load::Registry;
use crate::sim::{self, Difference, Scenario};
use crate::view::text::plain;

/// Run a recorded run again, and fail at the first transition or command that differs
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood replay run.mcap
  tickwood replay run.mcap --tree mission_fixed.xml
  tickwood replay run.mcap --html run.html")]
pub(super) struct ReplayCommand {
    /// A file that the node wrote under `record:=FILE`
    recording: String,
    /// A tree file to run in place of the recorded one
    #[arg(long, value_name = "FILE")]
    tree: Option<String>,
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
        let mut replay = sim::Replay::open(&self.recording, registry, &changes)?;
        let mut exports = self.exports.create(&replay.mission)?;
        let mut trace = Trace::new(self.format, &mut replay.mission);
        let mut play = || -> Result<(), Failure> {
            while let Some(moment) = replay.step()? {
                exports.add(&replay, &moment.changes)?;
                trace.show(&moment, &replay.mission)?;
            }
            Ok(())
        };
        // What came before a damaged part of the recording can still be viewed.
        play().and(exports.close(&replay))?;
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
