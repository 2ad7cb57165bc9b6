//! Running a tree on a real clock, for programs that are not the ROS node.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::engine::{Status, TickError, Tree};

/// Ticks a tree with the time since the driver was made, and blocks in between.
///
/// ```
/// use tickwood::prelude::*;
///
/// let xml = r#"<root BTCPP_format="4"><BehaviorTree><Sleep msec="5"/></BehaviorTree></root>"#;
/// let mut tree = Registry::new().load_str(xml)?;
/// // The timer cuts the pause short.
/// assert_eq!(Driver::new(Duration::from_secs(3600)).run(&mut tree)?, Status::Success);
/// # Ok::<(), tickwood::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    origin: Instant,
    period: Duration,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Driver {
    /// `period` is the longest pause between two ticks.
    pub fn new(period: Duration) -> Self {
        Driver { origin: Instant::now(), period }
    }

    /// The time to give to the tree.
    pub fn now(&self) -> Duration {
        self.origin.elapsed()
    }

    /// Ticks until the root is not RUNNING: BehaviorTree.CPP's `tickWhileRunning`.
    pub fn run(&self, tree: &mut Tree) -> Result<Status, TickError> {
        loop {
            match tree.tick_through_yields(self.now())? {
                Status::Running => self.sleep(tree),
                status => return Ok(status),
            }
        }
    }

    /// Pauses for one period, or until a timer of the tree is due or something wakes it.
    pub fn sleep(&self, tree: &mut Tree) {
        tree.set_waker(Waker::from(Arc::new(Unpark(thread::current()))));
        let end =
            self.now().saturating_add(self.period).min(tree.next_timer().unwrap_or(Duration::MAX));
        while !tree.take_wake_up()
            && let Some(left) = end.checked_sub(self.now())
        {
            thread::park_timeout(left);
        }
    }
}
