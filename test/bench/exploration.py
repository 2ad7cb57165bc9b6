#!/usr/bin/env python3
"""Explores Nav2's default tree on one core and on two. Exits with 1 if it misses a target."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from figures import PROGRAMS, Report, cpu_seconds_for

ROUNDS = 3
TREE = "nav2_bt_navigator/behavior_trees/navigate_to_pose_w_replanning_and_recovery.xml"
TEST = """
config: config.yaml
limit_ms: 60000
blackboard: {goal: "0;map;5;0;0;0;0;0;1"}
servers:
  compute_path_to_pose: [{run_ms: 20, result: {path: {poses: [{pose: {position: {x: 5}}}]}}}]
  follow_path: [{run_ms: 10000}]
  global_costmap/clear_entirely_global_costmap: [{run_ms: 100}]
  local_costmap/clear_entirely_local_costmap: [{run_ms: 100}]
  spin: [{run_ms: 2000}]
  wait: [{run_ms: 5000}]
  backup: [{run_ms: 2000}]
explore:
  faults: 2
  events: [{halt: true}, {set: {goal: "0;map;0;5;0;0;0;0;1"}}]
expect: {status: SUCCESS, ends: true}
"""


def explore(test: Path, nav2: Path, cores: list[int]) -> tuple[float, float, int]:
    """Gives the seconds of CPU and of the clock, and the number of runs."""
    os.sched_setaffinity(0, cores)
    command: list[str | Path] = [PROGRAMS / "tickwood", "test", test, "--interfaces", nav2]
    printed, start = [], time.perf_counter()
    cpu = cpu_seconds_for(lambda: printed.append(subprocess.check_output(command, text=True)))
    [runs] = re.findall(r"(\d+) runs: all", printed[0])
    return cpu, time.perf_counter() - start, int(runs)


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if "NAV2_TREES" not in os.environ:
        print("Exploration is left out: NAV2_TREES names no folder with Nav2's packages")
        return 0
    nav2, report = Path(os.environ["NAV2_TREES"]).resolve(), Report()
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder:
        test = Path(folder, "default.test.yaml")
        test.write_text(f"tree: {nav2 / TREE}{TEST}")
        test.with_name("config.yaml").write_text("libraries: [nav2]")
        rounds = [[explore(test, nav2, cores[:n]) for n in (1, 2)] for _ in range(ROUNDS)]
    report.section(f"Nav2's default tree with 2 faults, median of {ROUNDS} rounds")
    report.note("runs", f"{rounds[0][0][2]:,}")
    report.at_most("CPU", statistics.median(one[0] for one, _ in rounds), 30, " s")
    speed = statistics.median(one[1] / two[1] for one, two in rounds)
    report.at_least("two cores against one", speed, 1.8, " times")
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
