//! Imports run one way, as the table in `docs/architecture.md` says.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use walkdir::WalkDir;

use crate::folder::{Output, project};

/// Each layer, and those that it may use.
fn table() -> BTreeMap<String, Vec<String>> {
    let page = fs::read_to_string(project().join("docs/architecture.md")).unwrap();
    let names =
        |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>();
    let rows = page.lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| row.split('|').collect::<Vec<_>>())
        .map(|cells| (names(cells[1]).remove(0), names(cells[3])))
        .collect()
}

#[test]
fn each_layer_uses_only_what_the_table_allows() {
    let (table, source, mut faults) = (table(), project().join("src"), Vec::new());
    for folder in fs::read_dir(&source).unwrap().map(|entry| entry.unwrap().path()) {
        let layer = folder.file_name().unwrap().to_str().unwrap();
        if !folder.is_dir() || layer == "bin" {
            continue;
        }
        let allowed = &table[layer];
        let files = WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
        for file in files.filter(|file| file.extension().is_some_and(|end| end == "rs")) {
            let name = file.strip_prefix(&source).unwrap().display().to_string();
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for line in code.filter(|_| !name.contains("tests")) {
                let others =
                    table.keys().filter(|other| *other != layer && !allowed.contains(other));
                let is_outside_ros =
                    layer != "ros" && (line.contains("r2r") || line.contains("unsafe "));
                if is_outside_ros
                    || others.into_iter().any(|other| line.contains(&format!("crate::{other}::")))
                {
                    faults.push(format!("{name}: {line}"));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_command_line_links_no_ros_library() {
    let output = Output::of(Command::new("ldd").arg(env!("CARGO_BIN_EXE_tickwood")));
    output.exits(0).prints("libc.so");
    for library in ["librcl", "librmw", "librosidl", "librcutils"] {
        assert!(!output.stdout.contains(library), "{}", output.stdout);
    }
}
