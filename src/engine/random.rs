//! The numbers of a script's `random()`. They follow from a seed, so that a run can be replayed.

use std::hash::{BuildHasher, RandomState};

use super::Blackboard;

impl Blackboard {
    /// From 0 up to 1. Where the host has given no seed, each run has its own.
    pub(crate) fn random(&mut self) -> f64 {
        let seed = self.random_seed.unwrap_or_else(|| RandomState::new().hash_one(0));
        let mut generator = fastrand::Rng::with_seed(seed);
        let number = (generator.u64(..) >> 11) as f64 / (1_u64 << 53) as f64;
        self.random_seed = Some(generator.get_seed());
        number
    }
}
