description: A drive that the server gives up is not reported as an arrival.
tree: ../mission.xml
config: ../mission.yaml
params: ../mission.params.yaml
interfaces: types
servers:
  navigate_to_pose: [{run_ms: 1000, outcome: aborted}]
expect:
  status: FAILURE
  blackboard: {finished: false, cancelled: false}
  never: [{node: ReportArrival}]
