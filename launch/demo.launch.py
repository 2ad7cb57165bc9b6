"""Runs the mission against the simulated robot. The launch ends when the mission does."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, SetEnvironmentVariable
from launch_ros.actions import Node

# The namespace and the discovery range keep the demo's goals away from any real robot.
NAMESPACE = "demo"


def generate_launch_description() -> LaunchDescription:
    share = Path(get_package_share_directory("tickwood"))
    robot = Node(
        package="tickwood", executable="simulated_robot.py", namespace=NAMESPACE, output="screen"
    )
    mission = IncludeLaunchDescription(
        str(share / "launch/tickwood.launch.py"),
        launch_arguments=[
            ("tree_file", str(share / "trees/mission.xml")),
            ("config_file", str(share / "trees/mission.yaml")),
            ("params_file", str(share / "trees/mission.params.yaml")),
            ("namespace", NAMESPACE),
        ],
    )
    this_machine_only = SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    return LaunchDescription([this_machine_only, robot, mission])
