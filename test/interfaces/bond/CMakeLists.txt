cmake_minimum_required(VERSION 3.20)
project(bond)

find_package(ament_cmake REQUIRED)
find_package(std_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

# Only C and Python load these types, and C++ type support would double the build.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^rosidl_[a-z_]+_cpp:")

rosidl_generate_interfaces(${PROJECT_NAME} msg/Status.msg DEPENDENCIES std_msgs)
ament_export_dependencies(rosidl_default_runtime)
ament_package()
