description: The battery runs low on the way to the shelves. After a recharge, they are next.
tree: ../patrol.xml
config: ../patrol.yaml
params: ../patrol.params.yaml
interfaces: types
bag: patrol_bag
servers:
  navigate_to_pose:
    - {run_ms: 500}
    - {run_ms: 60000, cancel_ms: 50}
    - {run_ms: 500}
  dock: [{response: {success: true}}]
expect:
  status: SUCCESS
  in_order:
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 2.0, y: 0.0}}}
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 2.0, y: 2.0}}}
    - {cancel: navigate_to_pose}
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 0.0, y: 0.0}}}
    - {call: dock}
    - {node: charged, status: SUCCESS}
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 2.0, y: 2.0}}}
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 0.0, y: 2.0}}}
  always: battery.percentage > 0.05
