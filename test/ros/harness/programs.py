"""The two programs that most tests start: the node and the simulated robot."""

import json
import math
import os
import sys
from pathlib import Path

from action_msgs.msg import GoalStatus, GoalStatusArray
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from harness.graph import LATCHED
from harness.process import Process

ROOT = Path(__file__).resolve().parents[3]
TREES = ROOT / "trees"
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
PROGRAMS = TARGET / "debug"

# Speeds for the robot. At a crawl it stays mid-drive for longer than any test lasts.
CRAWL = 0.001
FAST = 5.0

GOAL_STATES = {
    getattr(GoalStatus, name): name.removeprefix("STATUS_")
    for name in dir(GoalStatus)
    if name.startswith("STATUS_")
}


def ros_arguments(namespace, parameters):
    arguments = ["--ros-args", "-r", f"__ns:={namespace or '/'}"]
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    return arguments


def items(array):
    """A `DiagnosticArray` as a list of dicts: path, uid, status, level and each of its values."""
    return [
        {"path": item.name, "uid": item.hardware_id, "status": item.message}
        | {"level": item.level}
        | {pair.key: pair.value for pair in item.values}
        for item in array.status
    ]


class Tickwood(Process):
    """The node. Keywords are its parameters, and `arguments` go after `--ros-args`."""

    def __init__(
        self,
        graph,
        tree_file,
        *arguments,
        blackboard=None,
        namespace="",
        program=(PROGRAMS / "tickwood_node",),
        env=None,
        **parameters,
    ):
        self.name = f"{namespace}/tickwood"
        #: Each word heard on ~/status.
        self.statuses = graph.listen(String, f"{self.name}/status", LATCHED, lambda m: m.data)
        self._nodes = graph.listen(DiagnosticArray, f"{self.name}/nodes", LATCHED, items)
        parameters |= {"tree_file": tree_file}
        parameters |= {f"blackboard.{key}": value for key, value in (blackboard or {}).items()}
        command = [*program, *ros_arguments(namespace, parameters), *arguments]
        super().__init__(graph, command, env=env)

    @classmethod
    def example(cls, graph, name, *arguments, **options):
        """Runs one of `trees/` with its config and parameter files."""
        files = ["--params-file", TREES / f"{name}.params.yaml"]
        options.setdefault("config_file", TREES / f"{name}.yaml")
        return cls(graph, TREES / f"{name}.xml", *files, *arguments, **options)

    @property
    def nodes(self):
        """The newest ~/nodes, by path."""
        return {item["path"]: item for item in self._nodes[-1]} if self._nodes else {}

    def wait_for_status(self, status):
        self.graph.wait_until(lambda: self.statuses[-1:] == [status], f"the status {status}")

    def wait_for_node(self, path, status):
        """Returns the node's item once ~/nodes shows it with this status."""
        self.graph.wait_until(
            lambda: self.nodes.get(path, {}).get("status") == status, f"{path} to be {status}"
        )
        return self.nodes[path]

    def wait_for_cancel(self, path, fate):
        self.graph.wait_until(
            lambda: self.nodes.get(path, {}).get("cancel") == fate, f"{path}'s cancel to be {fate}"
        )

    def order(self, service):
        """Calls a service such as ~/start, ~/step or ~/reload, and returns the response."""
        return self.graph.call(Trigger, f"{self.name}/{service}")

    def get(self, key):
        return self.graph.get_parameter(self.name, f"blackboard.{key}")

    def set(self, key, value):
        result = self.graph.set_parameter(self.name, f"blackboard.{key}", value)
        assert result.successful, result.reason


class Robot(Process):
    """The simulated robot, ready for goals. Keywords are its parameters."""

    def __init__(
        self,
        graph,
        *,
        namespace="",
        program=(sys.executable, ROOT / "scripts/simulated_robot.py"),
        env=None,
        **parameters,
    ):
        self.name = f"{namespace}/simulated_robot"
        self._odometry = graph.listen(Odometry, f"{namespace}/odom")
        self._battery = graph.listen(
            BatteryState, f"{namespace}/battery_state", qos_profile_sensor_data
        )
        status_topic = f"{namespace}/navigate_to_pose/_action/status"
        self._goals = graph.listen(GoalStatusArray, status_topic, LATCHED)
        super().__init__(graph, [*program, *ros_arguments(namespace, parameters)], env=env)
        self.wait_for_output("Ready")
        graph.wait_until(lambda: self._odometry and self._battery, "odometry and the battery")

    @property
    def position(self):
        position = self._odometry[-1].pose.pose.position
        return position.x, position.y

    @property
    def yaw(self):
        orientation = self._odometry[-1].pose.pose.orientation
        return 2 * math.atan2(orientation.z, orientation.w)

    @property
    def battery(self):
        return self._battery[-1].percentage

    @property
    def moving(self):
        return self._odometry[-1].twist.twist.linear.x != 0.0

    @property
    def goals(self):
        """The server's own word on its navigation goals, oldest first: `EXECUTING` and so on."""
        goals = self._goals[-1].status_list if self._goals else []
        return [GOAL_STATES[goal.status] for goal in goals]

    def set_speed(self, speed):
        assert self.graph.set_parameter(self.name, "speed", speed).successful

    def wait_until_at(self, x, y):
        self.graph.wait_until(
            lambda: math.dist(self.position, (x, y)) < 1e-6, f"the robot to be at {x}, {y}"
        )

    def wait_for_goals(self, *states):
        self.graph.wait_until(lambda: self.goals == list(states), f"the goals to be {states}")

    def wait_until_stopped(self):
        self.graph.wait_until(lambda: not self.moving, "the robot to stop")

    def wait_until_moving(self):
        self.graph.wait_until(lambda: self.moving, "the robot to move")
