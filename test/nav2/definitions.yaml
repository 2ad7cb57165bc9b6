# The ROS types that these tests need beyond test/interfaces, so that they run with no ROS. Each is
# its lines of definition, with the names, types and order of Jazzy.
std_msgs/msg/Empty.msg: []
std_msgs/msg/Header.msg: [builtin_interfaces/Time stamp, string frame_id]
std_msgs/msg/String.msg: [string data]
std_srvs/srv/Empty.srv: ["---"]

geometry_msgs/msg/Point.msg: [float64 x, float64 y, float64 z]
geometry_msgs/msg/Vector3.msg: [float64 x, float64 y, float64 z]
geometry_msgs/msg/Quaternion.msg: [float64 x 0, float64 y 0, float64 z 0, float64 w 1]
geometry_msgs/msg/Pose.msg: [Point position, Quaternion orientation]
geometry_msgs/msg/PoseStamped.msg: [std_msgs/Header header, Pose pose]
geometry_msgs/msg/PoseWithCovariance.msg: [Pose pose, "float64[36] covariance"]
geometry_msgs/msg/Transform.msg: [Vector3 translation, Quaternion rotation]
geometry_msgs/msg/TransformStamped.msg: [std_msgs/Header header, string child_frame_id, Transform transform]
geometry_msgs/msg/Twist.msg: [Vector3 linear, Vector3 angular]
geometry_msgs/msg/TwistWithCovariance.msg: [Twist twist, "float64[36] covariance"]
nav_msgs/msg/Path.msg: [std_msgs/Header header, "geometry_msgs/PoseStamped[] poses"]
nav_msgs/msg/Odometry.msg:
  [std_msgs/Header header, string child_frame_id, geometry_msgs/PoseWithCovariance pose,
   geometry_msgs/TwistWithCovariance twist]
sensor_msgs/msg/BatteryState.msg:
  [std_msgs/Header header, float32 voltage, float32 temperature, float32 current, float32 charge,
   float32 capacity, float32 design_capacity, float32 percentage, uint8 power_supply_status,
   uint8 power_supply_health, uint8 power_supply_technology, bool present, "float32[] cell_voltage",
   "float32[] cell_temperature", string location, string serial_number]

nav2_msgs/action/Spin.action:
  [float32 target_yaw, builtin_interfaces/Duration time_allowance,
   "---", builtin_interfaces/Duration total_elapsed_time, uint16 error_code, string error_msg,
   "---", float32 angular_distance_traveled]
nav2_msgs/action/BackUp.action: &drive
  [geometry_msgs/Point target, float32 speed, builtin_interfaces/Duration time_allowance,
   "---", builtin_interfaces/Duration total_elapsed_time, uint16 error_code, string error_msg,
   "---", float32 distance_traveled]
nav2_msgs/action/DriveOnHeading.action: *drive
nav2_msgs/action/Wait.action:
  [builtin_interfaces/Duration time,
   "---", builtin_interfaces/Duration total_elapsed_time, uint16 error_code, string error_msg,
   "---", builtin_interfaces/Duration time_left]
nav2_msgs/action/AssistedTeleop.action:
  [builtin_interfaces/Duration time_allowance,
   "---", builtin_interfaces/Duration total_elapsed_time, uint16 error_code, string error_msg,
   "---", builtin_interfaces/Duration current_teleop_duration]
nav2_msgs/action/SmoothPath.action:
  [nav_msgs/Path path, string smoother_id, builtin_interfaces/Duration max_smoothing_duration,
   bool check_for_collisions,
   "---", nav_msgs/Path path, builtin_interfaces/Duration smoothing_duration, bool was_completed,
   uint16 error_code, string error_msg,
   "---"]
nav2_msgs/action/ComputeRoute.action:
  [uint16 start_id, geometry_msgs/PoseStamped start, uint16 goal_id, geometry_msgs/PoseStamped goal,
   bool use_start, bool use_poses,
   "---", builtin_interfaces/Duration planning_time, nav_msgs/Path path, Route route, uint16 error_code,
   "---"]
nav2_msgs/action/ComputeAndTrackRoute.action:
  [uint16 start_id, geometry_msgs/PoseStamped start, uint16 goal_id, geometry_msgs/PoseStamped goal,
   bool use_start, bool use_poses,
   "---", builtin_interfaces/Duration execution_duration, uint16 error_code,
   "---", uint16 last_node_id, uint16 next_node_id, uint16 current_edge_id, Route route, nav_msgs/Path path,
   "string[] operations_triggered", bool rerouted]
nav2_msgs/action/DockRobot.action:
  [bool use_dock_id true, string dock_id, geometry_msgs/PoseStamped dock_pose, string dock_type,
   float32 max_staging_time 1000, bool navigate_to_staging_pose true,
   "---", bool success true, uint16 error_code, uint16 num_retries, string error_msg,
   "---", uint16 state, builtin_interfaces/Duration docking_time, uint16 num_retries]
nav2_msgs/action/UndockRobot.action:
  [string dock_type, float32 max_undocking_time 30,
   "---", bool success true, uint16 error_code, string error_msg,
   "---"]
nav2_msgs/msg/Route.msg: [std_msgs/Header header, float32 route_cost, "RouteNode[] nodes", "RouteEdge[] edges"]
nav2_msgs/msg/RouteEdge.msg: [uint16 edgeid, geometry_msgs/Point start, geometry_msgs/Point end]
nav2_msgs/msg/RouteNode.msg: [uint16 nodeid, geometry_msgs/Point position]
nav2_msgs/srv/IsPathValid.srv: [nav_msgs/Path path, "---", bool is_valid, "int32[] invalid_pose_indices"]
nav2_msgs/srv/ClearCostmapAroundRobot.srv: &clear [float32 reset_distance, "---", std_msgs/Empty response]
nav2_msgs/srv/ClearCostmapExceptRegion.srv: *clear
nav2_msgs/srv/ClearCostmapAroundPose.srv:
  [geometry_msgs/PoseStamped pose, float64 reset_distance, "---", std_msgs/Empty response]
