#!/usr/bin/env python3
"""Measures the engine through `examples/tick_bench.rs`. Exits with 1 if a target is missed."""

import argparse
import json
import platform
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import workloads
from figures import PROGRAMS, Report

ROUNDS = 9
# What ten times the nodes may cost.
LINEAR = 11
EMPTY = '<root BTCPP_format="4"><BehaviorTree ID="Main"><AlwaysSuccess/></BehaviorTree></root>'


@dataclass(frozen=True)
class Workload:
    xml: str
    ticks: int
    # What BehaviorTree.CPP 4.10.0 gave: its checksum, and its instructions for a tick and a load.
    checksum: str
    peer_instructions: tuple[float, float]
    is_observed: bool = False
    # How many times cheaper tickwood is to be, where that is not as in `TARGETS`.
    targets: dict[str, float] = field(default_factory=dict)
    held: dict[str, float] = field(default_factory=dict)


TARGETS = {"time": 35, "instructions": 25, "load": 3}
WORKLOADS = {
    "patrol": Workload(
        workloads.patrol(),
        100_000,
        "124f7a8bca20f364",
        (19_720, 902_673),
        held={"time": 32, "instructions": 20},
    ),
    "patrol, observed": Workload(
        workloads.patrol(),
        100_000,
        "b7112a33dfd0fae2",
        (20_775, 963_196),
        is_observed=True,
        targets={"time": 25, "instructions": 18},
        held={"time": 23, "instructions": 13.5},
    ),
    "monitors": Workload(
        workloads.monitors(),
        3000,
        "0d7cf24a661885e0",
        (828_315, 15_555_217),
        held={"instructions": 23},
    ),
    "dataflow": Workload(workloads.dataflow(), 10_000, "98ca37245c163460", (259_484, 2_167_244)),
    "scripts": Workload(
        workloads.scripts(),
        10_000,
        "50ee61d723ec28c0",
        (176_073, 1_297_579),
        targets={"instructions": 23},
        held={"time": 30, "instructions": 20, "load": 1.8},
    ),
    "fleet": Workload(
        workloads.fleet(), 400, "6e113de733233c0e", (17_873_591, 150_550_870), targets={"load": 7}
    ),
}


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
        done = subprocess.run([*launcher, *command], capture_output=True, text=True, check=False)
    return done if done.returncode == 0 else sys.exit(f"{job.program} failed:\n{done.stderr}")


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


def tick_and_load_instructions(job: Job) -> tuple[float, float]:
    """Valgrind is slow, so it gets a tenth of the ticks."""
    ticked = replace(job, ticks=job.ticks // 10)
    loaded, started = (instructions(replace(job, xml=xml, ticks=0)) for xml in (job.xml, EMPTY))
    return (instructions(ticked) - loaded) / ticked.ticks, loaded - started


def against_peer(report: Report, workload: Workload, programs: list[Path]) -> None:
    def judge(name: str, key: str, ratio: float) -> None:
        target = workload.targets.get(key, TARGETS[key])
        report.at_least(name, ratio, target, "x", workload.held.get(key))

    jobs = [Job(each, workload.xml, workload.ticks, workload.is_observed) for each in programs]
    ours, *peers = side_by_side(*jobs)
    for who, figures in zip(["tickwood", "peer"], [ours, *peers], strict=False):
        report.note(
            who,
            f"tick {figures.tick_us:,.3f} us, {figures.allocations:,.1f} allocations; "
            f"load {figures.load_ms:,.2f} ms, {figures.heap_kb:,.0f} kB; {figures.checksum}",
        )
    report.at_most("allocations in a tick", ours.allocations, 0.01, "")
    if any(each.checksum != workload.checksum for each in [ours, *peers]):
        sys.exit(f"the checksum is not {workload.checksum}, so the work was not the same")
    for theirs in peers:
        judge("a tick is faster by", "time", theirs.tick_us / ours.tick_us)
    if not peers and platform.machine() != "x86_64":
        report.note("instructions", "not compared, since the recorded counts are for x86_64")
        return

    tick, load = tick_and_load_instructions(jobs[0])
    their_tick, their_load = (
        tick_and_load_instructions(jobs[1]) if peers else workload.peer_instructions
    )
    report.note("instructions of a tick", f"{tick:,.0f} against {their_tick:,.0f}")
    judge("fewer by", "instructions", their_tick / tick)
    report.note("instructions of the load", f"{load:,.0f} against {their_load:,.0f}")
    judge("fewer by", "load", their_load / load)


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
        report.at_most("the engine takes", ratio, 2, "x", held=10)


def growth(report: Report, driver: Path) -> None:
    for name, tree in [("monitors", workloads.monitors), ("fleet", workloads.fleet)]:
        report.section(f"{name}, from 10,000 to 100,000 nodes")
        small, large = side_by_side(Job(driver, tree(100), 500), Job(driver, tree(1000), 50))
        report.at_most("memory grows by", large.heap_kb / small.heap_kb, LINEAR, "x")
        # Time also grows as the tree falls out of the cache, so instructions are the judge.
        report.note("load time grows by", f"{large.load_ms / small.load_ms:.2f}x")
        report.note("tick time grows by", f"{large.tick_us / small.tick_us:.2f}x")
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
    if not shutil.which("valgrind"):
        sys.exit("error: valgrind was not found, and it counts the instructions")
    report = Report()
    for name, workload in WORKLOADS.items():
        report.section(name)
        against_peer(report, workload, [arguments.driver, *filter(None, [arguments.peer])])
    limit(report, arguments.driver)
    growth(report, arguments.driver)
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
