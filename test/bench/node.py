#!/usr/bin/env python3
"""Measures `tickwood_node` on real DDS. Exits with 1 if a figure misses its target."""

import argparse
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool, UInt32

import camera
from figures import HERE, PROGRAMS, Report, megabytes
from peers import (
    DISCOVERY_SECONDS,
    POLL_SECONDS,
    Client,
    Counter,
    Listener,
    Sender,
    Work,
    bare,
    cpu_seconds,
    running,
    tickwood,
)

# Reactions are sampled for a time, not a count, so that a busy machine does not prolong the run.
REPLY_SECONDS = 25
CANCEL_SECONDS = 40
SERVED_SECONDS = 15
WARM_UP_SECONDS = 1
CPU_WINDOW_SECONDS = 10
IDLE_AFTER_SECONDS = 15
CONDITIONS = 1000
RECORDING_SECONDS = (2, 22)
GOALS = 10_000
GOALS_SECONDS = 60
IMAGE_ROUNDS = 6
IMAGE_ROUND_SECONDS = 2

CONTENDERS: dict[str, list[str | Path]] = {
    "tickwood": tickwood("react.xml"),
    "r2r": [PROGRAMS / "examples/relay"],
    "rclpy": [sys.executable, HERE / "relay.py"],
}


@contextmanager
def own_node(namespace: str, name: str = "bench") -> Iterator[Node]:
    node = rclpy.create_node(name, namespace=namespace, start_parameter_services=False)
    try:
        yield node
    finally:
        node.destroy_node()


class Probe:
    """Times one program's reactions, in microseconds."""

    def __init__(self, node: Node, sends_goals: bool) -> None:
        self._ping, self._pong = Sender(node, UInt32, "ping"), Listener(node, UInt32, "pong")
        self._allowed, self._work = Sender(node, Bool, "allowed"), Work(node)
        self._sends_goals = sends_goals
        self._count = 0
        self._ping.wait_for_listener()

    def reply(self) -> float:
        self._count += 1
        sent = self._ping.send(UInt32(data=self._count))
        pong, received = self._pong.next()
        if pong.data != self._count:
            raise RuntimeError(f"ping {self._count} was answered with {pong.data}")
        return (received - sent) / 1e3

    def cancel(self) -> float:
        self._allowed.send(Bool(data=True))
        if self._sends_goals:
            self._work.accept()
        time.sleep(POLL_SECONDS)
        # Again, so that the last thing that each program did is the same, and as long ago.
        self._allowed.send(Bool(data=True))
        time.sleep(POLL_SECONDS)
        sent = self._allowed.send(Bool(data=False))
        received = self._work.await_cancel()
        time.sleep(POLL_SECONDS)
        return (received - sent) / 1e3


