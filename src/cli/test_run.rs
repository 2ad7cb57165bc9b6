//! One test file: its scripted run, its exploration, and the account of both.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use log::LevelFilter;

use super::Failure;
use super::console::CapturedLog;
use super::coverage::{never_run, of_files};
use super::simulate::{explain, play};
use crate::load::Registry;
use crate::mission::Coverage;
use crate::sim::{Exploration, Finding, Judge, Scenario, Simulation, Unmet, explore};
use crate::view::text::plain;

pub(super) enum Verdict {
    Passed,
    /// With the first unmet expectation.
    Failed(String),
    /// Its exploration has found nothing, but ran out of time.
    Unfinished,
    /// The test could not be run.
    Broken,
}

pub(super) struct TestOutcome {
    pub file: String,
    pub verdict: Verdict,
    pub account: String,
    pub took: Duration,
}

pub(super) struct TestRun {
    pub verdict: Verdict,
    pub account: String,
    /// Whether the run with no departure did.
    pub has_script_failed: bool,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

impl TestRun {
    /// `time_limit` is for the exploration. With no exploration, nodes are counted only if it `counts`.
    pub fn of(
        scenario: &Scenario,
        registry: &Registry,
        counts: bool,
        time_limit: Option<Duration>,
    ) -> Result<TestRun, Failure> {
        scenario.check_is_test()?;
        let (unmet, log, mut coverage) = run_script(scenario, registry, counts)?;
        let mut first = unmet.first().map(|unmet| format!("expected {}", unmet.expected));
        let mut account = if unmet.is_empty() { String::new() } else { explain(&unmet) + &log };
        let (mut findings, mut is_whole) = (Vec::new(), true);
        if let Some(exploration) = explore_quietly(scenario, registry, time_limit)? {
            for Finding { story, unmet, .. } in
                exploration.findings.iter().filter(|it| it.departure_count() > 0)
            {
                first.get_or_insert_with(|| story.clone());
                account += &format!("{}\n{}", plain(story), explain(std::slice::from_ref(unmet)));
            }
            account += &extent(&exploration);
            let has_other_runs = exploration.runs.iter().skip(1).any(|count| *count > 0);
            // The script is the first of its runs.
            if !exploration.runs.is_empty() {
                coverage = exploration.coverage;
            }
            Exploration { findings, is_whole, .. } = exploration;
            // The script's own error may be what it expects.
            findings.retain(|finding| finding.departure_count() > 0 || !unmet.is_empty());
            let unreached =
                never_run(&of_files(coverage.clone())).filter(|_| first.is_none() && is_whole);
            account.extend(unreached.map(|names| format!("no run reached {names}\n")));
            if first.is_none() && has_other_runs && scenario.judges_script_apart() {
                account += "`status`, `blackboard` and `in_order` judged only the scripted run\n";
            }
        }
        if first.is_some() {
            let description = scenario.description.iter().flat_map(|text| text.lines());
            account =
                description.map(|line| format!("{}\n", plain(line))).collect::<String>() + &account;
        }
        let verdict = first
            .map_or(if is_whole { Verdict::Passed } else { Verdict::Unfinished }, Verdict::Failed);
        Ok(TestRun { verdict, account, has_script_failed: !unmet.is_empty(), findings, coverage })
    }
}

/// Warnings about the test itself are shown, and the run's own log is returned.
fn run_script(
    scenario: &Scenario,
    registry: &Registry,
    counts: bool,
) -> Result<(Vec<Unmet>, String, Coverage), Failure> {
    let mut simulation = Simulation::new(registry.clone(), scenario)?;
    let mut judge = Judge::new(scenario, &mut simulation)?;
    scenario.warn_of_unused_mocks(&simulation.mission);
    let captured = CapturedLog::start();
    let mut coverage = Coverage::default();
    if counts {
        coverage = simulation.mission.elements();
        simulation.mission.count_nodes();
    }
    let end = play(&mut simulation, &mut judge, true, |_, _| Ok(()))?;
    let time = simulation.now;
    let unmet = judge.verdict(end, &mut simulation);
    let log = captured.take().into_iter().map(|line| line.text + "\n").collect();
    drop(captured);
    simulation.warn_after_run(scenario, time);
    coverage.add(simulation.mission.take_coverage());
    Ok((unmet, log, coverage))
}

/// The scripted run has logged all that concerns the files.
fn explore_quietly(
    scenario: &Scenario,
    registry: &Registry,
    time_limit: Option<Duration>,
) -> Result<Option<Exploration>, Failure> {
    const STEPS: u64 = 1000;
    let style = ProgressStyle::with_template("{wide_bar} {msg}, {elapsed}");
    let bar =
        ProgressBar::new(STEPS).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let report = |runs: &[u64], share: f64| {
        let count: u64 = runs.iter().sum();
        if count.is_multiple_of(64) {
            bar.set_message(format!("{count} runs, now with {}", faults(runs.len() - 1)));
            bar.set_position((share * STEPS as f64) as u64);
        }
    };
    let level = log::max_level();
    log::set_max_level(LevelFilter::Off);
    let explored = explore(
        registry,
        scenario,
        time_limit.and_then(|limit| Instant::now().checked_add(limit)),
        &report,
    );
    log::set_max_level(level);
    bar.finish_and_clear();
    Ok(explored?)
}

fn faults(count: usize) -> String {
    format!("{count} fault{}", if count == 1 { "" } else { "s" })
}

/// How many runs were tried, and which.
fn extent(Exploration { runs, is_whole, .. }: &Exploration) -> String {
    let (count, last) =
        (runs.iter().sum::<u64>(), runs.iter().rposition(|count| *count > 0).unwrap_or(0));
    let tried = format!("{count} run{}", if count == 1 { "" } else { "s" });
    match last.checked_sub(1) {
        _ if *is_whole => format!("{tried}: all with up to {}\n", faults(last)),
        Some(whole) => format!(
            "out of time after {tried}: all with up to {}, and {} with {last}\n",
            faults(whole),
            runs[last]
        ),
        None => format!("out of time after {tried}, before any with a fault\n"),
    }
}
