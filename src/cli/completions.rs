//! `tickwood completions`.

use std::env;
use std::io::{self, Write};
use std::path::Path;

use clap::{Arg, Args, ValueHint};
use clap_complete::Shell;

use super::Failure;

/// Write the script that lets a shell complete this program's commands and flags
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(tickwood completions bash)
  tickwood completions fish > ~/.config/fish/completions/tickwood.fish")]
pub(super) struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub fn run(self, program: clap::Command) -> Result<u8, Failure> {
        let mut command = program.mut_subcommands(|command| command.mut_args(hinted));
        // A program that has nodes of its own has a name of its own too.
        let program = env::args_os().next().unwrap_or_default();
        let name = Path::new(&program).file_name().and_then(|name| name.to_str());
        let name = name.unwrap_or("tickwood");
        // The script for Bash completes nothing if it is generated for a name with a hyphen.
        let plain = if self.shell == Shell::Bash { &name.replace('-', "_") } else { name };
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, plain, &mut script);
        let script = String::from_utf8_lossy(&script)
            .replace(&format!("-o default {plain}\n"), &format!("-o default {name}\n"));
        io::stdout().write_all(script.as_bytes())?;
        Ok(0)
    }
}

/// Paths are held as text, so only the name of the value tells that it is one.
fn hinted(argument: Arg) -> Arg {
    match argument.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()) {
        Some("DIR") => argument.value_hint(ValueHint::DirPath),
        Some("FILE" | "PATH" | "TREE" | "RECORDING") => argument.value_hint(ValueHint::FilePath),
        _ => argument,
    }
}
