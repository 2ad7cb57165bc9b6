//! Decorators that run their child for each item of a list.

use std::borrow::Cow;

use super::built_in::{BuiltIn, Origin};
use crate::engine::{
    Behavior, Child, Context, Decorator, Direction, In, Kind, NodeKind, Out, Port, PortValue,
    Result, Setup, Status, Step, Value, convert, entry_named, list_items,
};
use crate::ports;

pub(super) fn all() -> Vec<BuiltIn> {
    vec![
        Loop::<i32>::built_in("LoopInt"),
        Loop::<f64>::built_in("LoopDouble"),
        Loop::<bool>::built_in("LoopBool"),
        Loop::<String>::built_in("LoopString"),
        BuiltIn::new::<ForEachPorts>("ForEach", NodeKind::Decorator, Origin::Tickwood, |setup| {
            let ports: ForEachPorts = setup.ports();
            Behavior::decorator(ForEach { ports, list: None, position: 0, all_skipped: true })
        })
        .requiring(&["items"]),
    ]
}

/// An integer or a real if the whole text is one, and otherwise the text.
pub(crate) fn number_or_text(text: &str) -> Value {
    let is_numeric = |byte: u8| byte.is_ascii_digit() || b"-.eE".contains(&byte);
    let number = || text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Real)).ok();
    text.bytes().all(is_numeric).then(number).flatten().unwrap_or_else(|| text.into())
}

/// A number only if that loses nothing: `007` and `1.10` may be names.
fn item(text: &str) -> Value {
    match number_or_text(text) {
        Value::Int(int) if int.to_string() == text => Value::Int(int),
        Value::Real(real) if format!("{real:?}") == text => Value::Real(real),
        _ => text.into(),
    }
}

/// A list of any kind, shared and not copied.
#[derive(Clone, PartialEq)]
struct Items(Value);

impl Items {
    fn count(&self) -> usize {
        self.0.item_count().unwrap_or(0)
    }

    fn get(&self, index: usize) -> Result<Cow<'_, Value>> {
        Ok(self.0.get(&[Step::Index(index)])?)
    }
}

impl PortValue for Items {
    const TYPE_NAME: &str = "list";
    const KIND: Kind = Kind::Any;

    fn parse(text: &str) -> Result<Self> {
        match text.trim_start().strip_prefix("json:") {
            Some(json) => Ok(Items(serde_json::from_str::<Vec<Value>>(json)?.into())),
            None if text.trim_start().starts_with('[') => {
                Err("a list is `a;b;c`, or `json:` and a JSON list".into())
            }
            None => {
                Ok(Items(list_items(text).map(|text| item(text.trim())).collect::<Vec<_>>().into()))
            }
        }
    }

    fn into_value(self) -> Value {
        self.0
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.item_count().map(|_| Items(value.clone()))
    }
}

struct Loop<T> {
    queue: In<Value>,
    value: Out<T>,
    if_empty: In<Status>,
    items: Items,
    next: usize,
}

impl<T: PortValue> Loop<T> {
    fn built_in(id: &str) -> BuiltIn {
        BuiltIn::new::<()>(id, NodeKind::Decorator, Origin::V4, Self::build).with(|model| {
            let if_empty =
                Port::new::<Status>("if_empty", Direction::Input).with_default(Status::Success);
            model
                .described(
                    "Runs its child for each item of a queue, at most one item per tick. Fails if the child fails.",
                )
                .with_port(
                    Port::new::<Vec<T>>("queue", Direction::Input).described("A list, or `a;b;c`."),
                )
                .with_port(
                    Port::new::<T>("value", Direction::Output).described("The current item."),
                )
                .with_port(if_empty.described("The result once no item is left."))
                .requiring(&["queue"])
        })
    }

