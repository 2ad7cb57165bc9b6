//! The command line, with the built-in nodes.

fn main() -> std::process::ExitCode {
    tickwood::cli::main(tickwood::Registry::new())
}
