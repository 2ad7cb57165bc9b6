//! How far the robot still has to go along a path.

use super::types::{NavPath, PoseStamped, distance};
use crate::prelude::*;

/// It decodes a path once, since it is asked on every tick.
pub struct PathProgress {
    path: NavPath,
    /// Each pose's position, and the length from there to the end.
    points: Vec<([f64; 3], f64)>,
    nearest: usize,
}

impl PathProgress {
    pub fn new() -> Self {
        PathProgress { path: NavPath::empty(), points: Vec::new(), nearest: 0 }
    }

    pub fn follow(&mut self, path: NavPath) -> Result<()> {
        if path != self.path {
            self.points =
                path.poses()?.iter().map(PoseStamped::position).map(|at| (at, 0.0)).collect();
            for index in (1..self.points.len()).rev() {
                let (next, rest) = self.points[index];
                self.points[index - 1].1 = rest + distance(self.points[index - 1].0, next);
            }
            (self.path, self.nearest) = (path, 0);
        }
        Ok(())
    }

    /// The length from the nearest pose on, the first of equals, or `None` for an empty path. With a
    /// `window`, that pose is sought no further than this on from the last.
    pub fn remaining(&mut self, robot: [f64; 3], window: Option<f64>) -> Option<f64> {
        let first = window.map_or(0, |_| self.nearest);
        let least = self.points.get(first)?.1 - window.unwrap_or(f64::INFINITY);
        // The first pose past the window counts too, or a coarse path could hold the search up.
        let count = self.points[first..].partition_point(|(_, rest)| *rest >= least) + 1;
        let gap = |(x, _): &([f64; 3], f64)| (x[0] - robot[0]).powi(2) + (x[1] - robot[1]).powi(2);
        let candidates = self.points.iter().map(gap).enumerate().skip(first).take(count);
        self.nearest = candidates.min_by(|a, b| a.1.total_cmp(&b.1))?.0;
        Some(self.points[self.nearest].1)
    }
}
