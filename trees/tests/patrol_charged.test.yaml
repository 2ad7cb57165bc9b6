description: With enough charge, the robot visits the route in order and never docks.
tree: ../patrol.xml
config: ../patrol.yaml
params: ../patrol.params.yaml
interfaces: types
bag: patrol_bag
blackboard: {low_battery: 0.05}
servers:
  navigate_to_pose: [{run_ms: 1500}]
  dock: [{response: {success: true}}]
expect:
  status: SUCCESS
  in_order:
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 2.0, y: 0.0}}}
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 2.0, y: 2.0}}}
    - {goal: navigate_to_pose, with: {pose.pose.position: {x: 0.0, y: 2.0}}}
  never: [{cancel: navigate_to_pose}, {call: dock}]
