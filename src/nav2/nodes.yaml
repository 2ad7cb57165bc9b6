# The Nav2 nodes that only map their ports to a goal or a request.
nodes:
  NavigateToPose:
    description: Has the navigator drive to a pose.
    action: navigate_to_pose
    type: nav2_msgs/action/NavigateToPose
    set: &cancel_is_success {accept: succeeded;canceled}
    ports:
      goal: {field: goal.pose, type: PoseStamped, required: true}
      behavior_tree: &tree {field: goal.behavior_tree, type: string, description: A file for the navigator to run}
      server_name: &server {field: action, description: The action's name}
      server_timeout: &to_accept {field: server_timeout_ms, type: server_timeout, description: Never less than 5000}
      error_code_id: &code {field: result.error_code, type: uint16}

  NavigateThroughPoses:
    description: Has the navigator drive through several poses.
    action: navigate_through_poses
    type: nav2_msgs/action/NavigateThroughPoses
    set: *cancel_is_success
    ports:
      goals: {field: goal.poses, type: "PoseStamped[]", required: true}
      behavior_tree: *tree
      server_name: *server
      server_timeout: *to_accept
      error_code_id: *code

  BackUp:
    description: Drives straight back. It counts as a recovery.
    action: backup
    type: nav2_msgs/action/BackUp
    set: *cancel_is_success
    before: &count "@number_recoveries := has(@number_recoveries) ? @number_recoveries + 1 : 1"
    ports:
      backup_dist: {field: goal.target.x, type: double, default: 0.15, description: In metres}
      backup_speed: &speed {field: goal.speed, type: double, default: 0.025, description: In metres a second}
      time_allowance: &allowance {field: goal.time_allowance, type: double, default: 10, description: In seconds}
      server_name: *server
      server_timeout: *to_accept
      error_code_id: *code

  DriveOnHeading:
    description: Drives straight on.
    action: drive_on_heading
    type: nav2_msgs/action/DriveOnHeading
    set: *cancel_is_success
    ports:
      dist_to_travel: {field: goal.target.x, type: double, default: 0.15, description: In metres}
      speed: *speed
      time_allowance: *allowance
      server_name: *server
      server_timeout: *to_accept
      error_code_id: *code

  Spin:
    description: Turns on the spot.
    action: spin
    type: nav2_msgs/action/Spin
    set: *cancel_is_success
    before: "@number_recoveries := (has(@number_recoveries) ? @number_recoveries : 0) + is_recovery"
    ports:
      spin_dist: {field: goal.target_yaw, type: double, default: 1.57, description: In radians}
      time_allowance: *allowance
      is_recovery: {type: bool, default: true, description: Whether it counts as a recovery}
      server_name: *server
      server_timeout: *to_accept
      error_code_id: *code

  Wait:
    description: Has the behavior server wait. It counts as a recovery.
    action: wait
    type: nav2_msgs/action/Wait
    set: *cancel_is_success
    before: >-
      wait_duration := abs(wait_duration);
      @number_recoveries := has(@number_recoveries) ? @number_recoveries + 1 : 1
    ports:
      wait_duration: {field: goal.time, type: double, default: 1, description: In seconds}
      server_name: *server
      server_timeout: *to_accept

  DockRobot:
    description: Docks at a dock of the database, or at a pose.
    action: dock_robot
    type: nav2_msgs/action/DockRobot
    set: *cancel_is_success
    ports:
      use_dock_id: {field: goal.use_dock_id, type: bool, default: true}
      dock_id: {field: goal.dock_id, type: string}
      dock_pose: {field: goal.dock_pose, type: PoseStamped}
      dock_type: &dock_type {field: goal.dock_type, type: string}
      max_staging_time: {field: goal.max_staging_time, type: float, default: 1000, description: In seconds}
      navigate_to_staging_pose: {field: goal.navigate_to_staging_pose, type: bool, default: true}
      server_name: *server
      server_timeout: *to_accept
      success: &success {field: result.success, type: bool}
      num_retries: {field: result.num_retries, type: uint16}
      error_code_id: *code

  UndockRobot:
    description: Leaves the dock.
    action: undock_robot
    type: nav2_msgs/action/UndockRobot
    set: *cancel_is_success
    ports:
      dock_type: *dock_type
      max_undocking_time: {field: goal.max_undocking_time, type: float, default: 30, description: In seconds}
      server_name: *server
      server_timeout: *to_accept
      success: *success
      error_code_id: *code

  # These services have no usual name, so the tree must give one.
  ClearEntireCostmap:
    description: Clears a costmap. It counts as a recovery.
    service: unnamed
    type: nav2_msgs/srv/ClearEntireCostmap
    before: *count
    ports:
      service_name: &service {field: service, required: true, description: The service's name}
      server_timeout: &to_reply {field: timeout_ms, type: server_timeout, description: Never less than 5000}

  ClearCostmapExceptRegion:
    description: Clears a costmap but for a square round the robot. It counts as a recovery.
    service: unnamed
    type: nav2_msgs/srv/ClearCostmapExceptRegion
    before: *count
    ports:
      reset_distance: &distance {field: request.reset_distance, type: double, default: 1, description: In metres}
      service_name: *service
      server_timeout: *to_reply

  ClearCostmapAroundRobot:
    description: Clears a costmap round the robot. It counts as a recovery.
    service: unnamed
    type: nav2_msgs/srv/ClearCostmapAroundRobot
    before: *count
    ports:
      reset_distance: *distance
      service_name: *service
      server_timeout: *to_reply

  ClearCostmapAroundPose:
    description: Clears a costmap round a pose. It counts as a recovery.
    service: unnamed
    type: nav2_msgs/srv/ClearCostmapAroundPose
    before: *count
    ports:
      pose: {field: request.pose, type: PoseStamped, required: true}
      reset_distance: *distance
      service_name: *service
      server_timeout: *to_reply

  ReinitializeGlobalLocalization:
    description: Has the localizer forget where the robot is.
    service: unnamed
    type: std_srvs/srv/Empty
    ports:
      service_name: *service
      server_timeout: *to_reply
