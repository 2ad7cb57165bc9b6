//! Trees from text, from a file, and by name from several documents.

use tickwood::prelude::*;

const DOOR_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/trees/door.xml");

const ENTER: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Enter">
    <Sequence>
      <SubTree ID="OpenDoor" is_locked="0" is_open="{front_door_open}"/>
      <Script code="room := 'hall'"/>
    </Sequence>
  </BehaviorTree>
</root>"#;

pub(crate) fn main() -> Result<()> {
    let mut registry = Registry::new();

    // From text.
    let xml = r#"<root BTCPP_format="4"><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>"#;
    assert_eq!(registry.load_str(xml)?.tick(Duration::ZERO)?, Status::Success);

    // From a file, with a blackboard filled beforehand.
    let mut blackboard = Blackboard::new();
    blackboard.set("is_locked", true)?;
    let mut door = registry.loader().blackboard(blackboard).load_file(DOOR_FILE)?;
    assert_eq!(door.tick(Duration::ZERO)?, Status::Failure);

    // By name. The order does not matter: a subtree is looked up when a tree is loaded.
    registry.add_trees_from_str(ENTER)?;
    registry.add_trees_from_file(DOOR_FILE)?;
    let mut enter = registry.load_named("Enter")?;
    assert_eq!(enter.tick(Duration::ZERO)?, Status::Success);
    assert!(enter.blackboard().get::<bool>("front_door_open")?);
    println!("{:?}", enter.blackboard());

    // A load that fails tells of every mistake at once.
    let mistakes = registry
        .load_str(&ENTER.replace("OpenDoor", "OpenDor").replace("code", "cod"))
        .unwrap_err();
    println!("{mistakes}");
    assert!(mistakes.diagnostics().iter().any(|found| found.code == "unknown-tree"));
    Ok(())
}
