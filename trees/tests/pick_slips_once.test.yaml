description: After a slip, the second grasp goes where the cup is seen then.
tree: ../pick.xml
config: ../pick.yaml
params: ../pick.params.yaml
interfaces: types
servers:
  detect_object:
    - {run_ms: 30, response: {found: true, position: {x: 0.4, y: 0.1}}}
    - {run_ms: 30, response: {found: true, position: {x: 0.4, y: 0.15}}}
  grasp:
    - {run_ms: 400, result: {holding: false}}
    - {run_ms: 400, result: {holding: true}}
expect:
  status: SUCCESS
  in_order:
    - {call: detect_object, with: {label: cup}}
    - {goal: grasp, with: {position.y: 0.1}}
    - {call: detect_object}
    - {goal: grasp, with: {position.y: 0.15}}
