description: The robot drives to the loading area, and the arrival is reported.
tree: ../mission.xml
config: ../mission.yaml
params: ../mission.params.yaml
interfaces: types
servers:
  navigate_to_pose: [{accept_ms: 20, run_ms: 5000}]
expect:
  status: SUCCESS
  blackboard: {finished: true, cancelled: false}
  in_order:
    - goal: navigate_to_pose
      with: {pose.header.frame_id: map, pose.pose.position: {x: 2.0, y: 1.5}}
    - {node: ReportArrival, status: SUCCESS, after_ms: 5020}
  never: [{cancel: navigate_to_pose}]
