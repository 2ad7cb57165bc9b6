//! The node's own parameters, and the navigator's.

use std::path::Path;
use std::time::Duration;

use crate::engine::{Dialect, Value, did_you_mean, nearest};
use crate::mission::{NavigatorParameters, OnFinish, Settings, Sources, tick_period};
use crate::monitor::ViewerPorts;
use crate::nav2::navigator_defaults;
use crate::ros::error::{Result, RosError};

/// What the name of a parameter starts with if it is a root entry of the blackboard.
pub(super) const BLACKBOARD: &str = "blackboard.";

#[derive(Clone)]
pub(super) struct Own {
    pub name: String,
    pub description: &'static str,
    /// Always of the default's type.
    pub value: Value,
    /// Whether it can be set only at start.
    pub is_fixed: bool,
}

#[derive(Clone)]
pub(in crate::ros) struct OwnParameters {
    role: Role,
    pub(super) all: Vec<Own>,
    /// The `blackboard.` overrides, without that prefix.
    blackboard: Vec<(String, Value)>,
    unknown_names: Vec<String>,
}

/// Which program the node is.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ros) enum Role {
    Node,
    Navigator,
}

/// Setting one of these is a reload.
const TREE: [&str; 2] = ["tree_file", "main_tree"];

pub(super) const BREAKPOINTS: &str = "breakpoints";

/// For the navigator, goals and Nav2's own parameters say these.
const NOT_FOR_NAVIGATOR: [&str; 6] =
    ["tree_file", "main_tree", "tick_hz", "autostart", "on_finish", "managed"];

const NAV2S: &str = "As in Nav2. A change counts from the next configure.";

const USUAL_HEARTBEAT: Duration = Duration::from_millis(100);
const USUAL_RESULT_LIFETIME: Duration = Duration::from_secs(60);

fn defaults(role: Role) -> Vec<Own> {
    let own = |name: &str, value: Value, description| Own {
        name: name.into(),
        description,
        value,
        is_fixed: !TREE.contains(&name) && name != BREAKPOINTS,
    };
    let mut all = vec![
        own("tree_file", "".into(), "The XML file: a path or package://pkg/..."),
        own("main_tree", "".into(), "The ID of the tree to run, if not the file's main tree"),
        own("dialect", 0.into(), "The XML's version, 3 or 4; 0 takes it from the file"),
        own("config_file", "".into(), "The YAML config file: a path or package://pkg/..."),
        own("tick_hz", 100.0.into(), "The slowest pace of ticks while a tree runs"),
        own("autostart", true.into(), "Whether the tree starts without a call of ~/start"),
        own("on_finish", "exit".into(), "What follows the tree's end: exit, idle or repeat"),
        own("record", "".into(), "A new MCAP file to write the run to, or a folder for such files"),
        own(
            "record_max_mb",
            0.into(),
            "The most that a folder's recordings may take; 0 is no limit",
        ),
        own("guardian", true.into(), "Whether a second process cancels the goals if this one dies"),
        own("state_file", "".into(), "A file that keeps entries and live goals for the next start"),
        own("web_port", 0.into(), "The port of the live page; 0 is off"),
        own("groot2_port", 0.into(), "The port for Groot2, which takes the next too; 0 is off"),
        own("bind_address", "127.0.0.1".into(), "The IP address that both ports listen on"),
        own(
            BREAKPOINTS,
            Vec::<Value>::new().into(),
            "The names or paths of nodes whose start pauses the tree",
        ),
        own(
            "allow_control",
            false.into(),
            "Whether the page may pause, step, set entries and force results",
        ),
        own("use_sim_time", false.into(), "Whether ticks and timers follow /clock"),
        own("managed", false.into(), "Whether it is a lifecycle node with a bond, as Nav2's are"),
    ];
    if role == Role::Navigator {
        all.retain(|own| !NOT_FOR_NAVIGATOR.contains(&&*own.name));
        all.extend(navigator_defaults().into_iter().map(|(name, value)| Own {
            name,
            description: NAV2S,
            value,
            is_fixed: false,
        }));
    }
    all
}

impl OwnParameters {
    /// A line for each, for `--help`.
    pub fn listing(role: Role) -> String {
        let line = |Own { name, description, value, .. }| match value.to_string() {
            default if default.is_empty() => format!("  {name:15} {description}\n"),
            default => format!("  {name:15} {description} [default: {default}]\n"),
        };
        let own: String =
            defaults(role).into_iter().filter(|own| own.description != NAV2S).map(line).collect();
        format!("{own}  {BLACKBOARD}KEY  The first value of the root entry KEY\n")
    }

