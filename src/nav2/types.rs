//! Poses and paths as port types, with Nav2's text forms.
//!
//! On the blackboard each is a message, so scripts, parameters and the `Ros*` nodes see into it.

use std::sync::{Arc, LazyLock};

use crate::message::{Interfaces, Message, Schema, stamp};
use crate::prelude::*;
use crate::robot::Transform;
use crate::{FieldPath, Step};

/// A literal is parsed with no graph to ask, and these are the same in every ROS 2.
const DEFINITIONS: [(&str, &str); 7] = [
    ("std_msgs/msg/Header", "builtin_interfaces/Time stamp\nstring frame_id"),
    ("geometry_msgs/msg/Point", "float64 x\nfloat64 y\nfloat64 z"),
    ("geometry_msgs/msg/Quaternion", "float64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1"),
    ("geometry_msgs/msg/Pose", "Point position\nQuaternion orientation"),
    ("geometry_msgs/msg/PoseStamped", "std_msgs/Header header\nPose pose"),
    ("nav_msgs/msg/Path", "std_msgs/Header header\ngeometry_msgs/PoseStamped[] poses"),
    ("nav_msgs/msg/Goals", "std_msgs/Header header\ngeometry_msgs/PoseStamped[] goals"),
];

static POSE: LazyLock<Arc<Schema>> = LazyLock::new(|| schema("geometry_msgs/msg/PoseStamped"));
static PATH: LazyLock<Arc<Schema>> = LazyLock::new(|| schema("nav_msgs/msg/Path"));
static GOALS: LazyLock<Arc<Schema>> = LazyLock::new(|| schema("nav_msgs/msg/Goals"));

const POSITION: [&str; 3] = ["pose.position.x", "pose.position.y", "pose.position.z"];
const ORIENTATION: [&str; 4] =
    ["pose.orientation.x", "pose.orientation.y", "pose.orientation.z", "pose.orientation.w"];
const HEADER_ITEMS: usize = 2;
const POSE_ITEMS: usize = 9;

fn schema(name: &str) -> Arc<Schema> {
    let interfaces = Interfaces::default();
    DEFINITIONS.iter().for_each(|(name, text)| interfaces.add_definitions(name, text));
    interfaces.message(name).expect("the definitions above are complete")
}

pub fn part(message: &Message, path: &str) -> Result<Value> {
    Ok(message.get(&FieldPath::from(path))?)
}

/// A field that is not text, as a port's type.
pub fn field<T: PortValue>(message: &Message, path: &str) -> Result<T> {
    T::from_value(&part(message, path)?)
        .ok_or_else(|| format!("`{path}` is no {}", T::TYPE_NAME).into())
}

/// A stamp or a duration.
pub fn seconds(message: &Message, path: &str) -> Result<f64> {
    let number = |name| field::<f64>(message, &format!("{path}.{name}"));
    Ok(number("sec")? + number("nanosec")? / 1e9)
}

pub fn with<'a>(
    message: &Message,
    fields: impl IntoIterator<Item = (&'a str, Value)>,
) -> Result<Message> {
    let fields: Vec<_> =
        fields.into_iter().map(|(path, value)| (FieldPath::from(path), value)).collect();
    Ok(message.with(&fields)?)
}

fn frame_of(message: &Message) -> Result<String> {
    Ok(part(message, "header.frame_id")?.as_str().unwrap_or_default().into())
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with("json:")
}

fn items(text: &str) -> Vec<&str> {
    text.trim().split_terminator(';').map(str::trim).collect()
}