def during(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def percentiles(report: Report, name: str, samples: list[float]) -> tuple[float, float]:
    median, tail = statistics.median(samples), statistics.quantiles(samples, n=100)[98]
    report.note(name, f"median {median:.0f} µs, 99th percentile {tail:.0f} µs, of {len(samples):,}")
    return median, tail


def in_turns(
    report: Report, reactions: dict[str, Callable[[], float]], seconds: float
) -> list[tuple[float, float]]:
    """Each round takes one sample of each program, so that all meet the same noise."""
    samples: dict[str, list[float]] = {name: [] for name in reactions}
    for _ in during(WARM_UP_SECONDS):
        for react in reactions.values():
            react()
    for _ in during(seconds):
        for name in random.sample(list(reactions), len(reactions)):
            samples[name].append(reactions[name]())
    return [percentiles(report, name, samples[name]) for name in reactions]


def compare(
    report: Report,
    probes: dict[str, Probe],
    react: Callable[[Probe], float],
    seconds: float,
    held: float,
) -> None:
    reactions = {name: partial(react, probe) for name, probe in probes.items()}
    ours, r2r, python = in_turns(report, dict(reactions), seconds)
    report.at_most("median against r2r", ours[0] / r2r[0], 1.1, " times", held)
    report.at_most("99th percentile against r2r", ours[1] / r2r[1], 1.2, " times", held=1.5)
    report.at_most("median against rclpy", ours[0] / python[0], 1, " times")
    report.at_most("99th percentile against rclpy", ours[1] / python[1], 1, " times")


@contextmanager
def contenders() -> Iterator[dict[str, Probe]]:
    with ExitStack() as stack:
        probes = {}
        for name, command in CONTENDERS.items():
            node = stack.enter_context(own_node(name))
            stack.enter_context(running(name, *command))
            probes[name] = Probe(node, sends_goals=name == "tickwood")
        time.sleep(DISCOVERY_SECONDS)
        yield probes


def reply(report: Report) -> None:
    report.section("From a message to the reply")
    with contenders() as probes:
        compare(report, probes, Probe.reply, REPLY_SECONDS, held=1.3)


def cancel(report: Report) -> None:
    report.section("From a message to the cancel at the server")
    with contenders() as probes:
        compare(report, probes, Probe.cancel, CANCEL_SECONDS, held=1.4)


def served(report: Report) -> None:
    report.section("From a served goal to its tree's first goal")

    def forward(client: Client, work: Work) -> float:
        sent = client.send()
        received = work.reject()
        time.sleep(2 * POLL_SECONDS)
        return (received - sent) / 1e3

    programs: dict[str, list[str | Path]] = {
        "tickwood": tickwood("served.xml", "served.yaml"),
        "rcl": [bare(), "forward"],
    }
    with ExitStack() as stack:
        reactions: dict[str, Callable[[], float]] = {}
        for name, command in programs.items():
            node = stack.enter_context(own_node(name))
            stack.enter_context(running(name, *command))
            reactions[name] = partial(forward, Client(node), Work(node))
        time.sleep(DISCOVERY_SECONDS)
        ours, least = in_turns(report, reactions, SERVED_SECONDS)
    report.at_most("median against a bare relay", ours[0] / least[0], 1.3, " times", held=2.8)


def shares_of_a_core(*pids: int) -> list[float]:
    """In percent, over the same time."""
    before, start = [cpu_seconds(pid) for pid in pids], time.monotonic()
    time.sleep(CPU_WINDOW_SECONDS)
    used = [cpu_seconds(pid) - earlier for pid, earlier in zip(pids, before, strict=True)]
    return [100 * seconds / (time.monotonic() - start) for seconds in used]


@contextmanager
def working(
    namespace: str, tree: str, *arguments: str, pause: float = POLL_SECONDS
) -> Iterator[tuple[int, Work]]:
    """Runs a tree that waits for `allowed`, and gives its process ID and its action server."""
    with own_node(namespace) as node, running(namespace, *tickwood(tree), *arguments) as pid:
        allowed, work = Sender(node, Bool, "allowed"), Work(node, pause)
        allowed.wait_for_listener()
        time.sleep(DISCOVERY_SECONDS)
        allowed.send(Bool(data=True))
        yield pid, work


def idle(report: Report) -> None:
    report.section(f"Idle, {IDLE_AFTER_SECONDS} s after a goal")
    with working("idle", "forty_nodes.xml") as (pid, work):
        work.accept()
        work.succeed()
        time.sleep(IDLE_AFTER_SECONDS)
        report.at_most("CPU, of one core", shares_of_a_core(pid)[0], 0.2, "%")


def ticking(report: Report) -> None:
    report.section("A tree of 40 nodes at 100 Hz, with a goal under way")
    with (
        own_node("ticking", "reader") as reader,
        running("ticking", bare(), "wake") as waker,
        working("ticking", "forty_nodes.xml") as (pid, work),
    ):
        ticks = Counter(reader, "ticks")
        work.accept()
        before, start = ticks.read(), time.monotonic()
        share, least = shares_of_a_core(pid, waker)
        rate = (ticks.read() - before) / (time.monotonic() - start)
        work.succeed()
    report.at_least("ticks a second", rate, 95, "")
    report.note("a node that only wakes as often", f"{least:.2f}%")
    report.at_most("CPU, of one core", share, 0.5, "%", held=2.3)


def recording(report: Report) -> None:
    report.section("Recording at 100 Hz")
    with tempfile.TemporaryDirectory() as folder:
        checks = '<ScriptCondition code="true"/>' * CONDITIONS
        body = f'<ReactiveSequence>{checks}<Sleep msec="600000"/></ReactiveSequence>'
        tree = Path(folder, "conditions.xml")
        tree.write_text(f'<root BTCPP_format="4"><BehaviorTree>{body}</BehaviorTree></root>')
        record = ("--ros-args", "-p", f"record:={folder}", "--")
        with (
            running("plain", *tickwood(str(tree))) as plain,
            running("recorded", *tickwood(str(tree)), *record) as recorded,
        ):
            time.sleep(DISCOVERY_SECONDS)
            without, share = shares_of_a_core(plain, recorded)
        report.note(f"CPU for {CONDITIONS:,} conditions", f"{without:.2f}%")
        report.at_most("CPU when recorded, of one core", share, 10, "%")

        # The difference of two runs leaves out the head of a file, and keeps its index.
        short, long = (recorded_bytes(Path(folder, f"{s}.mcap"), s) for s in RECORDING_SECONDS)
        rate = (long - short) / (RECORDING_SECONDS[1] - RECORDING_SECONDS[0])
        report.at_most("a day of 40 nodes", rate * 86_400 / 1e6, 100, " MB")


def recorded_bytes(file: Path, seconds: int) -> int:
    record = ("--ros-args", "-p", f"record:={file}", "--")
    with working(f"day{seconds}", "forty_nodes.xml", *record) as (_, work):
        work.accept()
        time.sleep(seconds)
        work.succeed()
    return file.stat().st_size


def memory(report: Report) -> None:
    report.section(f"Memory over {GOALS:,} goals")
    resident = []
    with working("memory", "goals.xml", pause=0.0001) as (pid, work):
        for goal, _ in zip(range(1, GOALS + 1), during(GOALS_SECONDS), strict=False):
            work.accept()
            work.succeed()
            if goal in (GOALS // 10, GOALS):
                resident.append(megabytes(pid, "VmRSS"))
                report.note(f"resident at goal {goal:,}", f"{resident[-1]:.2f} MB")
    report.at_least(f"goals ended within {GOALS_SECONDS} s", goal, GOALS, "")
    if goal == GOALS:
        report.at_most("growth", resident[1] - resident[0], 2, " MB")


def images(report: Report) -> None:
    report.section(f"One field of 1 MB images at {camera.HZ} Hz")
    with (
        own_node("images") as node,
        own_node("images", "reader") as reader,
        running("images", sys.executable, HERE / "camera.py"),
        running("images", *tickwood("images.xml")) as pid,
    ):
        switch, rows = Sender(node, Bool, "filming"), Counter(reader, "rows")
        switch.wait_for_listener()
        probe = Probe(node, sends_goals=False)
        with running("images", bare(), "take") as taker:
            time.sleep(DISCOVERY_SECONDS)
            idle_shares = shares_of_a_core(pid, taker)
            switch.send(Bool(data=True))
            before, start = rows.read(), time.monotonic()
            shares = shares_of_a_core(pid, taker)
            rate = (rows.read() - before) / camera.SIDE / (time.monotonic() - start)
        samples: dict[bool, list[float]] = {False: [], True: []}
        for filming in [True, False] * IMAGE_ROUNDS:
            switch.send(Bool(data=filming))
            samples[filming] += [probe.reply() for _ in during(IMAGE_ROUND_SECONDS)]
    ours, least = (
        10 * (busy - rest) / rate for busy, rest in zip(shares, idle_shares, strict=True)
    )
    report.at_least("images read a second", rate, camera.HZ - 1, "")
    report.note("CPU for an image", f"{ours:.2f} ms, and {least:.2f} ms for a bare take")
    report.at_most("against the bare take", ours / least, 1.2, " times")
    without, _ = percentiles(report, "a reply without images", samples[False])
    beside, _ = percentiles(report, "a reply with images", samples[True])
    report.at_most("median against that without", beside / without, 2, " times")


PARTS = {
    part.__name__: part
    for part in (reply, cancel, served, idle, ticking, recording, memory, images)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part to run; may repeat")
    parser.add_argument("--domain", type=int, default=101, help="an unused ROS domain (101)")
    arguments = parser.parse_args()
    report = Report()
    with tempfile.TemporaryDirectory() as logs:
        os.environ["ROS_DOMAIN_ID"] = str(arguments.domain)
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ["ROS_LOG_DIR"] = logs
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
            os.environ.pop(name, None)
        # As an exception, a signal also stops the programs that were started.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        for name in arguments.only or PARTS:
            PARTS[name](report)
        rclpy.shutdown()
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
