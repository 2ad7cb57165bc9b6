# The Nav2 nodes that only map their ports to a request, and do so alike in every release.
nodes:
  # These services have no usual name, so the tree must give one.
  ReinitializeGlobalLocalization:
    description: Has the localizer forget where the robot is.
    service: unnamed
    type: std_srvs/srv/Empty
    ports:
      service_name: &service {field: service, required: true, description: The service's name}
      server_timeout: &to_reply {field: timeout_ms, type: server_timeout, description: Never less than 5000}

  ToggleCollisionMonitor:
    description: Turns the collision monitor on or off.
    service: unnamed
    type: nav2_msgs/srv/Toggle
    set: {succeed_if: response.success}
    ports:
      enable: {field: request.enable, type: bool, default: true}
      service_name: *service
      server_timeout: *to_reply
