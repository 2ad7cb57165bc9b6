"""Nav2's `navigation_launch.py`, with `tickwood_navigator` in the place of `bt_navigator`.

That file has no argument that leaves a server out, and a copy of it would suit one release alone.
So the installed one is run, with the three names by which it makes nodes bound to those below.
"""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import GroupAction
from launch.launch_description_sources import load_python_launch_file_as_module
from launch_ros.actions import LoadComposableNodes, Node
from launch_ros.descriptions import ComposableNode

NAV2_NAVIGATOR = "nav2_bt_navigator"
OUR_NAVIGATOR = {"package": "tickwood", "executable": "tickwood_navigator"}


class Swap:
    """Makes the nodes that Nav2's file asks for."""

    def __init__(self) -> None:
        self.has_met_navigator = False

    def node(self, **options: Any) -> Node:
        if options.get("package") == NAV2_NAVIGATOR:
            self.has_met_navigator = True
            options |= OUR_NAVIGATOR
        return Node(**options)

    def component(self, **options: Any) -> ComposableNode | Node:
        """Ours is no C++ class, so it runs beside the container."""
        if options.get("package") != NAV2_NAVIGATOR:
            return ComposableNode(**options)
        shared = options.keys() & {"package", "name", "namespace", "parameters", "remappings"}
        return self.node(**{name: options[name] for name in shared}, output="screen")

    def load(self, *, composable_node_descriptions: list[Any], **options: Any) -> GroupAction:
        processes = [each for each in composable_node_descriptions if isinstance(each, Node)]
        components = [each for each in composable_node_descriptions if each not in processes]
        condition = options.pop("condition", None)
        loading = LoadComposableNodes(composable_node_descriptions=components, **options)
        return GroupAction([*processes, loading], condition=condition, scoped=False)


def generate_launch_description() -> LaunchDescription:
    path = Path(get_package_share_directory("nav2_bringup"), "launch", "navigation_launch.py")
    nav2, swap = load_python_launch_file_as_module(str(path)), Swap()
    vars(nav2).update(Node=swap.node, ComposableNode=swap.component, LoadComposableNodes=swap.load)
    description: LaunchDescription = nav2.generate_launch_description()
    if not swap.has_met_navigator:
        raise RuntimeError(f"{path} starts no `{NAV2_NAVIGATOR}` in a way that is known here")
    return description
