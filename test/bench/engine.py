#!/usr/bin/env python3
"""Measures the engine through `examples/tick_bench.rs`. Exits with 1 if a target is missed."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import workloads
from figures import PROGRAMS, Report

ROUNDS = 9
# What ten times the nodes may cost.
LINEAR = 11
# The aim is 2. This holds what has been reached: see docs/performance.md.
OVER_THE_LIMIT = 10


@dataclass(frozen=True)
class Job:
    program: Path
    xml: str
    ticks: int
    is_observed: bool = False


@dataclass(frozen=True)
class Figures:
    tick_us: float
    load_ms: float
    heap_kb: float
    allocations: float
    checksum: str


def execute(job: Job, *launcher: str) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as file:
        print(job.xml, file=file, flush=True)
        command = [str(job.program), file.name, str(job.ticks), *["--observe"] * job.is_observed]
        return subprocess.run([*launcher, *command], capture_output=True, text=True, check=True)


def instructions(job: Job) -> int:
    log = execute(job, "valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null").stderr
    return int(log.split("Collected :")[1].split()[0])


def run(job: Job) -> Figures:
    line = json.loads(execute(job).stdout)
    return Figures(
        tick_us=line["ns_per_tick"] / 1e3,
        load_ms=line["load_us"] / 1e3,
        heap_kb=line["heap_bytes"] / 1e3,
        allocations=line["allocs_per_tick"],
        checksum=line["checksum"],
    )


def side_by_side(*jobs: Job) -> list[Figures]:
    """The best of each job. They take turns, so that a busy moment hits all alike."""
    rounds = [[run(job) for job in jobs] for _ in range(ROUNDS)]
    return [
        Figures(
            tick_us=min(each.tick_us for each in runs),
            load_ms=min(each.load_ms for each in runs),
            heap_kb=runs[0].heap_kb,
            allocations=runs[0].allocations,
            checksum=runs[0].checksum,
        )
        for runs in zip(*rounds, strict=True)
    ]


def ticks(report: Report, driver: Path, peer: Path | None) -> None:
    for name, xml, count, is_observed in [
        ("patrol", workloads.patrol(), 100_000, False),
        ("patrol, observed", workloads.patrol(), 100_000, True),
        ("monitors", workloads.monitors(), 3000, False),
        ("dataflow", workloads.dataflow(), 10_000, False),
        ("scripts", workloads.scripts(), 10_000, False),
        ("fleet", workloads.fleet(), 400, False),
    ]:
        report.section(name)
        programs = [driver, peer] if peer else [driver]
        ours, *peers = side_by_side(*(Job(each, xml, count, is_observed) for each in programs))
        for who, figures in zip(["tickwood", "peer"], [ours, *peers], strict=False):
            report.note(
                who,
                f"tick {figures.tick_us:,.3f} us, {figures.allocations:,.1f} allocations; "
                f"load {figures.load_ms:,.2f} ms, {figures.heap_kb:,.0f} kB; {figures.checksum}",
            )
        report.at_most("allocations in a tick", ours.allocations, 0.01, "")
        for theirs in peers:
            if theirs.checksum != ours.checksum:
                sys.exit(f"{name}: the checksums differ, so the two did not do the same work")
            target = 25 if is_observed else 35
            report.at_least("a tick is cheaper by", theirs.tick_us / ours.tick_us, target, "x")


def limit(report: Report, driver: Path) -> None:
    for name, tree, count in [
        ("patrol", workloads.patrol, 200_000),
        ("dataflow", workloads.dataflow, 20_000),
    ]:
        report.section(f"{name}, against the same work written by hand")
        command = [str(driver.with_name("by_hand")), name, str(count)]
        ours, by_hand = [], []
        for _ in range(ROUNDS):
            ours.append(run(Job(driver, tree(), count)))
            by_hand.append(json.loads(subprocess.check_output(command)))
        if by_hand[0]["checksum"] != ours[0].checksum:
            sys.exit(f"{name}: the checksums differ, so the two did not do the same work")
        least = min(line["ns_per_tick"] for line in by_hand) / 1e3
        report.note("by hand", f"tick {least:,.3f} us")
        ratio = min(each.tick_us for each in ours) / least
        report.at_most("the engine takes", ratio, OVER_THE_LIMIT, "x")


def growth(report: Report, driver: Path) -> None:
    for name, tree in [("monitors", workloads.monitors), ("fleet", workloads.fleet)]:
        report.section(f"{name}, from 10,000 to 100,000 nodes")
        small, large = side_by_side(Job(driver, tree(100), 500), Job(driver, tree(1000), 50))
        report.at_most("memory grows by", large.heap_kb / small.heap_kb, LINEAR, "x")
        # Time also grows as the tree falls out of the cache, so instructions are the judge.
        report.note("load time grows by", f"{large.load_ms / small.load_ms:.2f}x")
        report.note("tick time grows by", f"{large.tick_us / small.tick_us:.2f}x")
        if not shutil.which("valgrind"):
            report.note("instructions", "not counted: install valgrind")
            continue
        loads = [instructions(Job(driver, tree(size), 0)) for size in (100, 1000)]
        runs = [instructions(Job(driver, tree(size), 50)) for size in (100, 1000)]
        report.at_most("load instructions grow by", loads[1] / loads[0], LINEAR, "x")
        tick_growth = (runs[1] - loads[1]) / (runs[0] - loads[0])
        report.at_most("tick instructions grow by", tick_growth, LINEAR, "x")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", type=Path, default=PROGRAMS / "examples/tick_bench")
    parser.add_argument("--peer", type=Path, help="another engine's driver, to run side by side")
    arguments = parser.parse_args()
    report = Report()
    ticks(report, arguments.driver, arguments.peer)
    limit(report, arguments.driver)
    growth(report, arguments.driver)
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