    pub fn new(role: Role, overrides: Vec<(String, Value)>) -> Result<Self> {
        let has_own_end = overrides.iter().any(|(name, _)| name == "on_finish");
        let mut parameters = OwnParameters {
            role,
            all: defaults(role),
            blackboard: Vec::new(),
            unknown_names: Vec::new(),
        };
        for (name, value) in overrides {
            if let Some(key) = name.strip_prefix(BLACKBOARD) {
                parameters.blackboard.push((key.into(), value));
            } else if parameters.is_navigator() || parameters.find(&name).is_some() {
                parameters.set(&name, value)?;
            } else {
                parameters.unknown_names.push(name);
            }
        }
        // An exit would break the bond, and so stop all that the manager runs.
        if role == Role::Node && parameters.is_managed() && !has_own_end {
            parameters.set("on_finish", "idle".into())?;
        }
        Ok(parameters)
    }

    /// The navigator takes any name. The types of Nav2's are checked when it is configured.
    pub(super) fn set(&mut self, name: &str, value: Value) -> Result<()> {
        match self.all.iter_mut().find(|own| own.name == name) {
            Some(own) if own.description == NAV2S => own.value = value,
            Some(own) => {
                own.value =
                    like(&own.value, &value).map_err(|wanted| must_be(name, wanted, &value))?
            }
            None => {
                self.all.push(Own { name: name.into(), description: NAV2S, value, is_fixed: false })
            }
        }
        Ok(())
    }

    pub fn is_navigator(&self) -> bool {
        self.role == Role::Navigator
    }

    pub fn is_managed(&self) -> bool {
        self.is_navigator() || self.flag("managed")
    }

    pub fn starts_itself(&self) -> bool {
        self.flag("autostart_node")
    }

    /// The bond's period, or `None` for no bond.
    pub fn heartbeat(&self) -> Option<Duration> {
        match self.is_navigator() {
            true => self.seconds("bond_heartbeat_period").filter(|period| !period.is_zero()),
            false => Some(USUAL_HEARTBEAT),
        }
    }

    /// How long an activation waits for the servers of the default trees.
    pub fn server_wait(&self) -> Duration {
        self.seconds("wait_for_service_timeout").unwrap_or_default() / 1000
    }

    pub fn result_lifetime(&self) -> Duration {
        self.seconds("action_server_result_timeout").unwrap_or(USUAL_RESULT_LIFETIME)
    }

    /// Those whose change is a reload.
    pub(super) fn tree(&self) -> [Option<String>; 2] {
        TREE.map(|name| self.text(name))
    }

    /// Each with its value, but for the `blackboard.` ones.
    pub fn values(&self) -> Vec<(String, Value)> {
        self.all.iter().map(|own| (own.name.clone(), own.value.clone())).collect()
    }

    /// Only a warning, since a `/**` section is read by every node.
    pub fn warn_of_unknown(&self) {
        self.unknown_names.iter().for_each(|name| log::warn!("{}", self.unknown(name)));
    }

    pub(super) fn find(&self, name: &str) -> Option<&Own> {
        self.all.iter().find(|own| own.name == name)
    }

    pub(super) fn unknown(&self, name: &str) -> String {
        let names = || self.all.iter().map(|own| &*own.name);
        let is_shortened = |own: &&str| own.strip_suffix("_file") == Some(name);
        let own = names().find(is_shortened).or_else(|| nearest(name, names()));
        let entry =
            || name.split_once('.').filter(|(head, _)| nearest(head, ["blackboard"]).is_some());
        let key = entry().map_or(name, |(_, key)| key);
        match own {
            Some(_) => format!("there is no parameter `{name}`{}", did_you_mean(own)),
            None => {
                format!("there is no parameter `{name}`; a blackboard entry is `{BLACKBOARD}{key}`")
            }
        }
    }

    pub fn use_sim_time(&self) -> bool {
        self.flag("use_sim_time")
    }

    pub fn repeats(&self) -> bool {
        self.text("on_finish").is_some_and(|end| end == "repeat")
    }

    pub fn has_guardian(&self) -> bool {
        self.flag("guardian")
    }

    pub fn breakpoints(&self) -> Vec<String> {
        let Value::List(names) = self.value(BREAKPOINTS) else { return Vec::new() };
        names
            .iter()
            .map(|name| name.to_string().trim().to_owned())
            .filter(|name| !name.is_empty())
            .collect()
    }

    pub fn state_file(&self) -> Option<String> {
        self.text("state_file")
    }

    /// The file or folder, and the limit in bytes.
    pub fn record(&self) -> Result<Option<(String, Option<u64>)>> {
        let given = self.value("record_max_mb");
        let megabytes = given.as_i64().and_then(|limit| u64::try_from(limit).ok());
        let megabytes = megabytes.ok_or_else(|| must_be("record_max_mb", "0 or more", given))?;
        let limit = (megabytes > 0).then(|| megabytes.saturating_mul(1_000_000));
        if limit.is_some() && !self.text("record").is_some_and(|path| Path::new(&path).is_dir()) {
            log::warn!(
                "`record_max_mb` removes nothing, since `record` names no folder that exists"
            );
        }
        Ok(self.text("record").map(|path| (path, limit)))
    }

