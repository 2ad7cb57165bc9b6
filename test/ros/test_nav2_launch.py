"""`nav2.launch.py`, on a stand-in for `nav2_bringup` whose other server only says that it ran."""

import os

import pytest

from harness import PROGRAMS, ROOT
from harness.lifecycle import Manager
from harness.pages import Page, needs_ros2_tool

NAVIGATION = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction
from launch.conditions import IfCondition, UnlessCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import LoadComposableNodes, Node
from launch_ros.descriptions import ComposableNode

def generate_launch_description():
    composed, file = map(LaunchConfiguration, ("use_composition", "params_file"))
    navigator = dict(package="nav2_bt_navigator", name="bt_navigator", parameters=[file])
    server = Node(package="nav2_bringup", executable="server", output="screen")
    processes = [server, Node(executable="bt_navigator", **navigator)]
    server = ComposableNode(package="nav2_bringup", plugin="Server")
    components = [server, ComposableNode(plugin="BtNavigator", **navigator)]
    return LaunchDescription([
        DeclareLaunchArgument("use_composition", default_value="False"),
        GroupAction(processes, condition=UnlessCondition(composed)),
        LoadComposableNodes(
            target_container="nav2_container",
            composable_node_descriptions=components,
            condition=IfCondition(composed),
        ),
    ])
"""


@pytest.fixture
def swap(ros):
    """Installs both packages, and returns the manual's command."""
    prefix = ros.folder / "prefix"
    files = {
        "share/ament_index/resource_index/packages/tickwood": "",
        "share/ament_index/resource_index/packages/nav2_bringup": "",
        "share/tickwood/launch/nav2.launch.py": (ROOT / "launch/nav2.launch.py").read_text(),
        "share/nav2_bringup/launch/navigation_launch.py": NAVIGATION,
        "lib/nav2_bringup/server": "#!/bin/sh\necho the other server runs\n",
        "lib/tickwood/tickwood_navigator": f'#!/bin/sh\nexec {PROGRAMS}/tickwood_navigator "$@"\n',
    }
    for name, text in files.items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text(text)
        (prefix / name).chmod(0o755)
    ros.env["AMENT_PREFIX_PATH"] = f"{prefix}:{os.environ['AMENT_PREFIX_PATH']}"
    ros.write("nav2_params.yaml", "bt_navigator: {ros__parameters: {global_frame: world}}")
    [command] = Page("nav2.md").commands
    return command


@needs_ros2_tool
def test_the_swap_of_the_manual_starts_our_navigator_among_nav2s_servers(ros, swap):
    ros.start(*swap).wait_for_output("the other server runs")
    assert ros.get_parameter("/bt_navigator", "global_frame") == "world"
    assert ros.get_parameter("/bt_navigator", "guardian") is True


@needs_ros2_tool
def test_with_composition_the_navigator_is_a_process_all_the_same(ros, swap):
    launch = ros.start(*swap, "use_composition:=True")
    assert Manager(ros, "/bt_navigator").state == "unconfigured"
    assert ros.get_parameter("/bt_navigator", "global_frame") == "world"
    assert launch.output.count("process started") == 1
