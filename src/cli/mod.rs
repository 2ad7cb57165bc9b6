//! The `tickwood` command line. It needs no ROS.

mod check;
mod completions;
mod console;
mod exports;
mod model;
mod options;
mod render;
mod replay;
mod simulate;
mod test;
mod trace;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::load::{LoadError, Registry};

/// Check, run, test and draw behavior trees, with no ROS graph.
#[derive(Parser)]
#[command(
    name = "tickwood",
    version,
    after_help = "\
Exit codes: 0 success, 1 the tree or a test did not succeed, 2 bad input, 3 an error in a tick."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Simulate(simulate::Simulate),
    Test(test::Test),
    Replay(replay::Replay),
    Render(render::Render),
    Model(model::Model),
    Completions(completions::Completions),
}

/// What ends a command early.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

const BAD_INPUT: u8 = 2;

/// Runs the command line with your nodes beside the built-in ones.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     let registry = tickwood::Registry::new();
///     // Register your nodes here.
///     tickwood::cli::main(registry)
/// }
/// ```
pub fn main(mut registry: Registry) -> ExitCode {
    registry.offer(crate::nav2::library());
    let command = Arguments::parse().command;
    console::install_logger();
    let result = match command {
        Command::Check(check) => check.run(&registry),
        Command::Simulate(simulate) => simulate.run(registry),
        Command::Test(test) => test.run(&registry),
        Command::Replay(replay) => replay.run(registry),
        Command::Render(render) => render.run(&registry),
        Command::Model(model) => model.run(&registry),
        Command::Completions(completions) => completions.run(),
    };
    ExitCode::from(result.unwrap_or_else(|failure| match failure {
        // The reader, such as `head`, has all that it wants.
        Failure::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Failure::Output(_) => {
            log::error!("{failure}");
            BAD_INPUT
        }
        Failure::Load(error) => {
            console::show_diagnostics(error.diagnostics());
            BAD_INPUT
        }
    }))
}
