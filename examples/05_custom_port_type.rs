//! A type of your own in ports, with a text form for literals.

use tickwood::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Point {
    x: f64,
    y: f64,
}

impl PortValue for Point {
    const TYPE_NAME: &str = "Point";

    fn parse(text: &str) -> Result<Self> {
        let (x, y) = text.split_once(';').ok_or("expected `x;y`")?;
        Ok(Point { x: f64::parse(x)?, y: f64::parse(y)? })
    }
}

ports! {
    /// Finds the point half way between two.
    struct Midpoint { from: In<Point> = "0;0", to: In<Point>, middle: Out<Point> }
}

impl SyncAction for Midpoint {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let (from, to) = (cx.get(self.from)?, cx.get(self.to)?);
        cx.set(self.middle, Point { x: from.x.midpoint(to.x), y: from.y.midpoint(to.y) })?;
        Ok(true)
    }
}

const XML: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Approach">
    <Sequence>
      <Midpoint to="4;2" middle="{half}"/>
      <Midpoint from="{half}" to="4;2" middle="{near}"/>
    </Sequence>
  </BehaviorTree>
</root>"#;

pub(crate) fn main() -> Result<()> {
    let mut registry = Registry::new();
    registry.sync_action::<Midpoint>("Midpoint")?;

    let mut tree = registry.load_str(XML)?;
    tree.tick(Duration::ZERO)?;
    assert_eq!(tree.blackboard().get::<Point>("near")?, Point { x: 3.0, y: 1.5 });

    // Literals are parsed at load, so a bad one never reaches the robot.
    let refusal = registry.load_str(&XML.replacen("4;2", "4,2", 1)).unwrap_err();
    println!("{refusal}");
    assert_eq!(refusal.diagnostics()[0].help.as_deref(), Some("expected `x;y`"));
    Ok(())
}
