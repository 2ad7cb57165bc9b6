//! An action that lasts several ticks, stopped by `_while` and followed by scripts.

use tickwood::prelude::*;

ports! {
    /// Drives ahead at a metre a second.
    struct DrivePorts { metres: In<f64>, remaining: Out<f64> }
}

struct Drive {
    ports: DrivePorts,
    arrival: Duration,
}

impl Action for Drive {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.arrival = cx.now() + Duration::try_from_secs_f64(cx.get(self.ports.metres)?)?;
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let left = self.arrival.saturating_sub(cx.now());
        cx.set(self.ports.remaining, left.as_secs_f64())?;
        Ok(if left.is_zero() { Status::Success } else { Status::Running })
    }

    fn on_halted(&mut self, cx: &mut Context) {
        println!("{}: braking", cx.node().name());
    }
}

const XML: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Deliver">
    <Sequence>
      <Script code="finished := false; cancelled := false"/>
      <Drive name="to the shelf" metres="3" remaining="{remaining}"
             _while="allowed" _onSuccess="finished := true" _onHalted="cancelled := true"/>
      <ScriptCondition code="finished"/>
    </Sequence>
  </BehaviorTree>
</root>"#;

pub(crate) fn main() -> Result<()> {
    let mut registry = Registry::new();
    registry.action_with("Drive", |ports| Ok(Drive { ports, arrival: Duration::ZERO }))?;
    let mut tree = registry.load_str(XML)?;
    // The time is an argument, so nothing here waits.
    let second = Duration::from_secs;

    tree.blackboard_mut().set("allowed", true)?;
    assert_eq!(tree.tick(second(0))?, Status::Running);
    assert_eq!(tree.tick(second(3))?, Status::Success);

    // Once more, but stopped on the way.
    assert_eq!(tree.tick(second(10))?, Status::Running);
    assert_eq!(tree.tick(second(11))?, Status::Running);
    tree.blackboard_mut().set("allowed", false)?;
    assert_eq!(tree.tick(second(12))?, Status::Failure);
    assert!(tree.blackboard().get::<bool>("cancelled")?);
    println!("{:?}", tree.blackboard());
    Ok(())
}
