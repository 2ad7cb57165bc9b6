//! The six kinds of node that you can write.
//!
//! An `Err` from any method, or a panic in it, halts the whole tree. What a tree should handle is
//! FAILURE.

use super::{Child, Children, Context, Result, Status};

/// A leaf that only looks. By its types it cannot be RUNNING, be halted or write a port.
///
/// ```compile_fail,E0308
/// # use tickwood::prelude::*;
/// # struct IsReady;
/// impl Condition for IsReady {
///     fn check(&mut self, _: &Context) -> Result<bool> {
///         Ok(Status::Running)
///     }
/// }
/// ```
///
/// ```compile_fail,E0277
/// # use tickwood::prelude::*;
/// ports! { struct IsReady { seen: Out<bool> } }
/// # impl Condition for IsReady { fn check(&mut self, _: &Context) -> Result<bool> { Ok(true) } }
///
/// Registry::new().condition::<IsReady>("IsReady");
/// ```
///
/// [`ports!`](crate::ports) shows one that works.
pub trait Condition: Send + 'static {
    /// `true` is SUCCESS and `false` is FAILURE.
    fn check(&mut self, cx: &Context) -> Result<bool>;
}

/// A leaf that does its work within one tick.
///
/// ```
/// use tickwood::prelude::*;
///
/// ports! { struct Double { value: InOut<i32> } }
///
/// impl SyncAction for Double {
///     fn run(&mut self, cx: &mut Context) -> Result<bool> {
///         cx.set(self.value, 2 * cx.get(self.value)?)?;
///         Ok(true)
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.sync_action::<Double>("Double")?;
/// let mut tree = registry.load_str(r#"<root><BehaviorTree><Double value="{n}"/></BehaviorTree></root>"#)?;
/// tree.blackboard_mut().set("n", 21)?;
/// tree.tick(Duration::ZERO)?;
/// assert_eq!(tree.blackboard().get::<i32>("n")?, 42);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait SyncAction: Send + 'static {
    /// `true` is SUCCESS and `false` is FAILURE.
    fn run(&mut self, cx: &mut Context) -> Result<bool>;
}

/// A leaf whose work may last several ticks: BehaviorTree.CPP's stateful action.
///
/// Once started it either finishes or is halted, exactly once. An error in `on_start` or
/// `on_running` counts as not finished, so `on_halted` follows.
///
/// ```
/// use tickwood::prelude::*;
///
/// ports! { struct CountdownPorts { from: In<u32> = 3 } }
/// struct Countdown { ports: CountdownPorts, left: u32 }
///
/// impl Action for Countdown {
///     fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
///         self.left = cx.get(self.ports.from)?;
///         self.on_running(cx)
///     }
///
///     fn on_running(&mut self, _: &mut Context) -> Result<Status> {
///         self.left = self.left.saturating_sub(1);
///         Ok(if self.left == 0 { Status::Success } else { Status::Running })
///     }
///
///     fn on_halted(&mut self, _: &mut Context) {
///         println!("stopped at {}", self.left);
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.action_with("Countdown", |ports| Ok(Countdown { ports, left: 0 }))?;
/// let mut tree = registry.load_str(r#"<root><BehaviorTree><Countdown from="2"/></BehaviorTree></root>"#)?;
/// assert_eq!(tree.tick(Duration::ZERO)?, Status::Running);
/// assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait Action: Send + 'static {
    /// Whether it starts again when a parent ticks it after it has finished, without a reset.
    /// Otherwise it repeats its result.
    const RESTARTS: bool = false;

    /// The first tick.
    fn on_start(&mut self, cx: &mut Context) -> Result<Status>;

    /// Each later tick, for as long as the last gave RUNNING.
    fn on_running(&mut self, cx: &mut Context) -> Result<Status>;

    /// The tree no longer wants the work: stop it. It must not block.
    fn on_halted(&mut self, cx: &mut Context);
}

