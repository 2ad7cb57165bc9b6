//! The commands, and the way from one's result to an exit code.

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::{
    BAD_INPUT, Failure, check, completions, console, model, plugin_host, render, replay, schema,
    simulate, test,
};
use crate::load::Registry;
use crate::plugin_hosts::HostLauncher;

/// Check, run, test and draw behavior trees, with no ROS graph.
#[derive(Parser)]
#[command(
    name = "tickwood",
    version,
    after_help = "\
Exit codes: 0 success, 1 the tree or a test did not succeed, 2 bad input, 3 an error in a tick."
)]
struct CommandLine {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    Check(check::Check),
    Simulate(simulate::Simulate),
    Test(test::Test),
    Replay(replay::ReplayCommand),
    Render(render::Render),
    Model(model::ModelCommand),
    Schema(schema::SchemaCommand),
    PluginHost(plugin_host::PluginHost),
    Completions(completions::Completions),
}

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
    crate::nav2::offer(&mut registry);
    let command = CommandLine::parse().command;
    console::install_logger();
    // A replay has each answer of a plugin in its recording.
    if !matches!(command, CliCommand::Replay(_)) {
        registry.set_launcher(HostLauncher::offline());
    }
    let result = match command {
        CliCommand::Check(check) => check.run(&registry),
        CliCommand::Simulate(simulate) => simulate.run(registry),
        CliCommand::Test(test) => test.run(&registry),
        CliCommand::Replay(replay) => replay.run(registry),
        CliCommand::Render(render) => render.run(&registry),
        CliCommand::Model(model) => model.run(&registry),
        CliCommand::Schema(schema) => schema.run(),
        CliCommand::PluginHost(host) => host.run(),
        CliCommand::Completions(completions) => completions.run(CommandLine::command()),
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
