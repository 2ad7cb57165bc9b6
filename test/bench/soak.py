#!/usr/bin/env python3
"""Tries the promise about goals many times, with lost packets, cuts and kills.

The server's own ledger is the judge. Exits with 1 if a figure misses its target.
"""

import argparse
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from figures import HERE, PROGRAMS, Report

sys.path.append(str(HERE.parent / "ros"))

from harness.link import (  # type: ignore[import-not-found]
    Link,
    LinkError,
    Node,
    Operator,
    Server,
    drive,
    open_link,
    retrying,
    wait_until,
    within,
)

Task = TypeVar("Task")
Found = TypeVar("Found")

# Links in use at once, in the parts that repeat one thing.
LANES = 5
HALTS, HALT_LOSS, HALT_SECONDS = 100, 0.1, 1
EXITS, EXIT_LOSS = 50, 0.3
CUT_SECONDS = (1, 2, 5, 10, 15, 22, 30)
RECOVERY_SECONDS = 30
KILLS = 100
RESTARTS, SAVE_SECONDS = 10, 1
# A goal that runs this long after its node and its guardian have gone has been left behind.
SETTLE_SECONDS = 3
GUARDIAN_SECONDS = 35

# Discovery on a busy machine is not what is tried here. `cancel_timeout_ms` has its default.
PATIENT = 'server_timeout_ms="60000"'


@dataclass
class Lanes:
    """Runs trials side by side, each on a link of its own."""

    logs: Path

    def run(self, trial: Callable[[Link, Task], Found], tasks: Sequence[Task]) -> list[Found]:
        def lane(number: int) -> Found:
            folder = Path(tempfile.mkdtemp(prefix=f"{trial.__name__}{number}-", dir=self.logs))
            with open_link(folder) as link:
                return trial(link, tasks[number])

        # Its threads do not outlast an interrupted run, and the programs die with the threads.
        with ThreadPool(len(tasks)) as pool:
            return pool.map(lane, range(len(tasks)), chunksize=1)

    def share(self, trial: Callable[[Link, range], list[Found]], count: int) -> list[Found]:
        """Deals out the orders from 1 to `count`, and gives what was found for each."""
        hands = [range(first, count + 1, LANES) for first in range(1, LANES + 1)]
        return [found for lane in self.run(trial, hands) for found in lane]


def spread(report: Report, name: str, seconds: list[float]) -> None:
    median, longest = statistics.median(seconds) * 1e3, max(seconds) * 1e3
    report.note(name, f"median {median:,.0f} ms, longest {longest:,.0f} ms, of {len(seconds)}")


def none_of(report: Report, name: str, orders: list[int]) -> None:
    report.at_most(name, len(orders), 0, "")
    if orders:
        report.note("their orders in the ledgers", ", ".join(map(str, sorted(orders))))


def is_left(server: Server, order: int) -> bool:
    return not within(SETTLE_SECONDS, lambda: order not in server.unfinished)


def halting(link: Link, orders: range) -> list[float]:
    server = Server(link.far)
    # A goal fails unsent if the news of the last one's end takes longer than `cancel_timeout_ms`.
    tree = retrying(drive("{order}", PATIENT))
    node = Node(link.near, tree, blackboard={"order": 0}, programs=PROGRAMS)
    operator = Operator(link.near)
    node.wait_for_output("status: SUCCESS")
    link.lose(HALT_LOSS)
    delays = []
    for order in orders:
        operator.set("order", order)
        operator.order("start")
        server.wait_for("started", order=order)
        time.sleep(random.uniform(0, 0.2))
        asked = operator.order("halt")
        delays.append(server.wait_for("told to stop", order=order)["time"] - asked)
    return delays


def halts(report: Report, lanes: Lanes) -> None:
    report.section(f"{HALTS} halts, with {HALT_LOSS:.0%} of packets lost each way")
    delays = lanes.share(halting, HALTS)
    spread(report, "from the halt to the server", delays)
    in_time = sum(delay <= HALT_SECONDS for delay in delays)
    report.at_least(f"at the server within {HALT_SECONDS} s", in_time, HALTS, "")


@dataclass
class Ending:
    """What came of one node's end."""

    order: int
    #: Until the node and its guardian had gone, or `GUARDIAN_SECONDS` had passed.
    seconds: float
    has_guardian_stayed: bool
    is_goal_left: bool
    #: Whether the goal's cancel reached the server only after the signal.
    was_goal_at_stake: bool


