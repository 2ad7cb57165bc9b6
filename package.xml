<?xml version="1.0"?>
<package format="3">
  <name>tickwood</name>
  <version>0.1.0</version>
  <description>Behavior trees for ROS 2: BehaviorTree.CPP's XML, with no glue code and no goal left running</description>
  <maintainer email="maintainers@tickwood.invalid">The tickwood maintainers</maintainer>
  <license file="LICENSE">Apache-2.0</license>

  <buildtool_depend>cargo</buildtool_depend>
  <build_depend>libclang-dev</build_depend>

  <!-- What the node links. The types that a tree names are loaded at run time. -->
  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>diagnostic_msgs</depend>
  <depend>rcl</depend>
  <depend>rcl_action</depend>
  <depend>rcl_interfaces</depend>
  <depend>rcl_yaml_param_parser</depend>
  <depend>rcutils</depend>
  <depend>rmw</depend>
  <depend>rmw_implementation</depend>
  <depend>rosgraph_msgs</depend>
  <depend>rosidl_runtime_c</depend>
  <depend>rosidl_typesupport_c</depend>
  <depend>rosidl_typesupport_introspection_c</depend>
  <depend condition="$ROS_DISTRO != humble">service_msgs</depend>
  <depend>std_msgs</depend>
  <depend>std_srvs</depend>
  <depend>unique_identifier_msgs</depend>

  <!-- The launch files, the example trees and the simulated robot. -->
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav2_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <!-- A managed node, and the navigator. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>bond</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-pytest-xdist</test_depend>
  <test_depend>rosidl_default_generators</test_depend>
  <test_depend>test_msgs</test_depend>

  <export>
    <build_type>ament_cargo</build_type>
  </export>
</package>
