nodes:
  NavigateToGoal:
    action: navigate_to_pose
    type: nav2_msgs/action/NavigateToPose
    set:
      goal.pose.header.frame_id: map
      server_timeout_ms: 30000 # The robot may still be starting.
    ports:
      goal: {field: goal.pose.pose, lookup: places, description: The name of a place}
  ReportArrival:
    log: Arrived at the loading area

blackboard:
  places:
    loading_area: {position: {x: 2.0, y: 1.5}, orientation: {yaw: 1.57}}
