description: When navigation is forbidden mid-drive, the goal is cancelled at once.
tree: ../mission.xml
config: ../mission.yaml
params: ../mission.params.yaml
interfaces: types
servers:
  navigate_to_pose: [{run_ms: 5000, cancel_ms: 50}]
events:
  - {at_ms: 2000, set: {navigation_allowed: false}}
expect:
  status: FAILURE
  blackboard: {finished: false, cancelled: true}
  in_order:
    - {goal: navigate_to_pose}
    - {cancel: navigate_to_pose, after_ms: 2000, before_ms: 2000}
  never: [{node: ReportArrival}]
