description: If the dock refuses, the patrol fails and does not drive on.
tree: ../patrol.xml
config: ../patrol.yaml
params: ../patrol.params.yaml
interfaces: types
bag: patrol_bag
servers:
  navigate_to_pose: [{run_ms: 60000}, {run_ms: 500}]
  dock: [{response: {success: false, message: Too far from the dock}}]
expect:
  status: FAILURE
  in_order: [{cancel: navigate_to_pose}, {call: dock}, {node: Dock, status: FAILURE}]
  never: [{node: charged}]
