"""What the benchmarks share: where the programs are, and how figures are shown."""

import os
import re
import resource
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TREES = HERE / "trees"
TARGET = HERE.parents[1] / os.environ.get("CARGO_TARGET_DIR", "target")
PROGRAMS = TARGET / "release"


def cpu_seconds_for(job: Callable[[], object]) -> float:
    """User and system time, that of children included, so that other programs count for little."""

    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = used()
    job()
    return used() - before


def megabytes(pid: int, field: str) -> float:
    """A field of the process's status, such as `VmRSS`, or 0 once it has exited."""
    found = re.search(rf"^{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    return int(found[1]) * 1024 / 1e6 if found else 0.0


class Report:
    """Prints each figure beside its target, and remembers a miss for the exit code.

    A target that is out of reach has a `held` figure: the one that was reached, with room for
    noise. Only a figure that is worse than that fails. docs/performance.md gives the reasons.
    """

    def __init__(self) -> None:
        self.exit_code = 0

    def section(self, title: str) -> None:
        print(f"\n{title} (load average {os.getloadavg()[0]:.1f})", flush=True)

    def note(self, name: str, figure: str) -> None:
        print(f"  {name:<38}{figure}", flush=True)

    def at_most(
        self, name: str, value: float, target: float, unit: str, held: float | None = None
    ) -> None:
        self._judge(name, value, unit, "at most", lambda limit: value <= limit, target, held)

    def at_least(
        self, name: str, value: float, target: float, unit: str, held: float | None = None
    ) -> None:
        self._judge(name, value, unit, "at least", lambda limit: value >= limit, target, held)

    def _judge(
        self,
        name: str,
        value: float,
        unit: str,
        relation: str,
        meets: Callable[[float], bool],
        target: float,
        held: float | None,
    ) -> None:
        if meets(target):
            verdict = "met"
        elif held is not None and meets(held):
            verdict = f"short, but {relation} {held:,g}{unit}"
        else:
            verdict, self.exit_code = "MISSED", 1
        figure = f"{value:,.{2 if value < 100 else 0}f}{unit}"
        self.note(name, f"{figure:<14}{f'{relation} {target:,g}{unit}':<24}{verdict}")
