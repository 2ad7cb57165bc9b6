//! Exploration: a test's run with every few departures from its script.

mod choices;
mod finding;
mod frontier;
mod runner;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

pub(crate) use finding::Finding;
use frontier::Frontier;
use runner::Runner;

use super::Scenario;
use super::exploration::ExploreSection;
use crate::load::{LoadError, Registry};
use crate::mission::Coverage;

pub(crate) struct Exploration {
    /// By the number of departures, how many runs were tried.
    pub runs: Vec<u64>,
    /// Whether those were all. If not, the last number is of a part.
    pub is_whole: bool,
    /// The first run to fail in each way, in the order in which they were tried.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// Hears the runs so far by their number of departures, and the share of the last kind that is done.
pub(crate) type ProgressReport<'a> = &'a (dyn Fn(&[u64], f64) + Sync);

/// What the threads share. What a run has found is kept by its number, so that their pace changes nothing.
struct Search {
    frontier: Frontier,
    findings: BTreeMap<[String; 3], (u64, Finding)>,
    errors: BTreeMap<u64, LoadError>,
    coverage: Coverage,
}

fn lock(search: &Mutex<Search>) -> MutexGuard<'_, Search> {
    search.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` for a test that has no `explore`. It uses every core, and begins no run after `deadline`.
pub(crate) fn explore(
    registry: &Registry,
    scenario: &Scenario,
    deadline: Option<Instant>,
    report: ProgressReport,
) -> Result<Option<Exploration>, LoadError> {
    let Some(section) = &scenario.explore else { return Ok(None) };
    let (findings, errors, coverage) = Default::default();
    let search =
        Mutex::new(Search { frontier: Frontier::new(section.faults), findings, errors, coverage });
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                if let Err((number, error)) =
                    work(&search, registry, scenario, section, deadline, report)
                {
                    lock(&search).errors.insert(number, error);
                }
            });
        }
    });
    let Search { frontier, findings, mut errors, coverage } =
        search.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, error)) = errors.pop_first() {
        return Err(error);
    }
    let findings = BTreeMap::from_iter(findings.into_values()).into_values().collect();
    Ok(Some(Exploration { runs: frontier.runs, is_whole: frontier.is_done, findings, coverage }))
}

/// An error comes with the number of its run.
fn work(
    search: &Mutex<Search>,
    registry: &Registry,
    scenario: &Scenario,
    section: &ExploreSection,
    deadline: Option<Instant>,
    report: ProgressReport,
) -> Result<(), (u64, LoadError)> {
    let mut runner = Runner::new(registry, scenario, section).map_err(|error| (0, error))?;
    let mut coverage = runner.elements();
    loop {
        let mut shared = lock(search);
        let goes_on = shared.errors.is_empty() && deadline.is_none_or(|end| Instant::now() < end);
        let next = if goes_on { shared.frontier.next(&mut runner) } else { Ok(None) };
        let Some((number, plan)) = next.map_err(|error| (u64::MAX, error))? else {
            shared.coverage.add(coverage);
            return Ok(());
        };
        report(&shared.frontier.runs, shared.frontier.share_done());
        drop(shared);
        let Some(unmet) = runner.judge(&plan, &mut coverage).map_err(|error| (number, error))?
        else {
            continue;
        };
        let (findings, identity) = (&mut lock(search).findings, unmet.identity());
        if findings.get(&identity).is_none_or(|(first, _)| number < *first) {
            findings.insert(identity, (number, Finding::new(plan, unmet, section)));
        }
    }
}
