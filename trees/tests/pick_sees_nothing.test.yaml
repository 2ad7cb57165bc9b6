description: With nothing detected in three attempts, nothing is grasped.
tree: ../pick.xml
config: ../pick.yaml
params: ../pick.params.yaml
interfaces: types
servers:
  detect_object: [{run_ms: 100, response: {found: false}}]
  grasp: [{}]
expect:
  status: FAILURE
  in_order: [{call: detect_object}, {call: detect_object}, {call: detect_object}]
  never: [{goal: grasp}, {call: detect_object, after_ms: 250}]
