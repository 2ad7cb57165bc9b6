"""Runs one tree. The launch ends when the node does."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

ARGUMENTS = {
    "tree_file": "The tree: a path or package://...",
    "config_file": "The config file: a path or package://...",
    "params_file": "A ROS parameter file",
    "namespace": "The node's namespace",
    "use_sim_time": "true to follow /clock",
}
PARAMETER_TYPES = {"tree_file": str, "config_file": str, "use_sim_time": bool}


def node(context: LaunchContext) -> list[Node]:
    # An argument left empty must not override what the parameter file says.
    given = {name: value for name in ARGUMENTS if (value := context.launch_configurations[name])}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in PARAMETER_TYPES.items()
        if name in given
    }
    # launch_ros only warns of a missing file in `parameters`, and runs the tree without it.
    params_file = ["--params-file", given["params_file"]] if "params_file" in given else []
    return [
        Node(
            package="tickwood",
            executable="tickwood_node",
            namespace=given.get("namespace"),
            ros_arguments=params_file,
            parameters=[overrides],
            output="screen",
            on_exit=Shutdown(),
        )
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=node)])
