//! `tickwood simulate`, and the run that `tickwood test` shares with it.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::Failure;
use super::console::CapturedLog;
use super::exports::PageFile;
use super::options::LoadOptions;
use super::trace::{Format, Trace};
use crate::load::Registry;
use crate::mission::{Mission, RootState};
use crate::sim::{End, Judge, Moment, Scenario, Simulation, Unmet};
use crate::view::page::RunSummary;
use crate::view::text::plain;

/// Run a tree on a virtual clock, with mocks, scripted servers or a bag
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood simulate --scenario mission.test.yaml --html run.html
  tickwood simulate guard.xml --config guard.yaml --bag field_run --format jsonl")]
pub(super) struct Simulate {
    /// The tree file, unless the scenario names it
    #[arg(required_unless_present = "scenario")]
    tree: Option<String>,
    /// Mocks, servers, events and expectations, as in a test file
    #[arg(long, value_name = "FILE")]
    scenario: Option<String>,
    /// A rosbag2 folder, or one .mcap or .db3 file, whose topics the tree gets
    #[arg(long, value_name = "PATH")]
    bag: Option<String>,
    /// Also write the run as one web page, with a timeline
    #[arg(long, value_name = "FILE")]
    html: Option<String>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    load: LoadOptions,
}

impl Simulate {
    pub fn run(self, registry: Registry) -> Result<u8, Failure> {
        let mut scenario = self.load.applied_to(
            self.scenario.as_deref().map(Scenario::read).transpose()?.unwrap_or_default(),
        );
        scenario.tree = self.tree.or(scenario.tree);
        scenario.check_has_tree()?;
        if let Some(path) = self.bag {
            scenario.bag.get_or_insert_default().path = path;
        }
        let mut simulation = Simulation::new(registry, &scenario)?;
        let mut judge = Judge::new(&scenario, &mut simulation)?;
        let mut page =
            self.html.map(|path| PageFile::create(path, &mut simulation.mission)).transpose()?;
        let mut trace = Trace::new(self.format, &mut simulation.mission);
        // Lines of text would tear the bar, and show progress themselves.
        let shows_bar = self.format == Format::Quiet || !io::stdout().is_terminal();
        let end = play(&mut simulation, &mut judge, shows_bar, |moment, mission| {
            page.iter_mut().try_for_each(|page| page.add(mission, &moment.changes, moment.time))?;
            Ok(trace.show(moment, mission)?)
        });
        // What came before a mistake in the scenario can still be viewed.
        page.iter_mut().try_for_each(|page| page.end_run(&simulation.mission, simulation.now))?;
        let end = match end {
            Ok(end) => end,
            Err(failure) => {
                let warnings = vec![(simulation.now.as_secs_f64(), failure.to_string())];
                page.map(|page| page.close(&RunSummary { kind: KIND, warnings })).transpose()?;
                return Err(failure);
            }
        };
        trace.finish(&simulation.mission, simulation.now, end.why())?;

        let (state, time) = (simulation.mission.state(), simulation.now);
        simulation.warn_after_run(&scenario, time);
        let unmet = judge.verdict(end, &mut simulation);
        page.map(|page| page.close(&summary(&unmet, end, time))).transpose()?;
        if state != RootState::Error {
            anstream::stderr().write_all(explain(&unmet).as_bytes())?;
        }
        if self.format != Format::Text && matches!(end, End::Bag | End::Limit) {
            log::warn!(
                "{} at {:.3} s, with the tree {}",
                end.why(),
                time.as_secs_f64(),
                state.as_str()
            );
        }
        Ok(match (state, end) {
            (RootState::Error, _) => state.exit_code(),
            _ if !unmet.is_empty() => 1,
            (_, End::Ticks) => 0,
            _ => state.exit_code(),
        })
    }
}

