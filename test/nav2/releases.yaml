# How the types of other releases differ from Jazzy's. Each edit is a part of the files' names, a
# text in those files, and what takes its place. With no such file, the last is a new file's text.
jazzy: []
humble:
  - [/Navigate, "uint16 error_code", std_msgs/Empty result]
  - [.action, "uint16 error_code", ""]
  - [.action, string error_msg, ""]
  - [FollowPath, string progress_checker_id, ""]
  - [StatusChange, uint16 uid, ""]
kilted:
  - [nav_msgs/msg/Goals.msg, "", "std_msgs/Header header\ngeometry_msgs/PoseStamped[] goals"]
  - [nav2_msgs/msg/WaypointStatus.msg, "",
     "uint8 waypoint_status\nuint32 waypoint_index\ngeometry_msgs/PoseStamped waypoint_pose\nuint16 error_code\nstring error_msg"]
  - [nav2_msgs/srv/GetCosts.srv, "", "bool use_footprint\ngeometry_msgs/PoseStamped[] poses\n---\nfloat32[] costs\nbool success"]
  - [ThroughPoses, "geometry_msgs/PoseStamped[]", nav_msgs/Goals]
  - [NavigateThroughPoses, string error_msg, "string error_msg\nWaypointStatus[] waypoint_statuses"]
  - [NavigateThroughPoses, poses_remaining, "poses_remaining\nWaypointStatus[] waypoint_statuses"]
  - [NavigateToPose, uint16 NONE=0, "uint16 FAILED_TO_LOAD_BEHAVIOR_TREE=9001\nuint16 TF_ERROR=9002"]
  - [FollowPath, uint16 NONE=0, uint16 CONTROLLER_TIMED_OUT=107]
  - [Route.action, uint16 error_code, "uint16 error_code\nstring error_msg"]
  - [Spin, time_allowance, &unchecked "time_allowance\nbool disable_collision_checks"]
  - [BackUp, time_allowance, *unchecked]
  - [DriveOnHeading, time_allowance, *unchecked]
  - [IsPathValid, Path path, "Path path\nuint8 max_cost 254\nbool consider_unknown_as_obstacle"]
# After Kilted's.
lyrical:
  - [nav2_msgs/msg/TrackingFeedback.msg, "",
     "std_msgs/Header header\nfloat32 position_tracking_error\nfloat32 heading_tracking_error\nuint32 current_path_index\ngeometry_msgs/PoseStamped robot_pose\nfloat32 distance_to_goal\nfloat32 speed\nfloat32 remaining_path_length"]
  - [nav2_msgs/srv/Toggle.srv, "", "bool enable\n---\nbool success\nstring message"]
  - [nav2_msgs/action/FollowObject.action, "",
     "string pose_topic\nstring tracked_frame\nbuiltin_interfaces/Duration max_duration\n---\nbuiltin_interfaces/Duration total_elapsed_time\nuint16 error_code\nuint16 num_retries\nstring error_msg\n---"]
  - [FollowPath, progress_checker_id, "progress_checker_id\nstring path_handler_id"]
  - [FollowPath, "float32 distance_to_goal\nfloat32 speed", TrackingFeedback tracking_feedback]
  - [/Navigate, distance_remaining, "distance_remaining\nfloat32 position_tracking_error\nfloat32 heading_tracking_error"]
  - [ComputePathToPose, string planner_id, "geometry_msgs/PoseStamped[] viapoints\nstring planner_id"]
  - [ComputePathThroughPoses, Path path, "Path path\nint16 last_reached_index -1"]
  - [IsPathValid, "---",
     "string layer_name\nstring footprint\nbool stop_at_first_collision true\nfloat64 max_lookahead_distance -1\n---\nbool success"]
  - [srv/Clear, std_msgs/Empty request, ""]
  - [srv/Clear, "---", "string[] plugins\n---"]
  - [srv/Clear, std_msgs/Empty response, bool success]
