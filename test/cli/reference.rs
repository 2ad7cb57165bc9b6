//! `docs/nodes.md` is written from the registry. `UPDATE_DOCS=1` writes it anew.

use std::fmt::Write;
use std::{env, fs};

use tickwood::{Direction, Model, NodeKind, Port, Registry};

use crate::folder::project;

const START: &str = "<!-- The rest of this page is generated. -->\n";

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

fn port(port: &Port) -> String {
    let direction = match port.direction {
        Direction::Input => "",
        Direction::Output => "output ",
        Direction::InOut => "in and out ",
    };
    let default = match &port.default {
        Some(default) if !default.is_empty() => format!(", default `{default}`"),
        _ if port.required => ", required".into(),
        _ => String::new(),
    };
    let text = format!("`{}` ({direction}{}{default})", port.name, port.type_name);
    if port.description.is_empty() { text } else { format!("{text}: {}", port.description) }
}

fn row(Model { id, description, ports, .. }: &Model) -> String {
    assert!(!description.is_empty(), "`{id}` has no description");
    let ports: Vec<_> = ports.iter().map(port).collect();
    format!("| `{id}` | {} | {} |\n", cell(description), cell(&ports.join("<br>")))
}

#[test]
fn the_node_reference_is_current() {
    let path = project().join("docs/nodes.md");
    let page = fs::read_to_string(&path).unwrap();
    let mut current = page[..page.find(START).unwrap() + START.len()].to_owned();
    let registry = Registry::new();
    for kind in [NodeKind::Control, NodeKind::Decorator, NodeKind::Action, NodeKind::Condition] {
        write!(current, "\n## {}s\n\n| Node | Job | Ports |\n|---|---|---|\n", kind.as_str())
            .unwrap();
        current.extend(registry.models().filter(|model| model.kind == kind).map(row));
    }
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &current).unwrap();
    } else {
        assert!(page == current, "docs/nodes.md is out of date; run this test with UPDATE_DOCS=1");
    }
}
