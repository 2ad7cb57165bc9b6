#!/usr/bin/env python3
"""Measures a `tree` node against a `SubTree`. Exits with 1 if a figure misses its target."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from figures import PROGRAMS, Report, cpu_seconds_for

USES = 1000
TICKS = 2000
ROUNDS = 9
BODY = '<Sequence><ScriptCondition code="level > 0"/><Script code="seen := level"/></Sequence>'
CONFIG = f"nodes: {{Check: {{tree: '{BODY}', ports: {{level: }}}}}}\nblackboard: {{n: 1}}"


def simulation(folder: Path, name: str, use: str) -> list[str | Path]:
    main = f'<BehaviorTree ID="Main"><Sequence>{use * USES}</Sequence></BehaviorTree>'
    trees = f'{main}<BehaviorTree ID="Sub">{BODY}</BehaviorTree>'
    tree, config, scenario = (folder / f"{name}.{end}" for end in ("xml", "yaml", "run.yaml"))
    tree.write_text(f'<root BTCPP_format="4" main_tree_to_execute="Main">{trees}</root>')
    config.write_text(CONFIG)
    scenario.write_text(f"ticks: {TICKS}")
    files: list[str | Path] = [tree, "--config", config, "--scenario", scenario]
    return [PROGRAMS / "tickwood", "simulate", *files, "--format", "quiet"]


def cpu_seconds_of(command: list[str | Path]) -> float:
    return cpu_seconds_for(lambda: subprocess.run(command, check=True))


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report = Report()
    report.section(f"A load and {TICKS:,} ticks of {USES:,} uses, CPU time, best of {ROUNDS}")
    with tempfile.TemporaryDirectory() as folder:
        commands = [
            simulation(Path(folder), "piece", '<Check level="{n}"/>'),
            simulation(Path(folder), "subtree", '<SubTree ID="Sub" level="{n}"/>'),
        ]
        rounds = [list(map(cpu_seconds_of, commands)) for _ in range(ROUNDS)]
    piece, subtree = map(min, zip(*rounds, strict=True))
    report.note("as a SubTree", f"{subtree:.3f} s")
    report.at_most("as a `tree` node, against that", piece / subtree, 1.1, " times")
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
