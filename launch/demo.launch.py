"""Runs the mission against the simulated robot. The launch ends when the mission does."""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import Action, LaunchDescription
from launch.actions import (
    IncludeLaunchDescription,
    SetEnvironmentVariable,
    UnsetEnvironmentVariable,
)
from launch_ros.actions import Node

# The namespace and the discovery range keep the demo's goals away from any real robot.
NAMESPACE = "demo"


def this_machine_only() -> list[Action]:
    actions = [
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
        UnsetEnvironmentVariable("ROS_DISCOVERY_SERVER"),
        UnsetEnvironmentVariable("ROS_STATIC_PEERS"),
    ]
    # Humble knows only this one, and later distributions warn of it.
    if os.environ.get("ROS_DISTRO") == "humble":
        actions.append(SetEnvironmentVariable("ROS_LOCALHOST_ONLY", "1"))
    return actions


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
    return LaunchDescription([*this_machine_only(), robot, mission])
