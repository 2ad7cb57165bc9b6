//! Listings of what users type: commands, flags, nodes, ports and YAML keys.
//!
//! A line may be added to one. A line that changes or goes breaks someone's robot.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Map, Value};
use tickwood::{Model, Registry};

use crate::folder::Folder;

#[track_caller]
fn assert_listing(name: &str, listing: &str) {
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, listing);
    });
}

/// The lines under a heading of `-h`.
fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| *line != heading).skip(1);
    lines.take_while(|line| !line.is_empty()).map(str::trim)
}

#[test]
fn commands_and_flags() {
    let folder = Folder::new();
    let mut listing = String::new();
    for line in section(&folder.run("-h").stdout, "Commands:") {
        let command = line.split(' ').next().unwrap();
        if command == "help" {
            continue;
        }
        let help = folder.run(&format!("{command} -h"));
        let help = &help.exits(0).prints("\nExample").stdout;
        writeln!(listing, "{command}").unwrap();
        for line in section(help, "Arguments:").chain(section(help, "Options:")) {
            let (form, meaning) = line.split_once("  ").unwrap();
            let values = meaning.find(" [").map_or("", |start| &meaning[start..]);
            writeln!(listing, "    {form}{values}").unwrap();
        }
    }
    assert_listing("commands", &listing);
}

#[test]
fn built_in_nodes() {
    let mut listing = String::new();
    for Model { id, kind, children, ports, .. } in Registry::new().models() {
        let most = if *children.end() == usize::MAX { "any" } else { &children.end().to_string() };
        writeln!(listing, "{id}: {kind:?}, {} to {most} children", children.start()).unwrap();
        for port in ports {
            write!(listing, "    {}: {:?} {}", port.name, port.direction, port.type_name).unwrap();
            listing.extend(port.default.iter().map(|default| format!(" = {default:?}")));
            listing.push_str(if port.required { ", required\n" } else { "\n" });
        }
    }
    assert_listing("nodes", &listing);
}

#[test]
fn nav2_nodes() {
    let folder = Folder::new();
    folder.write("nav2.yaml", "libraries: [nav2]");
    let model = folder.run("model --config nav2.yaml");
    let mut listing = String::new();
    let (mut is_nav2s, built_in) = (false, Registry::new());
    for line in model.exits(0).stdout.lines() {
        // Descriptions may be reworded.
        let tag = line.split('>').next().unwrap().trim_end_matches('/').replace('<', "");
        if let Some((_, id)) = tag.split_once(" ID=\"") {
            is_nav2s = built_in.model(id.split('"').next().unwrap()).is_none();
        }
        if is_nav2s && (tag.contains(" ID=") || tag.contains("_port ")) {
            writeln!(listing, "{}", &tag[4..]).unwrap();
        }
    }
    assert_listing("nav2_nodes", &listing);
}

/// Each mapping with fixed keys at or below `schema`, by its place: `nodes.NAME` or `events.0`.
fn mappings<'a>(
    schema: &'a Value,
    place: &str,
    found: &mut BTreeMap<String, &'a Map<String, Value>>,
) {
    let below = |step: &str| format!("{place}.{step}").trim_start_matches('.').to_owned();
    if let Some(keys) = schema["properties"].as_object() {
        assert_eq!(schema["additionalProperties"], false, "`{place}` takes any key");
        found.insert(place.into(), keys);
        keys.iter().for_each(|(key, inner)| mappings(inner, &below(key), found));
    }
    for (keyword, step) in [("additionalProperties", "NAME"), ("items", "0")] {
        schema.get(keyword).inspect(|inner| mappings(inner, &below(step), found));
    }
    schema["anyOf"]
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|inner| mappings(inner, place, found));
}

/// The keys that the reader knows at a place, which its error for an unknown one lists.
fn keys_read_at(file: &str, place: &str) -> Vec<String> {
    let wrap = |inner, key| match key {
        "" => inner,
        "0" => format!("[{inner}]"),
        key => format!("{{{key}: {inner}}}"),
    };
    let folder = Folder::with_tree("<AlwaysSuccess/>");
    folder.write("file.yaml", &place.rsplit('.').fold("{q0q0q0: 1}".into(), wrap));
    let refusal = folder.run(&format!("simulate tree.xml --{file} file.yaml"));
    let message = &refusal.exits(2).complains("the keys are").stderr;
    let (_, known) = message.split_once("the keys are").unwrap();
    let mut keys = Vec::from_iter(known.split('`').skip(1).step_by(2).map(String::from));
    keys.sort_unstable();
    keys
}

/// The keys are the schemas', which must be the reader's too.
#[test]
fn yaml_keys() {
    let mut listing = String::new();
    for (kind, file) in [("config", "config"), ("test", "scenario")] {
        let schema = Folder::new().run(&format!("schema {kind}")).exits(0).json().remove(0);
        let mut found = BTreeMap::new();
        mappings(&schema, "", &mut found);
        for (place, keys) in found {
            assert_eq!(
                Vec::from_iter(keys.keys().cloned()),
                keys_read_at(file, &place),
                "at `{place}`"
            );
            writeln!(listing, "{file} {place}").unwrap();
            for (key, about) in keys {
                assert!(
                    about["description"].is_string(),
                    "`{key}` at `{place}` needs a doc comment"
                );
                writeln!(listing, "    {key}").unwrap();
            }
        }
    }
    assert_listing("yaml_keys", &listing);
}
