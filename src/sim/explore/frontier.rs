//! The order in which runs are tried: all with no departure, then all with one, and so on.
//!
//! Each round goes depth first from the script again, so that only one path is in memory.

use std::vec;

use super::choices::Choice;
use super::runner::Runner;
use crate::load::LoadError;

pub(super) struct Frontier {
    most: usize,
    /// By the number of departures, how many runs have been handed out. The last is this round's.
    pub runs: Vec<u64>,
    /// The plans on the way to the next, each with the departures that have yet to follow it.
    path: Vec<(Vec<Choice>, vec::IntoIter<Choice>)>,
    /// How many departures can follow the script itself.
    first_choices: usize,
    pub is_done: bool,
}

impl Frontier {
    pub fn new(most: usize) -> Self {
        Frontier { most, runs: Vec::new(), path: Vec::new(), first_choices: 0, is_done: false }
    }

    /// The next run's number, and its departures.
    pub fn next(&mut self, runner: &mut Runner) -> Result<Option<(u64, Vec<Choice>)>, LoadError> {
        while !self.is_done {
            let plan = match self.path.last_mut().map(|(plan, choices)| (plan, choices.next())) {
                Some((plan, Some(choice))) => [&plan[..], &[choice]].concat(),
                Some((_, None)) => {
                    self.path.pop();
                    continue;
                }
                None if self.runs.len() > self.most || self.runs.last() == Some(&0) => {
                    self.is_done = true;
                    continue;
                }
                None => {
                    self.runs.push(0);
                    Vec::new()
                }
            };
            if plan.len() + 1 == self.runs.len() {
                self.runs[plan.len()] += 1;
                return Ok(Some((self.runs.iter().sum(), plan)));
            }
            let choices = runner.choices_after(&plan)?;
            if plan.is_empty() {
                self.first_choices = choices.len();
            }
            self.path.push((plan, choices.into_iter()));
        }
        Ok(None)
    }

    /// A rough share of this round's runs that has been handed out.
    pub fn share_done(&self) -> f64 {
        let left = self.path.first().map_or(0, |(_, choices)| choices.len());
        // The later the first departure, the fewer can follow it.
        1.0 - (left as f64 / self.first_choices.max(1) as f64).powi(self.runs.len() as i32 - 1)
    }
}
