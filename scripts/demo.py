#!/usr/bin/env python3
"""Runs the mission against the simulated robot, shows its progress and exits as the node does."""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

ROOT = Path(__file__).resolve().parents[1]
# The namespace and the discovery range keep the demo's goals away from any real robot.
NAMESPACE = "/demo"
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
COLOURS = {"RUNNING": 33, "SUCCESS": 32, "FAILURE": 31, "HALTED": 35}


def depths(parent: ElementTree.Element, depth: int = 0) -> Iterator[tuple[str, int]]:
    for child in parent:
        yield child.attrib["_uid"], depth
        yield from depths(child, depth + 1)


def coloured(status: str) -> str:
    if status in COLOURS and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{COLOURS[status]}m{status}\x1b[0m"
    return status


class Watcher(Node):
    """Prints the tree whenever it changes, and the robot's position while it drives."""

    def __init__(self) -> None:
        super().__init__("watcher", namespace=NAMESPACE)
        self._depths: dict[str, int] = {}
        self._next_position = 0.0
        self.create_subscription(String, "tickwood/description", self._learn_shape, LATCHED)
        self.create_subscription(DiagnosticArray, "tickwood/nodes", self._show_tree, LATCHED)
        self.create_subscription(Odometry, "odom", self._show_position, 1)

    def _learn_shape(self, description: String) -> None:
        self._depths = dict(depths(ElementTree.fromstring(description.data)[0]))

    def _show_tree(self, nodes: DiagnosticArray) -> None:
        rows = [
            f"  {'  ' * self._depths.get(node.hardware_id, 0) + node.name:24}"
            + coloured(node.message)
            + "".join(f": {pair.value}" for pair in node.values if pair.key == "reason")
            for node in nodes.status
        ]
        print("", *rows, "", sep="\n", flush=True)

    def _show_position(self, odometry: Odometry) -> None:
        if odometry.twist.twist.linear.x and time.monotonic() >= self._next_position:
            self._next_position = time.monotonic() + 1.0
            position = odometry.pose.pose.position
            print(f"  the robot is at ({position.x:.2f}, {position.y:.2f})", flush=True)


@contextmanager
def running(*command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    # In a session of its own it misses Ctrl-C, so the robot outlives the node and hears its cancel.
    with subprocess.Popen([*command, "-r", f"__ns:={NAMESPACE}"], start_new_session=True) as child:
        try:
            yield child
        finally:
            child.terminate()


def stay_on_this_machine() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    # Humble knows only this one, and later distributions warn of it.
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("node", type=Path, help="the tickwood_node program")
    program = parser.parse_args().node.resolve()

    stay_on_this_machine()
    os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{severity}] [{name}]: {message}")
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    watcher = Watcher()

    stop_requests: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stop_requests.append(received))

    trees = ROOT / "trees"
    mission = [
        *("-p", f"tree_file:={trees / 'mission.xml'}"),
        *("-p", f"config_file:={trees / 'mission.yaml'}"),
        *("--params-file", f"{trees / 'mission.params.yaml'}"),
    ]
    with (
        running(sys.executable, ROOT / "scripts/simulated_robot.py", "--ros-args"),
        running(program, "--ros-args", *mission) as node,
    ):
        while node.poll() is None and not stop_requests:
            rclpy.spin_once(watcher, timeout_sec=0.1)
        node.terminate()
        code = node.wait()
        # The node's last messages may still be queued here.
        for _ in range(5):
            rclpy.spin_once(watcher, timeout_sec=0.05)
    rclpy.shutdown()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
