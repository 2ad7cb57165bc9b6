//! A condition whose ports have defaults.

use tickwood::PortError;
use tickwood::prelude::*;

ports! {
    /// Succeeds while the speed is within limits.
    struct SpeedInRange {
        /// A default may name an entry.
        speed: In<f64> = "{speed}",
        /// In metres a second.
        min: In<f64> = 0.0,
        /// In metres a second.
        max: In<f64> = 1.5,
    }
}

impl Condition for SpeedInRange {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let speed = match cx.get(self.speed) {
            // No reading yet is FAILURE. With `?` it would be an error, and halt the tree.
            Err(PortError::Unset { .. }) => return Ok(false),
            speed => speed?,
        };
        Ok((cx.get(self.min)?..=cx.get(self.max)?).contains(&speed))
    }
}

const XML: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Gear">
    <Fallback>
      <SpeedInRange max="0.2" _onSuccess="gear := 'creeping'"/>
      <SpeedInRange _onSuccess="gear := 'driving'"/>
      <Script code="gear := 'unknown'"/>
    </Fallback>
  </BehaviorTree>
</root>"#;

pub(crate) fn main() -> Result<()> {
    let mut registry = Registry::new();
    registry.condition::<SpeedInRange>("SpeedInRange")?;
    let mut tree = registry.load_str(XML)?;

    tree.tick(Duration::ZERO)?;
    assert_eq!(tree.blackboard().get::<String>("gear")?, "unknown");

    // A handle spares looking up the name for each write.
    let speed = tree.blackboard_mut().key::<f64>("speed");
    for (reading, expected) in [(0.1, "creeping"), (1.0, "driving"), (3.0, "unknown")] {
        tree.blackboard_mut().write(speed, reading)?;
        tree.tick(Duration::ZERO)?;
        let gear: String = tree.blackboard().get("gear")?;
        println!("{reading} m/s: {gear}");
        assert_eq!(gear, expected);
    }
    Ok(())
}
