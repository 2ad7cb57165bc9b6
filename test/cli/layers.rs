//! The code keeps the shape that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use walkdir::WalkDir;

use crate::folder::{Output, project};

/// By its path below `src/`, each Rust file with no comments and no tests.
type Sources = BTreeMap<String, String>;

fn sources() -> Sources {
    let folder = project().join("src");
    let files = WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: &Path| {
        let text = fs::read_to_string(file).unwrap();
        let code = text.lines().take_while(|line| *line != "#[test]");
        let code = code.filter(|line| !line.trim_start().starts_with("//"));
        code.flat_map(|line| [line, "\n"]).collect()
    };
    files
        .map(|file| (file.strip_prefix(&folder).unwrap().display().to_string(), file))
        .filter(|(name, _)| name.ends_with(".rs") && !name.contains("tests"))
        .map(|(name, file)| (name, read(&file)))
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// Each layer, in the table's order, and those that it may use.
fn table() -> Vec<(String, Vec<String>)> {
    let page = fs::read_to_string(project().join("docs/architecture.md")).unwrap();
    let names =
        |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>();
    let rows = page.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    rows.take_while(|line| line.starts_with('|'))
        .map(|row| row.split('|').collect::<Vec<_>>())
        .map(|cells| (names(cells[1]).remove(0), names(cells[3])))
        .collect()
}

/// Each line of a layer's code that `is_wrong`.
fn faults(is_wrong: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let mut faults = Vec::new();
    for (name, code) in sources() {
        let Some((layer, _)) = name.split_once('/').filter(|(layer, _)| *layer != "bin") else {
            continue;
        };
        let wrong = code.lines().filter(|line| is_wrong(layer, line));
        faults.extend(wrong.map(|line| format!("{name}: {line}")));
    }
    faults
}

#[test]
fn each_layer_uses_only_what_the_table_allows() {
    let table = table();
    for (place, (layer, allowed)) in table.iter().enumerate() {
        let is_above = |other| table[..place].iter().any(|(above, _)| above == other);
        assert!(allowed.iter().all(is_above), "`{layer}` may use only the layers above it");
    }
    let table = BTreeMap::from_iter(table);
    let faults = faults(|layer, line| {
        let mut others = table.keys().filter(|it| *it != layer && !table[layer].contains(it));
        others.any(|other| line.contains(&format!("crate::{other}::")))
    });
    assert_eq!(faults, [""; 0]);
}

#[test]
fn only_the_live_host_has_r2r_or_unsafe() {
    let is_ros = |line: &str| words(line).any(|word| matches!(word, "r2r" | "r2r_rcl" | "unsafe"));
    assert_eq!(faults(|layer, line| layer != "ros" && is_ros(line)), [""; 0]);
}

#[test]
fn the_core_has_no_clock_socket_process_thread_or_runtime() {
    let core = Vec::from_iter(table().into_iter().take_while(|(layer, _)| layer != "bag"));
    let banned = ["Instant::now", "SystemTime", "std::net", "std::process", "thread::", "tokio"];
    let faults = faults(|layer, line| {
        core.iter().any(|(it, _)| it == layer) && banned.iter().any(|it| line.contains(it))
    });
    assert_eq!(faults, [""; 0]);
}

#[test]
fn an_error_is_never_a_bare_string() {
    let is_bare = |line: &str| line.contains("Result<") && line.contains(", String> {");
    assert_eq!(faults(|_, line| is_bare(line)), [""; 0]);
}

#[test]
fn no_two_types_have_one_name() {
    let mut homes = BTreeMap::<String, Vec<String>>::new();
    for (file, code) in sources() {
        for line in code.lines().filter(|line| !line.starts_with(' ')) {
            let is_visibility = |word: &&str| matches!(*word, "pub" | "crate" | "super");
            let mut words = words(line).skip_while(is_visibility);
            if let (Some("struct" | "enum" | "trait" | "type"), Some(name)) =
                (words.next(), words.next())
            {
                homes.entry(name.into()).or_default().push(file.clone());
            }
        }
    }
    // A module's alias for its own errors has this name by custom.
    homes.retain(|name, files| files.len() > 1 && name != "Result");
    assert_eq!(homes, BTreeMap::new());
}

/// The files that `file` imports from its own folder. A name that `mod.rs` only passes on counts
/// for the file that defines it.
fn imports(file: &str, sources: &Sources) -> BTreeSet<String> {
    let folder = file.rsplit_once('/').unwrap().0;
    let module = format!("{folder}/mod.rs");
    let child = |name: &str| {
        [format!("{folder}/{name}.rs"), format!("{folder}/{name}/mod.rs")]
            .into_iter()
            .find(|path| sources.contains_key(path))
    };
    let uses = |file: &str| {
        let statements = sources[file].split(';').filter_map(|it| it.split_once("use "));
        statements.map(|(_, path)| Vec::from_iter(words(path).filter(|word| *word != "self")))
    };
    if file == module {
        return words(&sources[file]).filter_map(child).collect();
    }
    let home = |name: &str| {
        let passed_on = uses(&module).find(|path| path.iter().skip(1).any(|it| *it == name));
        child(name).or(passed_on.and_then(|path| child(path[0]))).unwrap_or(module.clone())
    };
    let mut imports = BTreeSet::new();
    for statement in sources[file].split(';').filter_map(|it| it.split_once("use super::")) {
        match statement.1.split_once("::").and_then(|(first, _)| child(first)) {
            Some(sibling) => drop(imports.insert(sibling)),
            None => imports.extend(words(statement.1).map(home)),
        }
    }
    imports
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    // The engine's values, nodes and context are defined in terms of each other.
    let files = sources.keys().filter(|file| file.contains('/'));
    let files = files.filter(|file| !file.starts_with("engine/") && !file.starts_with("bin/"));
    let mut left = BTreeMap::from_iter(files.map(|file| (file.clone(), imports(file, &sources))));
    // What imports nothing that is left, or is imported by nothing, is in no circle.
    loop {
        let before = left.clone();
        left.retain(|file, imports| {
            imports.iter().any(|other| other != file && before.contains_key(other))
                && before.iter().any(|(other, imports)| other != file && imports.contains(file))
        });
        if left.len() == before.len() {
            break;
        }
    }
    assert!(left.is_empty(), "{left:#?}");
}

#[test]
fn the_command_line_links_no_ros_library() {
    let output = Output::of(Command::new("ldd").arg(env!("CARGO_BIN_EXE_tickwood")));
    output.exits(0).prints("libc.so");
    for library in ["librcl", "librmw", "librosidl", "librcutils"] {
        assert!(!output.stdout.contains(library), "{}", output.stdout);
    }
}
