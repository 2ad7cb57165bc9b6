//! Five ways to register a node, and a way to reach nodes after loading.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tickwood::prelude::*;
use tickwood::{Behavior, Model, NodeKind};

ports! {
    /// Moves up to an object.
    struct Approach { object: In<String> }

    struct SayPorts { text: In<String> }

    struct LiftPorts { height: In<f64> = 0.2 }
}

impl SyncAction for Approach {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        println!("approaching the {}", cx.get_ref(self.object)?);
        Ok(true)
    }
}

#[derive(Default)]
struct Gripper {
    is_closed: AtomicBool,
}

impl Gripper {
    fn close(&self) -> bool {
        !self.is_closed.swap(true, Ordering::Relaxed)
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }
}

struct Lift {
    ports: LiftPorts,
    label: String,
    reach: Option<f64>,
}

impl Lift {
    fn init(&mut self, reach: f64) {
        self.reach = Some(reach);
    }
}

impl SyncAction for Lift {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let height = cx.get(self.ports.height)?;
        println!("{}: lifting to {height} m", self.label);
        Ok(height <= self.reach.ok_or("the arm is not calibrated")?)
    }
}

const XML: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Pick">
    <Sequence>
      <IsBatteryOk/>
      <Approach object="cup"/>
      <CloseGripper/>
      <IsHolding/>
      <Lift name="off the table" height="0.3"/>
      <Say text="I have it"/>
    </Sequence>
  </BehaviorTree>
</root>"#;

pub(crate) fn main() -> Result<()> {
    let mut registry = Registry::new();

    // 1. By type, for a node that is nothing but its ports.
    registry.sync_action::<Approach>("Approach")?;

    // 2. A simple condition. `()` is its ports: none.
    registry.condition_fn("IsBatteryOk", |(), _| Ok(true))?;

    // 3. An object's methods.
    let gripper = Arc::new(Gripper::default());
    let (to_close, to_ask) = (gripper.clone(), gripper.clone());
    registry.action_fn("CloseGripper", move |(), _| Ok(to_close.close()))?;
    registry.condition_fn("IsHolding", move |(), _| Ok(to_ask.is_closed()))?;

    // 4. A closure with ports.
    registry.action_fn("Say", |ports: &SayPorts, cx| {
        println!("the robot says: {}", cx.get_ref(ports.text)?);
        Ok(true)
    })?;

    // 5. A builder, which has the node's ports, its name and whatever the closure captures.
    let arm = "left arm";
    registry.builder(Model::of::<LiftPorts>("Lift", NodeKind::Action), move |setup| {
        let label = format!("{arm}, {}", setup.name());
        Ok(Behavior::sync_action(Lift { ports: setup.ports(), label, reach: None }))
    })?;

    let mut tree = registry.load_str(XML)?;
    // What is known only now goes to each node of that type.
    tree.nodes_mut::<Lift>().for_each(|lift| lift.init(0.8));

    assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
    assert!(gripper.is_closed());
    Ok(())
}
