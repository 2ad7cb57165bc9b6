//! An action whose work is a future, run on a real clock.

use std::thread;

use futures_channel::oneshot;
use tickwood::prelude::*;

ports! {
    /// Plans a route on another thread, so that the tree goes on ticking.
    struct Plan { metres: In<u32>, waypoints: Out<Vec<u32>> }
}

impl AsyncAction for Plan {
    type Reply = Option<Vec<u32>>;

    fn on_start(
        &mut self,
        cx: &mut Context,
    ) -> Result<impl Future<Output = Self::Reply> + Send + use<>> {
        let metres = cx.get(self.metres)?;
        let (sender, route) = oneshot::channel();
        // A halt drops the future. A long search would ask `sender.is_canceled()`, and give up.
        thread::spawn(move || sender.send((0..=metres).step_by(2).collect()));
        Ok(async move { route.await.ok() })
    }

    fn on_reply(&mut self, route: Self::Reply, cx: &mut Context) -> Result<Status> {
        let Some(route) = route else { return Ok(cx.fail("the planner gave up")) };
        cx.set(self.waypoints, route)?;
        Ok(Status::Success)
    }
}

const XML: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Travel">
    <Sequence>
      <Plan metres="6" waypoints="{route}"/>
      <ForEach items="{route}" item="{position}"><Sleep msec="5"/></ForEach>
    </Sequence>
  </BehaviorTree>
</root>"#;

pub(crate) fn main() -> Result<()> {
    let mut registry = Registry::new();
    registry.async_action::<Plan>("Plan")?;
    let mut tree = registry.load_str(XML)?;

    // The planner's reply and each `Sleep` cut the pause short, so this is over at once.
    let status = Driver::new(Duration::from_secs(60)).run(&mut tree)?;
    println!("{status}: {:?}", tree.blackboard());
    assert_eq!(status, Status::Success);
    assert_eq!(tree.blackboard().get::<u32>("position")?, 6);
    Ok(())
}