/// A leaf whose work is a future.
///
/// Ticks poll the future, in a box made at load, and its waker asks for a tick. A halt drops it, so
/// undo what must be undone in `Drop`.
///
/// ```
/// use tickwood::prelude::*;
///
/// ports! { struct Square { of: In<f64>, result: Out<f64> } }
///
/// impl AsyncAction for Square {
///     type Reply = f64;
///
///     fn on_start(&mut self, cx: &mut Context) -> Result<impl Future<Output = f64> + Send + use<>> {
///         let number = cx.get(self.of)?;
///         Ok(async move { number * number })
///     }
///
///     fn on_reply(&mut self, square: f64, cx: &mut Context) -> Result<Status> {
///         cx.set(self.result, square)?;
///         Ok(Status::Success)
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.async_action::<Square>("Square")?;
/// let xml = r#"<root><BehaviorTree><Square of="3" result="{area}"/></BehaviorTree></root>"#;
/// let mut tree = registry.load_str(xml)?;
/// tree.tick(Duration::ZERO)?;
/// assert_eq!(tree.blackboard().get::<f64>("area")?, 9.0);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait AsyncAction: Send + 'static {
    /// What the future gives.
    type Reply;

    /// Reads the inputs and makes the future, which borrows nothing.
    fn on_start(
        &mut self,
        cx: &mut Context,
    ) -> Result<impl Future<Output = Self::Reply> + Send + use<Self>>;

    /// Writes the outputs and gives the result. RUNNING starts the work again on the next tick.
    fn on_reply(&mut self, reply: Self::Reply, cx: &mut Context) -> Result<Status>;
}

/// A node with one child. If it finishes or is halted while the child runs, the engine halts the
/// child.
///
/// ```
/// use tickwood::prelude::*;
///
/// ports! { struct Before { deadline: In<Duration> } }
///
/// impl Decorator for Before {
///     fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
///         if cx.now() < cx.get(self.deadline)? { child.tick(cx) } else { Ok(Status::Failure) }
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.decorator::<Before>("Before")?;
/// let mut tree = registry.load_str(
///     r#"<root><BehaviorTree><Before deadline="500"><Sleep msec="900"/></Before></BehaviorTree></root>"#,
/// )?;
/// assert_eq!(tree.tick(Duration::from_millis(499))?, Status::Running);
/// assert_eq!(tree.tick(Duration::from_millis(500))?, Status::Failure);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait Decorator: Send + 'static {
    /// Whether observers see it RUNNING before it ticks its child. BehaviorTree.CPP's logs have a
    /// few built-in nodes that are not.
    #[doc(hidden)]
    fn starts_running(&self) -> bool {
        true
    }

    /// Whether a child that is still running when this node finishes is left so, unless it can
    /// have a goal. BehaviorTree.CPP's `Repeat` does that when its count is lowered under it.
    #[doc(hidden)]
    const STRANDS_CHILD: bool = false;

    /// Whether its child is always idle once it finishes, so that the engine need not look.
    #[doc(hidden)]
    const RESETS_CHILDREN: bool = false;

    /// Each tick.
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status>;

    /// It was halted, or reset after it gave SKIPPED: forget any progress.
    fn on_halted(&mut self, _cx: &mut Context) {}

    /// The deadline of [`Context::set_timer`] has come, between ticks.
    fn on_timer(&mut self, _child: &mut Child, _cx: &mut Context) {}

    /// The whole tree was halted, whether this node was running or not.
    fn on_tree_halted(&mut self) {}
}

/// A node with one child or more. When it finishes or is halted, the engine halts all of them.
///
/// ```
/// use tickwood::prelude::*;
///
/// ports! { struct Pick { index: In<usize> } }
///
/// impl Control for Pick {
///     fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
///         let chosen = cx.get(self.index)?;
///         children.halt_except(chosen, cx);
///         children.tick(chosen, cx)
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.control::<Pick>("Pick")?;
/// let mut tree = registry.load_str(
///     r#"<root><BehaviorTree><Pick index="1"><AlwaysFailure/><AlwaysSuccess/></Pick></BehaviorTree></root>"#,
/// )?;
/// assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
/// # Ok::<(), tickwood::Error>(())
/// ```
pub trait Control: Send + 'static {
    /// As [`Decorator::RESETS_CHILDREN`].
    #[doc(hidden)]
    const RESETS_CHILDREN: bool = false;

    /// As [`Decorator::starts_running`].
    #[doc(hidden)]
    fn starts_running(&self) -> bool {
        true
    }

    /// Each tick.
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status>;

    /// It was halted, or reset after it gave SKIPPED: forget any progress. The children are halted
    /// after this.
    fn on_halted(&mut self, _children: &mut Children, _cx: &mut Context) {}

    /// The whole tree was halted, whether this node was running or not.
    fn on_tree_halted(&mut self) {}
}
