#!/usr/bin/env python3
"""Measures a plugin's condition against an echo process. Exits with 1 if one misses its target."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from figures import HERE, PROGRAMS, Report

CALLS = 40_000
ROUNDS = 9
SAMPLES = HERE.parent / "ros/plugins"
PYTHON_ECHO = "import os\nwhile data := os.read(0, 64): os.write(0, data)"

Command = list[str | Path]


def simulation(folder: Path, plugin: str, node: str) -> Callable[[int], Command]:
    def command(calls: int) -> Command:
        name = f"{len(list(folder.iterdir()))}"
        tree, config = folder / f"{name}.xml", folder / f"{name}.yaml"
        main = f'<Repeat num_cycles="{calls}">{node}</Repeat>'
        tree.write_text(f"<root BTCPP_format='4'><BehaviorTree>{main}</BehaviorTree></root>")
        config.write_text(f"plugins: [{plugin}]\nblackboard: {{n: 2}}")
        files: Command = [tree, "--config", config, "--scenario", folder / "fast.yaml"]
        return [PROGRAMS / "tickwood", "simulate", *files, "--format", "quiet"]

    return command


def echo(*program: str | Path) -> Callable[[int], Command]:
    return lambda calls: [PROGRAMS / "examples/round_trip", str(calls), *program]


def microseconds_a_call(command: Callable[[int], Command]) -> float:
    """A run of one call is taken off, which leaves out the start and the end."""

    def seconds(calls: int) -> float:
        words, start = command(calls), time.perf_counter()
        subprocess.run(words, check=True)
        return time.perf_counter() - start

    return (seconds(CALLS + 1) - seconds(1)) / CALLS * 1e6


def compare(report: Report, folder: Path, language: str, plugin: str, *program: str | Path) -> None:
    report.section(f"A condition in {language}, median of {ROUNDS} rounds of {CALLS:,} calls")
    changing = '<Sequence><Script code="n += 2"/><Even n="{n}"/></Sequence>'
    commands = [
        echo(*program),
        simulation(folder, plugin, '<Even n="{n}"/>'),
        simulation(folder, plugin, changing),
    ]
    microseconds_a_call(commands[1])  # It may build the host.
    rounds = [list(map(microseconds_a_call, commands)) for _ in range(ROUNDS)]
    report.note("a bare round trip", f"{statistics.median(bare for bare, *_ in rounds):.1f} µs")
    for place, name in enumerate(["the same input as before", "a new input each time"], 1):
        ratio = statistics.median(times[place] / times[0] for times in rounds)
        report.at_most(name, ratio, 2, " times")


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report = Report()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "fast.yaml").write_text("tick_ms: 1")
        compare(
            report,
            folder,
            "Python",
            f"{{python: {SAMPLES}/sample_nodes.py}}",
            "python3",
            "-c",
            PYTHON_ECHO,
        )
        prefixes = ":".join(
            os.environ.get(it, "") for it in ("CMAKE_PREFIX_PATH", "AMENT_PREFIX_PATH")
        )
        configure: Command = [
            "cmake",
            "-S",
            SAMPLES,
            "-B",
            folder,
            "-Wno-dev",
            "-DCMAKE_BUILD_TYPE=Release",
        ]
        subprocess.run(
            configure,
            env=os.environ | {"CMAKE_PREFIX_PATH": prefixes},
            check=True,
            stdout=subprocess.DEVNULL,
        )
        if not (folder / "version.txt").exists():
            print("\nC++ is left out: CMake finds no BehaviorTree.CPP")
            return report.exit_code
        subprocess.run(
            ["cmake", "--build", folder, "--target", "sample_nodes"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        subprocess.run(["c++", "-O2", "-o", folder / "echo", HERE / "echo.cpp"], check=True)
        compare(report, folder, "C++", "{cpp: sample_nodes}", folder / "echo")
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
