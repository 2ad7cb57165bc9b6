description: With no path, the costmap is cleared first, then the robot gives way, and then it drives.
tree: ../navigate.xml
config: ../navigate.yaml
params: ../navigate.params.yaml
interfaces: types
servers:
  compute_path_to_pose:
    - &blocked {run_ms: 20, outcome: aborted, result: {error_code: NO_VALID_PATH}}
    - *blocked
    - {run_ms: 20, result: {path: {poses: [{pose: {position: {x: 2.0, y: 1.0}}}]}}}
  global_costmap/clear_entirely_global_costmap: [{run_ms: 10}]
  follow_path: [{run_ms: 300}]
expect:
  status: SUCCESS
  in_order:
    - {call: global_costmap/clear_entirely_global_costmap}
    - {node: give_way, status: SUCCESS}
    - {goal: follow_path}
  never: [{goal: follow_path, before_ms: 500}]
