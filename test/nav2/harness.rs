//! Runs `tickwood simulate` on a tree and a scenario, and reads its trace.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test/interfaces");

/// A folder with a config file that turns the library on, and the ROS types.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Workspace::of("jazzy")
    }

    pub fn of(release: &str) -> Self {
        let workspace = Workspace(TempDir::new().unwrap());
        workspace.write("config.yaml", "libraries: [nav2]");
        definitions_of(release)
            .iter()
            .for_each(|(file, text)| workspace.write(&format!("types/{file}"), text));
        workspace
    }

    pub fn with_tree(nodes: &str) -> Self {
        Workspace::new().and_tree(nodes)
    }

    pub fn and_tree(self, nodes: &str) -> Self {
        let tree = format!(r#"<BehaviorTree ID="Main">{nodes}</BehaviorTree>"#);
        self.write("tree.xml", &format!(r#"<root BTCPP_format="4">{tree}</root>"#));
        self
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The program with the config file, and none of the types.
    pub fn bare(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwood"));
        command.current_dir(self.path()).env_remove("AMENT_PREFIX_PATH");
        command.args(arguments).args(["--config", "config.yaml"]);
        command
    }

    pub fn output(&self, arguments: &[&str]) -> Output {
        self.bare(arguments)
            .args(["--interfaces", "types", "--interfaces", STAND_INS])
            .output()
            .unwrap()
    }

    /// The message of each error that `check` finds.
    pub fn errors(&self, tree: &str) -> Vec<String> {
        let output = self.output(&["check", tree, "--format", "json"]);
        let found: Value = serde_json::from_slice(&output.stdout).unwrap();
        let errors = found["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|found| found["severity"] == "error");
        errors.map(|error| error["message"].as_str().unwrap().to_owned()).collect()
    }

    /// The run must also leave no goal active.
    pub fn simulate(&self, tree: &str, scenario: &Value) -> Run {
        self.write("scenario.yaml", &scenario.to_string());
        let output =
            self.output(&["simulate", tree, "--scenario", "scenario.yaml", "--format", "jsonl"]);
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)) && !log.contains("expected"), "{log}");
        println!("{log}");
        let lines = str::from_utf8(&output.stdout).unwrap().lines();
        Run { ticks: lines.map(|line| serde_json::from_str(line).unwrap()).collect(), log }
    }
}

/// The text of each type by its file, such as `nav2_msgs/action/Spin.action`.
fn definitions_of(release: &str) -> BTreeMap<String, String> {
    let lines: BTreeMap<String, Vec<String>> =
        serde_saphyr::from_str(include_str!("definitions.yaml")).unwrap();
    let mut files =
        BTreeMap::from_iter(lines.into_iter().map(|(file, lines)| (file, lines.join("\n"))));
    for folder in ["nav2_msgs/action", "nav2_msgs/msg", "nav2_msgs/srv"] {
        for file in fs::read_dir(Path::new(STAND_INS).join(folder)).unwrap().map(Result::unwrap) {
            let name = format!("{folder}/{}", file.file_name().display());
            files.insert(name, fs::read_to_string(file.path()).unwrap());
        }
    }
    let edits: BTreeMap<String, Vec<[String; 3]>> =
        serde_saphyr::from_str(include_str!("releases.yaml")).unwrap();
    let earlier = if release == "lyrical" { &edits["kilted"][..] } else { &[] };
    for [part, old, new] in earlier.iter().chain(&edits[release]) {
        if old.is_empty() {
            files.insert(part.clone(), new.clone());
            continue;
        }
        let edited =
            files.iter_mut().filter(|(file, text)| file.contains(part) && text.contains(old));
        assert!(
            edited.map(|(_, text)| *text = text.replace(old, new)).count() > 0,
            "{part}: {old}"
        );
    }
    files
}

pub fn run(nodes: &str, scenario: Value) -> Run {
    Workspace::with_tree(nodes).simulate("tree.xml", &scenario)
}

/// The errors that `check` finds in these nodes.
pub fn errors(nodes: &str) -> Vec<String> {
    Workspace::with_tree(nodes).errors("tree.xml")
}

pub struct Run {
    pub ticks: Vec<Value>,
    pub log: String,
}

impl Run {
    /// The root's last status.
    pub fn status(&self) -> &str {
        self.ticks.last().unwrap()["status"].as_str().unwrap()
    }

    /// The first letter of the root's status at each tick.
    pub fn statuses(&self) -> String {
        self.ticks.iter().map(|tick| letter(&tick["status"])).collect()
    }

    /// Each tick as the calls of mocks and then the root's status: `A=F B=R A=halt > R`.
    pub fn story(&self) -> Vec<String> {
        let tell = |tick: &Value| {
            let calls = tick["calls"].as_array().unwrap().iter().map(|call| {
                let what = if call["call"] == "halt" { "halt" } else { letter(&call["returned"]) };
                format!("{}={what} ", call["node"].as_str().unwrap())
            });
            format!("{}> {}", calls.collect::<String>(), letter(&tick["status"]))
        };
        self.ticks.iter().map(tell).collect()
    }

    /// The times of the ticks in which a mock was called.
    pub fn call_times(&self) -> Vec<u64> {
        self.ticks.iter().filter(|tick| tick["calls"] != json!([])).map(time).collect()
    }

    /// The last value of an entry, or of a part of one such as `path/poses/0`.
    pub fn entry(&self, path: &str) -> &Value {
        self.entry_at(self.ticks.len() - 1, path)
    }

    pub fn entry_at(&self, tick: usize, path: &str) -> &Value {
        self.ticks[tick]["blackboard"].pointer(&format!("/{path}")).unwrap_or(&Value::Null)
    }

    fn commands(&self) -> impl Iterator<Item = (u64, &Value)> {
        self.ticks.iter().flat_map(|tick| {
            tick["commands"]
                .as_array()
                .into_iter()
                .flatten()
                .map(move |command| (time(tick), command))
        })
    }

    /// The commands of one kind, such as `result`.
    pub fn of_kind(&self, kind: &str) -> Vec<&Value> {
        self.commands().map(|(_, command)| command).filter(|it| it["kind"] == kind).collect()
    }

    /// The goals, cancels and calls in order, such as `goal spin`.
    pub fn traffic(&self) -> Vec<String> {
        let commands = self.commands().filter(|(_, command)| command["kind"] != "publish");
        commands
            .map(|(_, command)| {
                format!(
                    "{} {}",
                    command["kind"].as_str().unwrap(),
                    command["name"].as_str().unwrap()
                )
            })
            .collect()
    }

    /// The goals, requests or messages that went to one name.
    pub fn sent(&self, name: &str) -> Vec<&Value> {
        self.sent_with_times(name).map(|(_, message)| message).collect()
    }

    pub fn sent_times(&self, name: &str) -> Vec<u64> {
        self.sent_with_times(name).map(|(time, _)| time).collect()
    }

    fn sent_with_times(&self, name: &str) -> impl Iterator<Item = (u64, &Value)> {
        let sent = self
            .commands()
            .filter(move |(_, command)| command["name"] == name && command["kind"] != "cancel");
        sent.map(|(time, command)| (time, &command["message"]))
    }
}

fn time(tick: &Value) -> u64 {
    tick["time_ms"].as_f64().unwrap() as u64
}

const LETTERS: [(&str, &str); 4] =
    [("S", "SUCCESS"), ("F", "FAILURE"), ("R", "RUNNING"), ("K", "SKIPPED")];

fn letter(status: &Value) -> &'static str {
    LETTERS.iter().find(|(_, word)| status == word).map_or("?", |(letter, _)| letter)
}

