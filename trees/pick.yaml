nodes:
  Detect:
    service: detect_object
    type: tickwood_example_interfaces/srv/DetectObject
    set:
      succeed_if: response.found
      server_timeout_ms: 30000 # The robot may still be starting.
    ports:
      label: request.label
      position: response.position
  Grasp:
    action: grasp
    type: tickwood_example_interfaces/action/Grasp
    set:
      # The goal succeeds whenever the gripper closes, so judge it by its result.
      succeed_if: result.holding
    ports:
      position: goal.position