fn header(nanos: &str, frame: &str) -> Result<[(&'static str, Value); HEADER_ITEMS]> {
    let nanos = u64::parse(nanos).map_err(|_| format!("`{nanos}` is no stamp in nanoseconds"))?;
    Ok([("header.stamp", stamp(Duration::from_nanos(nanos))), ("header.frame_id", frame.into())])
}

/// In x and y, as Nav2 measures.
pub fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[derive(Clone, Debug, PartialEq)]
pub struct PoseStamped(pub Message);

impl PoseStamped {
    pub fn blank() -> Self {
        PoseStamped(Message::default(&POSE))
    }

    pub fn of_transform(transform: &Transform, frame: &str, now: Duration) -> Result<Self> {
        let header = [
            ("header.stamp", stamp(transform.stamp.unwrap_or(now))),
            ("header.frame_id", frame.into()),
        ];
        PoseStamped::new(header, transform.translation.into_iter().chain(transform.rotation))
    }

    fn new(
        header: [(&str, Value); HEADER_ITEMS],
        numbers: impl IntoIterator<Item = f64>,
    ) -> Result<Self> {
        let numbers =
            POSITION.into_iter().chain(ORIENTATION).zip(numbers.into_iter().map(Value::Real));
        with(&Message::default(&POSE), header.into_iter().chain(numbers)).map(PoseStamped)
    }

    fn of_items(items: &[&str]) -> Result<Self> {
        if items.len() != POSE_ITEMS {
            return Err("a pose is `stamp;frame;x;y;z;qx;qy;qz;qw`".into());
        }
        let numbers = items[HEADER_ITEMS..]
            .iter()
            .map(|item| f64::parse(item).map_err(|_| format!("`{item}` is no number")));
        PoseStamped::new(header(items[0], items[1])?, numbers.collect::<Result<Vec<_>, _>>()?)
    }

    pub fn frame(&self) -> Result<String> {
        frame_of(&self.0)
    }

    /// A time before 1970 counts as none.
    pub fn stamp(&self) -> Result<Duration> {
        let seconds = field::<i64>(&self.0, "header.stamp.sec")?.try_into().unwrap_or(0);
        Ok(Duration::new(seconds, field(&self.0, "header.stamp.nanosec")?))
    }

    pub fn position(&self) -> [f64; 3] {
        self.numbers(POSITION)
    }

    pub fn orientation(&self) -> [f64; 4] {
        self.numbers(ORIENTATION)
    }

    fn numbers<const N: usize>(&self, paths: [&str; N]) -> [f64; N] {
        paths.map(|path| field(&self.0, path).expect("a pose has these numbers"))
    }
}

impl PortValue for PoseStamped {
    const TYPE_NAME: &str = "geometry_msgs::msg::PoseStamped";

    fn parse(text: &str) -> Result<Self> {
        if is_json(text) {
            return Ok(PoseStamped(Message::from_value(&POSE, &text.into())?));
        }
        PoseStamped::of_items(&items(text))
    }

    fn into_value(self) -> Value {
        self.0.into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Message::from_value(&POSE, value).ok().map(PoseStamped)
    }
}

/// A list of goals. With a header it is a `nav_msgs/Goals`, as from Kilted on.
#[derive(Clone, Debug, PartialEq)]
pub struct Poses {
    pub header: Option<Value>,
    pub poses: Vec<PoseStamped>,
}

impl Poses {
    pub fn plain(poses: Vec<PoseStamped>) -> Self {
        Poses { header: None, poses }
    }

    pub fn in_form(self, is_message: bool) -> Self {
        Poses {
            header: is_message.then(|| self.header.unwrap_or_else(Value::empty_struct)),
            ..self
        }
    }

    fn of_items(items: &[&str]) -> Result<Vec<PoseStamped>> {
        items.chunks(POSE_ITEMS).map(PoseStamped::of_items).collect()
    }

    fn of_goals(value: &Value) -> Result<Self> {
        let goals = Message::from_value(&GOALS, value)?;
        Ok(Poses { header: Some(part(&goals, "header")?), poses: field(&goals, "goals")? })
    }
}

impl PortValue for Poses {
    const TYPE_NAME: &str = "vector<geometry_msgs::msg::PoseStamped>";

    fn parse(text: &str) -> Result<Self> {
        match text.trim_start().strip_prefix("json:").map(str::trim_start) {
            Some(json) if json.starts_with('{') => Poses::of_goals(&text.into()),
            Some(_) => NavPath(with(&NavPath::empty().0, [("poses", text.into())])?)
                .poses()
                .map(Poses::plain),
            None if items(text).len() % POSE_ITEMS == HEADER_ITEMS => {
                let path = NavPath::parse(text)?;
                Ok(Poses { header: Some(part(&path.0, "header")?), poses: path.poses()? })
            }
            None => Poses::of_items(&items(text)).map(Poses::plain),
        }
    }

    fn into_value(self) -> Value {
        let poses = self.poses.into_value();
        let Some(header) = self.header else { return poses };
        let fields = [("header", header), ("goals", poses.clone())];
        with(&Message::default(&GOALS), fields).map_or(poses, Value::from)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value.field_names() {
            Some(names) if names.contains(&"goals") => Poses::of_goals(value).ok(),
            _ => Vec::from_value(value).map(Poses::plain),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct NavPath(pub Message);

impl NavPath {
    pub fn empty() -> Self {
        NavPath(Message::default(&PATH))
    }

    pub fn frame(&self) -> Result<String> {
        frame_of(&self.0)
    }

    pub fn is_empty(&self) -> bool {
        part(&self.0, "poses").is_ok_and(|poses| poses.item_count() == Some(0))
    }

    pub fn poses(&self) -> Result<Vec<PoseStamped>> {
        let poses = part(&self.0, "poses")?;
        let pose = |index| {
            Ok(PoseStamped(Message::from_value(&POSE, &*poses.get(&[Step::Index(index)])?)?))
        };
        (0..poses.item_count().unwrap_or(0)).map(pose).collect()
    }

    /// Other poses under the same header.
    pub fn with_poses(&self, poses: Vec<PoseStamped>) -> Result<Self> {
        with(&self.0, [("poses", poses.into_value())]).map(NavPath)
    }
}

impl PortValue for NavPath {
    const TYPE_NAME: &str = "nav_msgs::msg::Path";

    fn parse(text: &str) -> Result<Self> {
        if is_json(text) {
            return Ok(NavPath(Message::from_value(&PATH, &text.into())?));
        }
        let items = items(text);
        let [nanos, frame, poses @ ..] = &items[..] else {
            return Err("a path is `stamp;frame`, and then its poses".into());
        };
        NavPath(with(&NavPath::empty().0, header(nanos, frame)?)?)
            .with_poses(Poses::of_items(poses)?)
    }

    fn into_value(self) -> Value {
        self.0.into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Message::from_value(&PATH, value).ok().map(NavPath)
    }
}
