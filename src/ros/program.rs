//! The node's life, from its arguments to its exit code.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::arguments::Arguments;
use super::error::{Result, RosError};
use super::host::Host;
use super::logging::{self, Rosout};
use super::parameters::OwnParameters;
use super::rcl::{Pending, RclNode};
use super::signals::SignalThread;
use super::{deadline, help};
use crate::bag::write::Recorder;
use crate::load::{Files, Registry};
use crate::message::Interfaces;
use crate::mission::Mission;
use crate::monitor::Monitor;

const BAD_INPUT: u8 = 2;
const PANICKED: u8 = 3;

const CLOSING_LIMIT: Duration = Duration::from_secs(5);

/// Runs the `tickwood` node with the nodes in `registry`, until its tree ends or a signal comes.
///
/// It reads `--help`, `--version` and the ROS arguments of the process, catches SIGINT, SIGTERM and
/// SIGHUP, and becomes the logger of the [`log`] crate unless there is one already.
///
/// Nodes are built and ticked within a tokio runtime, so they may use its timers and spawn tasks.
/// Call it once, outside any runtime, and return its code from `main`: 0 for SUCCESS or a signal, 1
/// for any other end of the tree, 2 for bad input and 3 for an error during a tick.
///
/// Your nodes reach actions, services, topics and tf through the handles of [`crate::robot`], as in
/// `examples/custom_ros_node.rs`. Copy tickwood's `.cargo/config.toml` into your crate, or r2r
/// generates bindings for every package that is sourced.
///
/// ```no_run
/// use std::path::Path;
/// use std::process::ExitCode;
///
/// fn main() -> tickwood::Result<ExitCode> {
///     let mut registry = tickwood::Registry::new();
///     registry.condition_fn("HasMap", |(), _| Ok(Path::new("map.yaml").exists()))?;
///     Ok(tickwood::ros::main(registry))
/// }
/// ```
pub fn main(mut registry: Registry) -> ExitCode {
    if let Some(text) = help::asked_for() {
        // A reader that has left, such as `head`, has all that it wants.
        let _ = io::stdout().write_all(text.as_bytes());
        return ExitCode::SUCCESS;
    }
    registry.offer(crate::nav2::library());
    let Ok(program) = Program::start().inspect_err(logging::fatal) else {
        return BAD_INPUT.into();
    };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| program.run(registry)));
    let code = outcome.unwrap_or(Ok(PANICKED)).inspect_err(logging::fatal).unwrap_or(BAD_INPUT);
    deadline::close_or_exit(CLOSING_LIMIT, code, || drop(program));
    code.into()
}

struct Program {
    signals: SignalThread,
    stops: Arc<Pending>,
    arguments: Arguments,
    node: RclNode,
    _rosout: Rosout,
}

impl Program {
    /// Everything that comes before there is a logger.
    fn start() -> Result<Self> {
        let wakeup = Arc::default();
        let stops = Pending::new(&wakeup);
        let signals = SignalThread::start(stops.clone())?;
        let arguments = Arguments::of_this_process()?;
        let node = RclNode::new("tickwood", &arguments.for_rcl, &wakeup)?;
        Ok(Program { _rosout: logging::install(&node)?, signals, stops, arguments, node })
    }

    fn run(&self, registry: Registry) -> Result<u8> {
        let _context = self.signals.runtime.enter();
        self.arguments.warn_of_misplaced();
        let own = OwnParameters::new(self.arguments.parameters_for(self.node.full_name())?)?;
        let interfaces = Interfaces::from_env(&[])?;
        let mut mission = Mission::load(registry, own.settings()?, Files::default(), interfaces)?;
        let monitor = Monitor::open(&own.ports()?)?;
        let record = |path: String| {
            let unusable = |cause| RosError::Parameter {
                name: "record".into(),
                problem: format!("cannot be `{path}`: {cause}"),
            };
            Recorder::start(&path, &mut mission).map_err(unusable)
        };
        let _recorder = own.record().map(record).transpose()?;
        Ok(Host::new(&self.node, mission, own, monitor)?.run(&self.stops))
    }
}
