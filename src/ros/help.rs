//! `--help` and `--version`, which need no running ROS.

use std::env;
use std::path::PathBuf;

use super::parameters::{OwnParameters, Role};

/// What to print in place of running, if the command line asks for that.
pub(super) fn asked_for(role: Role) -> Option<String> {
    let mut words = env::args_os().skip(1).take_while(|word| word != "--ros-args");
    words.find_map(|word| match word.to_str()? {
        "-h" | "--help" => Some(help(role)),
        "-V" | "--version" => Some(format!("tickwood {}\n", env!("CARGO_PKG_VERSION"))),
        _ => None,
    })
}

fn help(role: Role) -> String {
    let path = PathBuf::from(env::args_os().next().unwrap_or_default());
    let program = path.file_name().unwrap_or_default().display();
    if role == Role::Navigator {
        return format!(
            "\
Stand in for Nav2's bt_navigator

Usage: {program} --ros-args --params-file nav2_params.yaml [-p NAME:=VALUE]...

It reads the section `bt_navigator`, with Nav2's parameters and these:
{}",
            OwnParameters::listing(role)
        );
    }
    format!(
        "\
Run a behavior tree as a ROS 2 node

Usage: {program} --ros-args -p tree_file:=FILE [-p NAME:=VALUE]... [--params-file FILE]

Parameters:
{}
Examples:
  {program} --ros-args -p tree_file:=mission.xml -p config_file:=mission.yaml
  {program} --ros-args -p tree_file:=mission.xml -p blackboard.speed:=0.5 -p web_port:=8080
",
        OwnParameters::listing(role)
    )
}