def end(link: Link, server: Server, node: Node, order: int, number: signal.Signals) -> Ending:
    signalled = time.time()
    node.signal(number)
    node.wait()
    has_stayed = not within(GUARDIAN_SECONDS, lambda: not link.near.pids())
    seconds = time.time() - signalled
    is_goal_left = is_left(server, order)
    stops = server.events("told to stop", order=order)
    is_at_stake = is_goal_left or any(stop["time"] > signalled for stop in stops)
    return Ending(order, seconds, has_stayed, is_goal_left, is_at_stake)


def judge(report: Report, endings: list[Ending]) -> None:
    spread(report, "until no process is left", [it.seconds for it in endings])
    none_of(report, "goals left running", [it.order for it in endings if it.is_goal_left])
    none_of(report, "guardians left", [it.order for it in endings if it.has_guardian_stayed])


def exiting(link: Link, orders: range) -> list[Ending]:
    server = Server(link.far)
    endings = []
    for order in orders:
        node = Node(link.near, drive(order, PATIENT), programs=PROGRAMS)
        server.wait_for("awaited", order=order)
        link.lose(EXIT_LOSS)
        endings.append(end(link, server, node, order, signal.SIGINT))
        link.heal()
    return endings


def exits(report: Report, lanes: Lanes) -> None:
    report.section(f"{EXITS} exits on SIGINT, with {EXIT_LOSS:.0%} of packets lost each way")
    judge(report, lanes.share(exiting, EXITS))


# Drives for a second, waits for the stop, and tries again whether or not that came.
RETRIES = f"""
    <Repeat num_cycles="-1">
      <Sequence>
        <Script code="order += 1; said := 'stopped up to ' .. order"/>
        <ForceSuccess><Timeout msec="1000">{drive("{order}", PATIENT)}</Timeout></ForceSuccess>
        <ForceSuccess><Sequence><WaitForCancels/><RosLog text="{{said}}"/></Sequence></ForceSuccess>
        <Sleep msec="50"/>
      </Sequence>
    </Repeat>"""


@dataclass
class Partition:
    """What came of one cut. Goals are given by their orders."""

    #: From the healing to the next goal's start. None if the tree has not got going again.
    recovery_seconds: float | None
    overlapping: list[int]
    called_stopped_too_soon: list[int]


def cutting(link: Link, seconds: int) -> Partition:
    # It takes a while to stop, so that whatever did not wait for that shows.
    server = Server(link.far, stop_seconds=0.2)
    node = Node(link.near, RETRIES, blackboard={"order": 0}, programs=PROGRAMS)

    def claims() -> list[tuple[float, int]]:
        """When `WaitForCancels` succeeded, and after which goal."""
        lines = re.findall(r"\[([\d.]+)\].*stopped up to (\d+)", node.output)
        return [(float(stamp), int(order)) for stamp, order in lines]

    wait_until(lambda: len(server.events("started")) >= 2, "a second goal")
    time.sleep(random.uniform(0, 0.5))
    link.cut()
    time.sleep(seconds)
    link.heal()
    healed, before = time.time(), len(server.events("started"))

    def is_going_again() -> bool:
        new = server.orders("started")[before:]
        return len(new) >= 2 and any(order >= new[1] for _, order in claims())

    recovery = None
    if within(RECOVERY_SECONDS, is_going_again):
        recovery = server.events("started")[before]["time"] - healed
    made = claims()
    ends = {event["order"]: event["time"] for event in server.events("ended")}
    lives = [(it["order"], it["time"], ends.get(it["order"], inf)) for it in server.events("asked")]
    return Partition(
        recovery,
        [order for order, start, _ in lives if any(a < start < b for _, a, b in lives)],
        [order for order, _, last in lives if any(order <= n and at < last for at, n in made)],
    )


def partitions(report: Report, lanes: Lanes) -> None:
    report.section("Cuts under a tree that times out, waits for cancels and tries again")
    found = lanes.run(cutting, CUT_SECONDS)
    for seconds, it in zip(CUT_SECONDS, found, strict=True):
        after = "never" if it.recovery_seconds is None else f"after {it.recovery_seconds:.1f} s"
        report.note(f"next goal after a cut of {seconds} s", after)
    recovered = sum(it.recovery_seconds is not None for it in found)
    report.at_least("trees that went on", recovered, len(found), "")
    none_of(report, "goals that overlapped", [n for it in found for n in it.overlapping])
    too_soon = [n for it in found for n in it.called_stopped_too_soon]
    none_of(report, "goals that outlasted WaitForCancels", too_soon)


