description: The robot follows the plan, and gets a newer one while it drives.
tree: ../navigate.xml
config: ../navigate.yaml
params: ../navigate.params.yaml
interfaces: types
servers:
  compute_path_to_pose:
    - {run_ms: 20, result: {path: {poses: [{pose: {position: {x: 1.0}}}]}}}
    - {run_ms: 20, result: {path: {poses: [{pose: {position: {x: 1.5}}}]}}}
  follow_path: [{run_ms: 1200}]
expect:
  status: SUCCESS
  in_order:
    - {goal: compute_path_to_pose, with: {goal.pose.position: {x: 2.0, y: 1.0}}}
    - {goal: follow_path, with: {controller_id: Straight, path.poses.0.pose.position.x: 1.0}}
    - {goal: compute_path_to_pose, after_ms: 500, before_ms: 600}
    - {goal: follow_path, with: {path.poses.0.pose.position.x: 1.5}}
  never: [{node: recover}]
