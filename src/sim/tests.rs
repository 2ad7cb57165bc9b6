//! What the public API cannot show of a mission.

#[path = "../../test/support/counting_allocator.rs"]
mod counting_allocator;

use std::fs;
use std::time::Duration;

use counting_allocator::allocations;

use super::{Scenario, Simulation};
use crate::load::Registry;
use crate::protocol::Clocks;

const CONFIG: &str = r#"
nodes:
  Charged: {condition: "level.value > least", ports: {least: {type: double, default: 0.5}}}
  Count: {script: counter += 1, ports: {counter: {type: int}}}
  Clear: {service: "{door}/clear", type: demo/srv/Ask, set: {poll_ms: 60000}, ports: {door: }}
  Drive: {publish: speed, type: demo/msg/Level, set: {for_ms: 0, last: {value: 0}}}
  While: {tree: '<ReactiveSequence><Count counter="{ticks}"/><Children/></ReactiveSequence>', ports: {ticks: }}
topics:
  level: {topic: level, type: demo/msg/Level}
blackboard: {n: 0, side: left}
"#;

const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Main">
  <While ticks="{n}"><Charged/><Clear door="{side}"/><Drive/></While>
</BehaviorTree></root>"#;

const SCENARIO: &str = "
tree: tree.xml
config: config.yaml
interfaces: .
servers: {left/clear: [{}]}
events: [{at_ms: 0, publish: {topic: level, message: {value: 1}}}]
";

#[test]
fn a_steady_tick_of_declared_nodes_allocates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("demo/msg/Level.msg", "float64 value"),
        ("demo/srv/Ask.srv", "---"),
        ("config.yaml", CONFIG),
        ("tree.xml", TREE),
        ("run.yaml", SCENARIO),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let scenario = Scenario::read(folder.path().join("run.yaml").to_str().unwrap()).unwrap();
    let mut simulation = Simulation::new(Registry::new(), &scenario).unwrap();
    while simulation.now < Duration::from_secs(1) {
        simulation.advance().unwrap();
        simulation.step().unwrap();
    }

    let (mut mission, before) = (simulation.mission, allocations());
    for tick in 1..=1000 {
        let now = simulation.now + tick * mission.tick_period();
        mission.step(Clocks { ros: Some(now), steady: now });
    }
    assert_eq!(allocations() - before, 0);
    assert!(mission.tree().blackboard().get::<i64>("n").unwrap() > 1000);
    assert!(mission.state().is_under_way());
}