MOMENTS = ("start-up", "send", "goal", "cancel")
SEND_AFTER_SECONDS = 0.05


def await_moment(server: Server, node: Node, order: int) -> None:
    moment = MOMENTS[order % len(MOMENTS)]
    if moment == "start-up":
        time.sleep(random.uniform(0, 0.4))
    elif moment == "send":
        node.wait_for_output("about to send")
        time.sleep(SEND_AFTER_SECONDS + random.uniform(-0.015, 0.01))
    elif moment == "goal":
        server.wait_for("started", order=order)
        time.sleep(random.uniform(0, 0.3))
    else:
        server.wait_for("asked", order=order)
        node.signal(signal.SIGINT)
        time.sleep(random.uniform(0, 0.05))


def killing(link: Link, orders: range) -> list[Ending]:
    # Late acceptances and refusals keep a cancel open for long enough to kill the node in it.
    server = Server(link.far, accept_seconds=[0, 0, 0.3, 1], stop_seconds=0.05, refusals=0.5)
    endings = []
    for order in orders:
        # The first goal gets discovery over with, so that the second leaves at a known time.
        notice = f'<RosLog text="about to send"/><Sleep msec="{SEND_AFTER_SECONDS * 1000:.0f}"/>'
        tree = f"<Sequence>{drive(0, PATIENT)}{notice}{drive(order, PATIENT)}</Sequence>"
        node = Node(link.near, tree, programs=PROGRAMS)
        await_moment(server, node, order)
        endings.append(end(link, server, node, order, signal.SIGKILL))
    # A request may have reached the ledger only after its node was judged.
    time.sleep(SETTLE_SECONDS)
    for ending in endings:
        ending.is_goal_left |= ending.order in server.unfinished
    return endings


def kills(report: Report, lanes: Lanes) -> None:
    report.section(f"{KILLS} kills: at start-up, around the send, in the goal and in its cancel")
    endings = lanes.share(killing, KILLS)
    at_stake = sum(it.was_goal_at_stake for it in endings)
    report.at_least("kills with a goal to cancel", at_stake, KILLS // len(MOMENTS), "")
    judge(report, endings)


@dataclass
class Restart:
    order: int
    save_seconds: float
    has_overlapped: bool


def restarting(link: Link, orders: range) -> list[Restart]:
    server = Server(link.far, stop_seconds=0.2)
    state = link.near.folder / "state.json"

    def start(order: int) -> Node:
        return Node(link.near, drive(order, PATIENT), state_file=state, programs=PROGRAMS)

    node, restarts = start(orders[0]), []
    for order in orders:
        goal = server.wait_for("started", order=order)
        wait_until(lambda goal=goal: state.exists() and goal["id"] in state.read_text(), "the ID")
        save_seconds = time.time() - goal["time"]
        [guardian] = node.guardians()
        os.kill(guardian, signal.SIGKILL)
        node.signal(signal.SIGKILL)
        wait_until(lambda: not link.near.pids(), "both to die")
        if server.events("told to stop", order=order):
            raise RuntimeError(f"goal {order} was cancelled before the restart")

        node = start(order + orders.step)
        arrival = server.wait_for("asked", order=order + orders.step)["time"]
        has_ended = any(it["time"] < arrival for it in server.events("ended", order=order))
        restarts.append(Restart(order, save_seconds, not has_ended))
    return restarts


def restarts(report: Report, lanes: Lanes) -> None:
    report.section(
        f"{RESTARTS} starts with a state file, after a kill of the node and its guardian"
    )
    found = lanes.share(restarting, RESTARTS)
    slowest = max(it.save_seconds for it in found)
    report.at_most("until a goal is in the file", slowest, SAVE_SECONDS, " s")
    none_of(
        report, "old goals that met the new one", [it.order for it in found if it.has_overlapped]
    )


PARTS = {part.__name__: part for part in (halts, exits, partitions, kills, restarts)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part to run; may repeat")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep logs and ledgers")
    arguments = parser.parse_args()
    report = Report()
    # As an exception, a signal also removes the temporary folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        lanes = Lanes(Path(arguments.logs or temporary).resolve())
        lanes.logs.mkdir(parents=True, exist_ok=True)
        for name in arguments.only or PARTS:
            try:
                PARTS[name](report, lanes)
            except AssertionError as error:
                report.note("MISSED", str(error))
                report.exit_code = 1
            except LinkError as error:
                sys.exit(str(error))
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
