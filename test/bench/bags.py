#!/usr/bin/env python3
"""Measures `tickwood simulate --bag`. Exits with 1 if a figure misses its target."""

import argparse
import math
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from figures import PROGRAMS, TARGET, TREES, Report, cpu_seconds_for, megabytes

MINUTES = 10
ROUNDS = 3
RUNS_A_ROUND = 10
ODOMETRY_HZ = 100
START_SECONDS = 1_800_000_000
ODOMETRY, BATTERY = "nav_msgs/msg/Odometry", "sensor_msgs/msg/BatteryState"
STORE = get_typestore(Stores.ROS2_JAZZY)


def blank(type_name: str) -> Any:
    """A message whose bytes are all zero. Its strings are empty, and its lists too."""
    _, fields = STORE.fielddefs[type_name]
    return STORE.types[type_name](**{name: zero(*kind) for name, kind in fields})


def zero(shape: Any, detail: Any) -> Any:
    if shape.name == "NAME":
        return blank(detail)
    if shape.name == "BASE":
        return "" if detail[0] == "string" else 0
    (_, (element, _)), length = detail
    return np.zeros(length, element)


def write_bag(path: Path, minutes: int) -> None:
    """A robot drives in circles. Only the last battery message is below 20%."""
    odometry, battery = blank(ODOMETRY), blank(BATTERY)
    odometry.header.frame_id, odometry.child_frame_id = "odom", "base_link"
    battery.header.stamp = stamp = odometry.header.stamp
    pose, twist = odometry.pose.pose, odometry.twist.twist
    twist.linear.x, twist.angular.z = 0.5, 0.1
    steps = minutes * 60 * ODOMETRY_HZ
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        odometry_topic = bag.add_connection("/odom", ODOMETRY, typestore=STORE)
        battery_topic = bag.add_connection("/battery_state", BATTERY, typestore=STORE)
        for step in range(steps + 1):
            now = START_SECONDS * 10**9 + step * 10**9 // ODOMETRY_HZ
            stamp.sec, stamp.nanosec = divmod(now, 10**9)
            yaw = twist.angular.z * step / ODOMETRY_HZ
            pose.position.x, pose.position.y = 5 * math.sin(yaw), -5 * math.cos(yaw)
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            bag.write(odometry_topic, now, STORE.serialize_cdr(odometry, ODOMETRY))
            if step % ODOMETRY_HZ == 0:
                battery.percentage = 1 - 0.79 * step / steps if step < steps else 0.19
                bag.write(battery_topic, now, STORE.serialize_cdr(battery, BATTERY))


def bag_of(minutes: int) -> Path:
    """The bag, which is written on first use and kept."""
    folder = TARGET / "bench"
    path, draft = folder / f"{minutes}_minutes", folder / "draft" / f"{minutes}_minutes"
    if not path.exists():
        print(f"Writing {path}", flush=True)
        shutil.rmtree(draft, ignore_errors=True)
        write_bag(draft, minutes)
        draft.rename(path)
    return path


def guard(bag: Path) -> list[str | Path]:
    """The command. The tree succeeds only at the bag's last message, if every guard has held."""
    files: list[str | Path] = [TREES / "guard.xml", "--config", TREES / "guard.yaml", "--bag", bag]
    return [PROGRAMS / "tickwood", "simulate", *files, "--format", "quiet"]


def decode(bag: Path) -> int:
    with next(bag.glob("*.mcap")).open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        return sum(1 for _ in reader.iter_decoded_messages())


def peak_memory(command: list[str | Path]) -> float:
    """Polled, since the peak that `wait4` gives counts Python's memory from before the `exec`."""
    peak = 0.0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            time.sleep(0.001)
            peak = megabytes(process.pid, "VmHWM") or peak
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    bag, long_bag = bag_of(MINUTES), bag_of(10 * MINUTES)
    report = Report()

    report.section(f"{MINUTES} minutes through a guard tree, CPU time of the best run")
    our_times, their_times = [], []
    for _ in range(ROUNDS):
        # A run is so short that a busy host can slow all of it.
        for _ in range(RUNS_A_ROUND):
            our_times.append(cpu_seconds_for(lambda: subprocess.run(guard(bag), check=True)))
        their_times.append(cpu_seconds_for(lambda: decode(bag)))
    ours, theirs = min(our_times), min(their_times)
    report.note("tickwood simulate", f"{ours:.3f} s")
    report.note("mcap-ros2-support, decoding alone", f"{theirs:.3f} s")
    report.at_least("faster than real time", MINUTES * 60 / ours, 10_000, " times", held=3000)
    report.at_least("faster than mcap-ros2-support", theirs / ours, 20, " times")

    report.section(f"Peak memory, median of {ROUNDS} rounds")
    peaks = [(peak_memory(guard(bag)), peak_memory(guard(long_bag))) for _ in range(ROUNDS)]
    short, long = map(statistics.median, zip(*peaks, strict=True))
    report.note(f"{MINUTES} minutes", f"{short:.2f} MB")
    report.note(f"{10 * MINUTES} minutes", f"{long:.2f} MB")
    # Two runs over the same bag differ by a few percent.
    report.at_most("the long bag against the short", long / short, 1.05, " times")
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
