#!/usr/bin/env python3
"""Records the simulated robot's battery and odometry over one patrol with a recharge in it.

    scripts/with-interfaces scripts/record_patrol_bag.py target/debug/tickwood_node FOLDER

trees/tests/patrol_bag was made so. It writes with `rosbags`, so rosbag2 need not be installed.
"""

import argparse
import signal
import subprocess
import sys
from pathlib import Path

import rclpy
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import BatteryState

SCRIPTS = Path(__file__).resolve().parent
TREES = SCRIPTS.parent / "trees"

# The battery falls below 20% after three metres, which is halfway from the door to the shelves.
ROBOT = {"speed": 2.0, "initial_battery": 0.35, "charge_per_second": 0.2}
PATROL = {"tree_file": TREES / "patrol.xml", "config_file": TREES / "patrol.yaml"}


def parameters(values: dict[str, float] | dict[str, Path]) -> list[str]:
    return ["--ros-args", *(word for k, v in values.items() for word in ("-p", f"{k}:={v}"))]


def record(node: Node, bag: Writer, topic: str, message_type: type) -> None:
    """Returns once the first message is in the bag."""
    first = Future()
    name = f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"
    connection = bag.add_connection(topic, name, typestore=get_typestore(Stores.ROS2_JAZZY))

    def write(cdr: bytes) -> None:
        bag.write(connection, node.get_clock().now().nanoseconds, cdr)
        if not first.done():
            first.set_result(None)

    node.create_subscription(message_type, topic, write, qos_profile_sensor_data, raw=True)
    rclpy.spin_until_future_complete(node, first, timeout_sec=60)
    if not first.done():
        raise TimeoutError(f"the robot publishes nothing on {topic}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("node", help="the tickwood_node program")
    parser.add_argument("bag", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()

    bag = Writer(arguments.bag, version=9, storage_plugin=StoragePlugin.MCAP)
    bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    rclpy.init(args=[])
    node = rclpy.create_node("recorder")
    simulator = [sys.executable, str(SCRIPTS / "simulated_robot.py"), *parameters(ROBOT)]
    route = ["--params-file", str(TREES / "patrol.params.yaml")]
    with bag, subprocess.Popen(simulator) as robot:
        try:
            record(node, bag, "/battery_state", BatteryState)
            record(node, bag, "/odom", Odometry)
            with subprocess.Popen([arguments.node, *parameters(PATROL), *route]) as patrol:
                while patrol.poll() is None:
                    rclpy.spin_once(node, timeout_sec=0.1)
        finally:
            robot.send_signal(signal.SIGINT)
    return patrol.returncode


if __name__ == "__main__":
    sys.exit(main())