/// Mock actions from `A=RS B=F`: each returns its letters in turn, and K is SKIPPED.
pub fn mocks(script: &str) -> Value {
    let mock = |script: &str| {
        let (id, letters) = script.split_once('=').unwrap();
        let word = |given| LETTERS.iter().find(|(letter, _)| letter.starts_with(given)).unwrap().1;
        (id.to_owned(), json!({"returns": letters.chars().map(word).collect::<Vec<_>>()}))
    };
    Value::Object(script.split_whitespace().map(mock).collect())
}

/// The x of each pose in a list.
pub fn xs(poses: &Value) -> Vec<f64> {
    poses
        .as_array()
        .unwrap()
        .iter()
        .map(|pose| pose["pose"]["position"]["x"].as_f64().unwrap())
        .collect()
}

pub fn pose(x: f64, y: f64) -> Value {
    json!({"header": {"frame_id": "map"}, "pose": {"position": {"x": x, "y": y}}})
}

/// A path along the x axis.
pub fn path(xs: &[f64]) -> Value {
    json!({"header": {"frame_id": "map"}, "poses": xs.iter().map(|x| pose(*x, 0.0)).collect::<Vec<_>>()})
}

pub fn set(at_ms: u64, key: &str, value: impl Into<Value>) -> Value {
    json!({"at_ms": at_ms, "set": {key: value.into()}})
}

pub fn publish(at_ms: u64, topic: &str, message: Value) -> Value {
    json!({"at_ms": at_ms, "publish": {"topic": topic, "message": message}})
}

/// One link of tf, at `x` and `yaw` in its parent.
pub fn link(stamp_ms: u64, parent: &str, child: &str, x: f64, yaw: f64) -> Value {
    json!({"transforms": [{
        "header": {"stamp": stamp_ms as f64 / 1e3, "frame_id": parent},
        "child_frame_id": child,
        "transform": {"translation": {"x": x}, "rotation": {"yaw": yaw}},
    }]})
}

pub fn robot_at(at_ms: u64, x: f64) -> Value {
    publish(at_ms, "/tf", link(at_ms, "map", "base_link", x, 0.0))
}

pub fn odometry(at_ms: u64, speed: f64) -> Value {
    let twist = json!({"twist": {"linear": {"x": speed}}});
    publish(at_ms, "odom", json!({"header": {"stamp": at_ms as f64 / 1e3}, "twist": twist}))
}
