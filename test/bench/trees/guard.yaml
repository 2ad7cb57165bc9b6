topics:
  odom: {topic: odom, type: nav_msgs/msg/Odometry}
  battery: {topic: battery_state, type: sensor_msgs/msg/BatteryState}