    pub fn ports(&self) -> Result<ViewerPorts> {
        // One port shows whichever tree runs.
        let nav2s = ["navigate_to_pose", "navigate_through_poses"]
            .into_iter()
            .find(|id| self.flag(&format!("{id}.enable_groot_monitoring")));
        let groot2 = &nav2s.map_or("groot2_port".into(), |id| format!("{id}.groot_server_port"));
        let port = |name: &str, last: u16| {
            let port = self.value(name).as_i64().and_then(|port| u16::try_from(port).ok());
            port.filter(|port| *port <= last)
                .ok_or_else(|| must_be(name, &format!("from 0 to {last}"), self.value(name)))
        };
        let address = self.value("bind_address");
        Ok(ViewerPorts {
            address: (address.as_str().and_then(|text| text.parse().ok()))
                .ok_or_else(|| must_be("bind_address", "an IP address", address))?,
            allows_control: self.flag("allow_control"),
            web: port("web_port", u16::MAX)?,
            groot2: port(groot2, u16::MAX - 1)?,
        })
    }

    /// What a load reads now.
    pub fn sources(&self) -> Result<Sources> {
        let tree_file = self.text("tree_file").or(self.is_navigator().then(String::new));
        let tree_file = tree_file.ok_or_else(|| RosError::Parameter {
            name: "tree_file".into(),
            problem: "is required, as in `--ros-args -p tree_file:=mission.xml`".into(),
        })?;
        let dialect = match self.value("dialect").as_i64() {
            Some(0) => None,
            Some(3) => Some(Dialect::V3),
            Some(4) => Some(Dialect::V4),
            _ => return Err(must_be("dialect", "0, 3 or 4", self.value("dialect"))),
        };
        Ok(Sources {
            tree_file,
            config_file: self.text("config_file"),
            main_tree: self.text("main_tree"),
            dialect,
            parameters: self.blackboard.clone(),
            navigator: self.is_navigator().then(|| NavigatorParameters(self.values())),
            ..Sources::default()
        })
    }

    /// Those to start with.
    pub fn settings(&self) -> Result<Settings> {
        let refuse = |name, wanted| must_be(name, wanted, self.value(name));
        let unconfigured = Sources { is_unconfigured: true, ..Sources::default() };
        let sources = if self.is_managed() { unconfigured } else { self.sources()? };
        let on_finish = match self.find("on_finish").map_or(Some("idle"), |own| own.value.as_str())
        {
            Some("exit") => OnFinish::Exit,
            Some("idle") => OnFinish::Idle,
            Some("repeat") => OnFinish::Repeat,
            _ => return Err(refuse("on_finish", "`exit`, `idle` or `repeat`")),
        };
        let rate = self.find("tick_hz").map_or(Some(100.0), |own| own.value.as_f64());
        let tick_period =
            rate.and_then(tick_period).ok_or_else(|| refuse("tick_hz", "from 0.001 to 10000"))?;
        Ok(Settings {
            sources,
            tick_period,
            autostart: self.flag("autostart"),
            on_finish,
            use_sim_time: self.use_sim_time(),
            is_managed: self.is_managed(),
            breakpoints: self.breakpoints(),
            goal_seed: uuid::Uuid::new_v4().as_u128(),
        })
    }

    fn value(&self, name: &str) -> &Value {
        &self.find(name).expect("the name is in the table").value
    }

    fn flag(&self, name: &str) -> bool {
        matches!(self.find(name), Some(Own { value: Value::Bool(true), .. }))
    }

    fn seconds(&self, name: &str) -> Option<Duration> {
        Duration::try_from_secs_f64(self.find(name)?.value.as_f64()?).ok()
    }

    /// Empty text means none.
    fn text(&self, name: &str) -> Option<String> {
        self.find(name)?.value.as_str().filter(|text| !text.is_empty()).map(String::from)
    }
}

/// `value` in the type of `default`, or what it should have been.
fn like(default: &Value, value: &Value) -> Result<Value, &'static str> {
    match (default, value) {
        (Value::Bool(_), Value::Bool(_))
        | (Value::Int(_), Value::Int(_))
        | (Value::Real(_), Value::Real(_))
        | (Value::Text(_), Value::Text(_)) => Ok(value.clone()),
        (Value::Real(_), &Value::Int(int)) => Ok(Value::Real(int as f64)),
        (Value::List(_), Value::Text(_)) => Ok(vec![value.clone()].into()),
        (Value::List(_), Value::List(items))
            if items.iter().all(|item| item.as_str().is_some()) =>
        {
            Ok(value.clone())
        }
        (Value::List(_), _) => Err("a list of texts"),
        (Value::Bool(_), _) => Err("true or false"),
        (Value::Int(_), _) => Err("an integer"),
        (Value::Real(_), _) => Err("a number"),
        _ => Err("text"),
    }
}

fn must_be(name: &str, wanted: &str, value: &Value) -> RosError {
    let problem = format!("must be {wanted}, not {}", value.describe());
    RosError::Parameter { name: name.into(), problem }
}