/// Runs a test once more, and writes that as a page.
pub(super) fn write_page(
    scenario: &Scenario,
    registry: &Registry,
    path: &Path,
) -> Result<(), Failure> {
    let _quiet = CapturedLog::start();
    let mut simulation = Simulation::new(registry.clone(), scenario)?;
    let mut judge = Judge::new(scenario, &mut simulation)?;
    let mut page = PageFile::create(path.display().to_string(), &mut simulation.mission)?;
    let end = play(&mut simulation, &mut judge, true, |moment, mission| {
        page.add(mission, &moment.changes, moment.time)
    })?;
    let time = simulation.now;
    page.end_run(&simulation.mission, time)?;
    let mut summary = summary(&judge.verdict(end, &mut simulation), end, time);
    summary.warnings.splice(..0, scenario.description.clone().map(|story| (0.0, story)));
    page.close(&summary)
}

const KIND: &str = "Simulation";

fn summary(unmet: &[Unmet], end: End, time: Duration) -> RunSummary {
    let words =
        |it: &Unmet| format!("Expected {}. Instead: {}", it.expected, it.instead.join("; "));
    let mut warnings = Vec::from_iter(unmet.iter().map(|it| (it.time.as_secs_f64(), words(it))));
    if matches!(end, End::Bag | End::Limit) {
        warnings.push((time.as_secs_f64(), format!("The run stops here, since {}.", end.why())));
    }
    RunSummary { kind: KIND, warnings }
}

/// Runs to the end, with `judge` and `watch` seeing each step.
pub(super) fn play(
    simulation: &mut Simulation,
    judge: &mut Judge,
    shows_bar: bool,
    mut watch: impl FnMut(&Moment, &Mission) -> Result<(), Failure>,
) -> Result<End, Failure> {
    let mut progress = Progress::new(simulation.horizon.0, shows_bar);
    judge.play(simulation, |moment, mission| {
        progress.reach(moment.time);
        watch(moment, mission)
    })
}

/// A bar on a terminal, once a run has taken long enough to want one.
struct Progress {
    length: Option<Duration>,
    started: Instant,
    steps: u32,
    bar: Option<ProgressBar>,
}

impl Progress {
    const AFTER: Duration = Duration::from_millis(500);
    const STEPS_BETWEEN_LOOKS: u32 = 64;

    fn new(length: Duration, is_wanted: bool) -> Self {
        let is_shown = is_wanted && length != Duration::MAX && io::stderr().is_terminal();
        let length = is_shown.then_some(length);
        Progress { length, started: Instant::now(), steps: 0, bar: None }
    }

    fn reach(&mut self, time: Duration) {
        self.steps = (self.steps + 1) % Self::STEPS_BETWEEN_LOOKS;
        let Some(length) =
            self.length.filter(|_| self.steps == 0 && self.started.elapsed() > Self::AFTER)
        else {
            return;
        };
        let style = || ProgressStyle::with_template("{wide_bar} {pos} of {len} s, {eta} left");
        let new_bar = || {
            ProgressBar::new(length.as_secs())
                .with_style(style().unwrap_or_else(|_| ProgressStyle::default_bar()))
        };
        self.bar.get_or_insert_with(new_bar).set_position(time.as_secs());
    }
}

/// Each unmet expectation, with what happened instead, when, and where the tree was.
pub(super) fn explain(unmet: &[Unmet]) -> String {
    let mut lines = Vec::new();
    for Unmet { place, expected, instead, time, active, .. } in unmet {
        lines.push(format!("expected {expected}"));
        lines.extend((!place.is_empty()).then(|| format!("     --> {place}")));
        lines.extend(
            instead
                .iter()
                .zip(["instead"].into_iter().chain(std::iter::repeat("")))
                .map(|(line, label)| format!("{label:>8} {line}")),
        );
        lines.push(format!("      at {} ms", time.as_millis()));
        lines.extend(active.iter().map(|path| format!("      in {path}")));
    }
    lines.iter().map(|line| format!("{}\n", plain(line))).collect()
}
