nodes:
  NavigateTo:
    action: navigate_to_pose
    type: nav2_msgs/action/NavigateToPose
    set:
      goal.pose.header.frame_id: map
      server_timeout_ms: 30000 # The robot may still be starting.
    ports:
      place: {field: goal.pose.pose, lookup: places, description: The name of a place}
  Dock:
    service: dock
    type: std_srvs/srv/Trigger
    set:
      succeed_if: response.success

topics:
  battery: {topic: battery_state, type: sensor_msgs/msg/BatteryState, wait_ms: 30000}

blackboard:
  places:
    dock: {position: {x: 0.0, y: 0.0}}
    door: {position: {x: 2.0, y: 0.0}}
    shelves: {position: {x: 2.0, y: 2.0}, orientation: {yaw: 1.57}}
    window: {position: {x: 0.0, y: 2.0}, orientation: {yaw: 3.14}}
