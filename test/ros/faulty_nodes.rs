//! The ROS node with Rust nodes that do what users' nodes may do: panic, dawdle and use tokio.

use std::process::ExitCode;

use tickwood::prelude::*;

struct TokioNap;

impl AsyncAction for TokioNap {
    type Reply = bool;

    fn on_start(&mut self, _: &mut Context) -> Result<impl Future<Output = bool> + Send + use<>> {
        let task = tokio::spawn(tokio::time::sleep(Duration::from_millis(200)));
        Ok(async { task.await.is_ok() })
    }

    fn on_reply(&mut self, has_slept: bool, _: &mut Context) -> Result<Status> {
        Ok(has_slept.into())
    }
}

struct PanicWhenDropped;

impl Condition for PanicWhenDropped {
    fn check(&mut self, _: &Context) -> Result<bool> {
        Ok(true)
    }
}

impl Drop for PanicWhenDropped {
    fn drop(&mut self) {
        panic!("the gripper is stuck");
    }
}

/// Takes longer than the time between ticks.
fn dawdle(_: &(), _: &mut Context) -> Result<bool> {
    std::thread::sleep(Duration::from_millis(5));
    Ok(true)
}

fn main() -> Result<ExitCode> {
    let mut registry = Registry::new();
    registry.action_fn("Panic", |(), _| panic!("the gripper fell off"))?;
    registry.action_fn("Dawdle", dawdle)?;
    registry.async_action_with("TokioNap", |()| Ok(TokioNap))?;
    registry
        .async_action_with("PanicWhenBuilt", |()| -> Result<TokioNap> { panic!("no gripper") })?;
    registry.condition_with("PanicWhenDropped", |()| Ok(PanicWhenDropped))?;
    Ok(tickwood::ros::main(registry))
}
