//! A folder with a tree and a few types in it, in which the program runs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const TYPES: [(&str, &str); 3] = [
    ("action/Work.action", "int32 amount\nfloat32[] steps\n---\nint32 done\n---\nint32 percent"),
    ("srv/Ask.srv", "string question\n---\nbool yes"),
    ("msg/Level.msg", "float32 value"),
];

pub const ASK: &str = r#"<RosService name="ask" service="ask" type="demo/srv/Ask"
    request.question="why" response.yes="{yes}" outcome="{outcome}"/>"#;
pub const LISTEN: &str = r#"<RosSubscribe name="listen" topic="level" type="demo/msg/Level"
    message.value="{level}" wait="true"/>"#;
pub const SAY: &str =
    r#"<RosPublish name="say" topic="said" type="demo/msg/Level" message.value="0.1"/>"#;

/// A node that sends a goal to the server `work`.
pub fn work(attributes: &str) -> String {
    format!(
        r#"<RosAction name="work" action="work" type="demo/action/Work" goal.amount="7"
            outcome="{{outcome}}" {attributes}/>"#
    )
}

pub fn sequence(nodes: &[&str]) -> String {
    format!(r#"<Sequence name="all">{}</Sequence>"#, nodes.concat())
}

pub struct Folder(TempDir);

impl Folder {
    /// `tree.xml` has `node` as its root.
    pub fn new(node: &str) -> Self {
        let folder = Folder(TempDir::new().unwrap());
        for (file, text) in TYPES {
            folder.write(&format!("types/demo/{file}"), text);
        }
        let tree = format!(r#"<BehaviorTree ID="Main">{node}</BehaviorTree>"#);
        folder.write("tree.xml", format!(r#"<root BTCPP_format="4">{tree}</root>"#));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes a test file whose own keys begin on line 1.
    pub fn write_test(&self, name: &str, yaml: &str) -> &Self {
        let lines: Vec<_> = yaml.trim().lines().map(str::trim).collect();
        self.write(name, format!("{}\ntree: tree.xml\ninterfaces: types\n", lines.join("\n")))
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
        let output = command.args(arguments).current_dir(&self.0).env_clear().output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code(), out: text(output.stdout), log: text(output.stderr) }
    }

    pub fn test(&self, yaml: &str) -> Run {
        self.write_test("a.test.yaml", yaml).run(&["test", "a.test.yaml"])
    }

    /// Simulates with `config` as the config file, and with no server that `yaml` does not list.
    pub fn simulate_with(&self, config: &str, yaml: &str) -> Run {
        let servers = if yaml.contains("servers:") { "" } else { "servers: {}" };
        self.write("config.yaml", config)
            .simulate(&format!("config: config.yaml\n{servers}\n{yaml}"))
    }

    pub fn simulate(&self, yaml: &str) -> Run {
        let arguments = ["simulate", "tree.xml", "--scenario", "a.yaml", "--format", "jsonl"];
        self.write_test("a.yaml", yaml).run(&arguments)
    }
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub log: String,
}

impl Run {
    /// Asserts the exit code, and that each of `parts` was printed somewhere.
    #[track_caller]
    pub fn gives(&self, code: i32, parts: &[&str]) -> &Self {
        let printed = format!("{}{}", self.out, self.log);
        assert_eq!(self.code, Some(code), "{printed}");
        for part in parts {
            assert!(printed.contains(part), "no {part:?} in:\n{printed}");
        }
        self
    }

    /// A test that passes with no warning.
    #[track_caller]
    pub fn passes(&self) {
        assert_eq!(self.gives(0, &["1 passed, 0 failed"]).log, "");
    }

    #[track_caller]
    pub fn fails(&self, parts: &[&str]) {
        self.gives(1, parts);
    }

    #[track_caller]
    pub fn is_refused(&self, parts: &[&str]) {
        self.gives(2, parts);
    }

    pub fn ticks(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Such as `20 goal work`, with the time of the tick that lists it.
    pub fn traffic(&self) -> Vec<String> {
        let of_tick = |tick: &Value| {
            let commands = tick["commands"].as_array().into_iter().flatten();
            let words = commands.map(|one| [&tick["time_ms"], &one["kind"], &one["name"]]);
            words
                .map(|[time, kind, name]| format!("{time} {kind} {name}").replace('"', ""))
                .collect::<Vec<_>>()
        };
        self.ticks().iter().flat_map(of_tick).collect()
    }

    /// The same with each message, as in `0 publish said {"value":1.0}`.
    pub fn messages(&self) -> Vec<String> {
        let ticks = self.ticks();
        let commands =
            ticks.iter().flat_map(|tick| tick["commands"].as_array().into_iter().flatten());
        self.traffic()
            .into_iter()
            .zip(commands)
            .map(|(words, one)| format!("{words} {}", one["message"]))
            .collect()
    }

    /// As JSON, after the last tick.
    pub fn entry(&self, key: &str) -> String {
        self.ticks().last().unwrap_or_else(|| panic!("no tick: {}", self.log))["blackboard"][key]
            .to_string()
    }

    /// Such as `20: 0.5`, for each tick after which the entry is not as it was.
    pub fn history(&self, key: &str) -> Vec<String> {
        let mut ticks = self.ticks();
        ticks.dedup_by_key(|tick| tick["blackboard"][key].clone());
        ticks.retain(|tick| !tick["blackboard"][key].is_null());
        ticks
            .iter()
            .map(|tick| format!("{}: {}", tick["time_ms"], tick["blackboard"][key]))
            .collect()
    }

    /// The time and the root's status in the last tick.
    pub fn end(&self) -> String {
        let last = self.ticks().pop().unwrap_or_else(|| panic!("no tick: {}", self.log));
        format!("{} {}", last["time_ms"], last["status"].as_str().unwrap())
    }
}
