//! The ROS 2 node: the runner, fed from a live graph.
//!
//! This is the only module that names r2r, and the only one with `unsafe`.

#![allow(unsafe_code)]

mod arguments;
mod clock;
mod deadline;
mod error;
mod help;
mod host;
mod links;
mod logging;
mod names;
mod parameters;
mod reports;
mod service;
mod threads;
mod wire;

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::Duration;

use r2r::{Context, Node};

use self::arguments::Arguments;
use self::error::{Error, Result, without_source_location};
use self::host::{Host, LINGER};
use self::links::Links;
use self::names::Names;
use self::parameters::OwnParameters;
use self::threads::Background;
use crate::Registry;
use crate::bag::write::Recorder;
use crate::message::Interfaces;
use crate::monitor::Monitor;
use crate::robot::Runner;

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
    let Ok((mut background, arguments, mut node)) = start().inspect_err(logging::fatal) else {
        return BAD_INPUT.into();
    };
    let run = AssertUnwindSafe(|| run(registry, &mut background, arguments, &mut node));
    let outcome = panic::catch_unwind(run).unwrap_or_else(|_| {
        // For the cancels that went out as the host was dropped.
        std::thread::sleep(LINGER);
        Ok(PANICKED)
    });
    let code = outcome.inspect_err(logging::fatal).unwrap_or(BAD_INPUT);
    deadline::close_or_exit(CLOSING_LIMIT, code, || drop(node));
    code.into()
}

/// Everything that comes before there is a logger.
fn start() -> Result<(Background, Arguments, Node)> {
    let background = Background::new()?;
    let arguments = Arguments::of_this_process()?;
    let mut node = Node::create(create_context()?, "tickwood", "")?;
    logging::install(&mut node)?;
    Ok((background, arguments, node))
}

fn run(
    registry: Registry,
    background: &mut Background,
    arguments: Arguments,
    node: &mut Node,
) -> Result<u8> {
    let runtime = background.handle();
    let _context = runtime.enter();
    arguments.warn_of_misplaced();
    let own = OwnParameters::new(arguments.overrides(&node.fully_qualified_name()?)?)?;
    let mut runner = Runner::load(registry, own.settings()?, Interfaces::from_env(&[])?)?;
    let monitor = Monitor::open(&own.ports()?)?;
    let record = |path: String| {
        let unusable = |cause| Error::Parameter {
            name: "record".into(),
            problem: format!("cannot be `{path}`: {cause}"),
        };
        Recorder::start(&path, &mut runner).map_err(unusable)
    };
    let _recorder = own.record().map(record).transpose()?;
    let links = Links::new(Names::new(arguments, node)?);
    let host = Host::new(node, runner, links, own, monitor)?;
    threads::run(node, host, background)
}

/// r2r panics when rcl refuses to start, as it does for a `ROS_DOMAIN_ID` that is no number.
fn create_context() -> Result<Context> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let context = panic::catch_unwind(Context::create);
    panic::set_hook(hook);
    let cause = match context {
        Ok(Ok(context)) => return Ok(context),
        Ok(Err(error)) => Error::from(error).to_string(),
        Err(panic) => panic.downcast().map_or_else(|_| String::new(), |text| *text),
    };
    Err(Error::Start { cause: without_source_location(&cause).into() })
}
