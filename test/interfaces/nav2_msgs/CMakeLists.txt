cmake_minimum_required(VERSION 3.20)
project(nav2_msgs)

find_package(ament_cmake REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(nav_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

# Only C and Python load these types, and C++ type support would double the build.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^rosidl_[a-z_]+_cpp:")

rosidl_generate_interfaces(${PROJECT_NAME}
  action/ComputePathThroughPoses.action
  action/ComputePathToPose.action
  action/FollowPath.action
  action/NavigateThroughPoses.action
  action/NavigateToPose.action
  msg/BehaviorTreeLog.msg
  msg/BehaviorTreeStatusChange.msg
  srv/ClearEntireCostmap.srv
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs nav_msgs std_msgs
)
ament_export_dependencies(rosidl_default_runtime)
ament_package()