    fn build(setup: &mut Setup) -> Behavior {
        // Only a literal is typed, and so parsed now. An entry may hold a list or text.
        let is_entry = setup
            .text("queue")
            .is_some_and(|text| entry_named(text, "queue", setup.dialect()).is_some());
        Behavior::decorator(Loop::<T> {
            queue: if is_entry {
                setup.input("queue")
            } else {
                In::at(setup.input::<Vec<T>>("queue").0)
            },
            value: setup.output("value"),
            if_empty: setup.input("if_empty"),
            items: Items(Vec::<Value>::new().into()),
            next: 0,
        })
    }

    fn take_queue(&self, cx: &Context) -> Result<Items> {
        match Items::from_value(&*cx.get_ref(self.queue)?) {
            Some(items) => Ok(items),
            None => Ok(Items(cx.get(In::<Vec<T>>::at(self.queue.0))?.into_value())),
        }
    }
}

impl<T: PortValue> Decorator for Loop<T> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            (self.items, self.next) = (self.take_queue(cx)?, 0);
        }
        if !child.is_running() {
            if self.next == self.items.count() {
                return Ok(cx.get(self.if_empty)?);
            }
            match &*self.items.get(self.next)? {
                Value::Text(text) if T::KIND == Kind::Text => {
                    cx.blackboard.write_text(self.value.0, text)?
                }
                item => {
                    let unfit =
                        |cause| cx.blackboard.wrong_type(self.queue.0, item, T::TYPE_NAME, cause);
                    let item = convert(item).map_err(unfit)?;
                    cx.set(self.value, item)?;
                }
            }
            self.next += 1;
        }
        let has_failed = tick_for_item(child, cx)? == Status::Failure;
        Ok(if has_failed { Status::Failure } else { Status::Running })
    }
}

/// Tells the nodes below when the item is new, so that none keeps an answer about the last one.
fn tick_for_item(child: &mut Child, cx: &mut Context) -> Result<Status> {
    let outer = cx.has_new_item;
    cx.has_new_item |= !child.is_running();
    let status = child.tick(cx);
    cx.has_new_item = outer;
    status
}

ports! {
    /// Runs its child for each item of a list, as a Sequence would.
    struct ForEachPorts {
        /// A list, which may be a field of a message. Write a literal as `a;b;c` or `json:[...]`.
        /// In `a;b;c`, `7` and `1.5` become numbers, but `007` and `1.50` stay text. The node
        /// fails if the value is not a list.
        items: In<Items>,
        /// The current item.
        item: Out<Value>,
        /// The current item's position, counted from 0.
        index: Out<i64>,
        /// Whether to resume at the same item after a halt or a failure. A changed list starts over.
        resume: In<bool> = false,
    }
}

struct ForEach {
    ports: ForEachPorts,
    /// The list as it was at the start, until its end is reached.
    list: Option<Items>,
    position: usize,
    all_skipped: bool,
}

impl Decorator for ForEach {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            let list = match cx.get(self.ports.items) {
                Ok(list) => Some(list),
                Err(error) => return Ok(cx.fail(error)),
            };
            if !cx.get(self.ports.resume)? || list != self.list {
                self.position = 0;
            }
            (self.list, self.all_skipped) = (list, self.position == 0);
        }
        let Some(list) = &self.list else { return Ok(Status::Success) };
        while self.position < list.count() {
            if !child.is_running() {
                match &*list.get(self.position)? {
                    Value::Text(text) => cx.blackboard.write_text(self.ports.item.0, text)?,
                    item => cx.set(self.ports.item, item.clone())?,
                }
                cx.set(self.ports.index, self.position as i64)?;
            }
            match tick_for_item(child, cx)? {
                Status::Success => self.all_skipped = false,
                Status::Skipped => child.halt(cx),
                status => return Ok(status),
            }
            self.position += 1;
        }
        let is_skipped = self.all_skipped && self.position > 0;
        (self.list, self.position) = (None, 0);
        Ok(if is_skipped { Status::Skipped } else { Status::Success })
    }
}
