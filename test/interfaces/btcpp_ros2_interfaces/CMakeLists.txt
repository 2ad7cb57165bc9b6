cmake_minimum_required(VERSION 3.20)
project(btcpp_ros2_interfaces)

find_package(ament_cmake REQUIRED)
find_package(action_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/ExecuteTree.action
  msg/NodeStatus.msg
  srv/GetTrees.srv
  DEPENDENCIES action_msgs
)
ament_export_dependencies(rosidl_default_runtime)
ament_package()
