//! `tickwood completions`.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::folder::{Folder, Output};

/// What Bash offers for the last word of `line`, whose first word is a link to the program.
fn offers(line: &str) -> String {
    let (folder, program) = (Folder::new(), line.split(' ').next().unwrap());
    symlink(env!("CARGO_BIN_EXE_tickwood"), folder.path(program)).unwrap();
    let script = format!(
        r#"source <(./{program} completions bash)
           COMP_WORDS=({line}) COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
           [[ $(complete -p {program}) =~ -F\ ([^ ]+) ]]
           ${{BASH_REMATCH[1]}} {program} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
           echo -n "${{COMPREPLY[*]}}""#
    );
    let mut bash = Command::new("bash");
    Output::of(bash.args(["-c", &script]).current_dir(folder.path(""))).exits(0).stdout.clone()
}

#[test]
fn bash_completes_commands_flags_and_values() {
    assert_eq!(offers("tickwood re"), "replay render");
    assert_eq!(offers("tickwood check --allow"), "--allow-unknown");
    assert_eq!(offers("tickwood render --format s"), "svg");
}

#[test]
fn a_program_of_another_name_is_completed_under_that_name() {
    assert_eq!(offers("my_trees sim"), "simulate");
    assert_eq!(offers("my-trees check --allow"), "--allow-unknown");
}

#[test]
fn zsh_is_told_which_values_are_paths() {
    let script = Folder::new().run("completions zsh");
    script.exits(0).prints("]:FILE:_files'").prints("]:DIR:_files -/'");
    script.prints("':tree -- The tree file:_files'");
}
