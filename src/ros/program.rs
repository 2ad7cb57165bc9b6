//! The node's life, from its arguments to its exit code.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::arguments::Arguments;
use super::background::Worker;
use super::deadline::close_or_exit;
use super::error::{Result, RosError};
use super::goal_ledger::GoalLedger;
use super::guardian::Guardian;
use super::help;
use super::host::Host;
use super::logging::{self, Logging};
use super::parameters::{OwnParameters, Role};
use super::rcl::{Pending, RclNode, Responses, start_responder};
use super::signals::SignalThread;
use super::state::StateFile;
use super::traffic::LiveAttendant;
use crate::bag::write::Recorder;
use crate::load::{Files, Registry};
use crate::message::Interfaces;
use crate::mission::Mission;
use crate::nav2::NAVIGATOR_NAME;
use crate::plugin_hosts::{HostLauncher, RosSettings};

const BAD_INPUT: u8 = 2;
const PANICKED: u8 = 3;

const CLOSING_LIMIT: Duration = Duration::from_secs(3);
const LOG_LIMIT: Duration = Duration::from_secs(1);

/// Runs the `tickwood` node with the nodes in `registry`, until its tree ends or a signal comes.
///
/// It reads `--help`, `--version` and the ROS arguments of the process, catches SIGINT, SIGTERM and
/// SIGHUP, and becomes the logger of the [`log`] crate unless there is one already.
///
/// It forks the guardian, which cancels the goals if the process is killed. So call it before you
/// start threads or ROS yourself.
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
pub fn main(registry: Registry) -> ExitCode {
    run_as(Role::Node, registry)
}

/// As [`main`], but the node is `bt_navigator` and stands in for Nav2's.
pub fn navigator_main(registry: Registry) -> ExitCode {
    run_as(Role::Navigator, registry)
}

fn run_as(role: Role, mut registry: Registry) -> ExitCode {
    if let Some(text) = help::asked_for(role) {
        // A reader that has left, such as `head`, has all that it wants.
        let _ = io::stdout().write_all(text.as_bytes());
        return ExitCode::SUCCESS;
    }
    crate::nav2::offer(&mut registry);
    let Ok((program, guardian)) = Program::start(role).inspect_err(logging::fatal) else {
        return BAD_INPUT.into();
    };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| program.run(registry, guardian)));
    let code = outcome.unwrap_or(Ok(PANICKED)).inspect_err(logging::fatal).unwrap_or(BAD_INPUT);
    let Program { logging, signals, responder, node, .. } = program;
    close_or_exit("the log", LOG_LIMIT, code, || drop((responder, logging)));
    close_or_exit("the middleware", CLOSING_LIMIT, code, || drop((signals, node)));
    code.into()
}

struct Program {
    role: Role,
    signals: SignalThread,
    stops: Arc<Pending>,
    arguments: Arguments,
    node: RclNode,
    responder: Worker<Responses>,
    logging: Logging,
}

impl Program {
    /// Everything that comes before there is a logger.
    fn start(role: Role) -> Result<(Self, io::Result<Guardian>)> {
        let arguments = Arguments::of_this_process()?;
        // Whether it is wanted depends on the node's name, which only rcl can tell.
        let guardian = Guardian::start(&arguments.for_rcl);
        let wakeup = Arc::default();
        let stops = Pending::new(&wakeup);
        let signals = SignalThread::start(stops.clone())?;
        let node = RclNode::new(
            if role == Role::Navigator { NAVIGATOR_NAME } else { "tickwood" },
            &arguments.for_rcl,
            &wakeup,
        )?;
        let (logging, responder) = (logging::install(&node)?, start_responder(node.responses())?);
        Ok((Program { role, signals, stops, arguments, node, responder, logging }, guardian))
    }

    fn run(&self, mut registry: Registry, guardian: io::Result<Guardian>) -> Result<u8> {
        let _context = self.signals.runtime.enter();
        self.arguments.warn_of_misplaced();
        let full_name = self.node.full_name();
        let parameters = self.arguments.parameters_for(full_name)?;
        let own = OwnParameters::new(self.role, parameters.clone())?;
        let attendant = LiveAttendant::new(self.stops.clone(), self.node.wakeup());
        let remappings = self.arguments.remappings_for(full_name);
        // Nav2's nodes read the navigator's parameters without declaring them.
        let declares_all = own.is_navigator();
        let parameters = if declares_all { own.values() } else { parameters };
        let ros = RosSettings { full_name: full_name.into(), remappings, parameters, declares_all };
        registry.set_launcher(HostLauncher::live(attendant.clone(), ros));
        let ledger = if own.has_guardian() {
            GoalLedger::new(Some(guardian?))
        } else {
            guardian.into_iter().for_each(Guardian::dismiss);
            GoalLedger::new(None)
        };
        let (mut settings, record) =
            (own.settings().inspect_err(|_| own.warn_of_unknown())?, own.record()?);
        let state_file = own.state_file().map(StateFile::open).transpose()?;
        settings.sources.restored = state_file.as_ref().map(StateFile::entries).unwrap_or_default();
        let loaded =
            Mission::load(registry, settings, Files::default(), Interfaces::from_env(&[])?);
        // A plugin's node may be what reads them.
        if !loaded.as_ref().is_ok_and(Mission::has_plugins) {
            own.warn_of_unknown();
        }
        let mission = match loaded {
            Err(_) if self.stops.has_any() => return Ok(0),
            loaded => loaded?,
        };
        mission.check_breakpoints(mission.breakpoints()).map_err(|cause| RosError::Parameter {
            name: "breakpoints".into(),
            problem: format!("cannot be used: {cause}"),
        })?;
        let console = self.logging.console.mailbox.clone();
        let mut host = Host::new(&self.node, mission, own, ledger, state_file, console, attendant)?;
        // Last of all, so that a start that fails leaves no file.
        let start_recorder = |(path, limit): (String, _)| {
            Recorder::start(&path, limit, &mut host.mission).map_err(|cause| RosError::Parameter {
                name: "record".into(),
                problem: format!("cannot be `{path}`: {cause}"),
            })
        };
        let recorder = record.map(start_recorder).transpose()?;
        let ended = panic::catch_unwind(AssertUnwindSafe(|| host.run())).ok();
        let code = ended.unwrap_or(PANICKED);
        close_or_exit("the node's files and topics", CLOSING_LIMIT, code, || {
            if ended.is_some() {
                host.close()
            } else {
                host.abandon()
            }
            drop(recorder);
        });
        Ok(code)
    }
}
