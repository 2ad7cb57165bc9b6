#!/usr/bin/env python3
"""Measures `make demo` in a fresh clone. Exits with 1 if it misses its target."""

import argparse
import os
import re
import subprocess
import sys
import tempfile

from figures import HERE, Report, cpu_seconds_for

# What a sourced ROS 2 or an earlier build would have set.
INHERITED = re.compile(
    "(AMENT|CMAKE|COLCON)_PREFIX_PATH|(LD_LIBRARY_|LIBCLANG_|PYTHON)PATH|ROS_(DISTRO|VERSION)"
    "|CARGO_TARGET_DIR|MAKE(FLAGS|LEVEL)|TICKWOOD_ENV"
)


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report = Report()
    report.section("`make demo` in a fresh clone, with no ROS 2")
    environment = {
        name: value for name, value in os.environ.items() if not INHERITED.fullmatch(name)
    }
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", HERE.parents[1], clone], check=True)
        seconds = cpu_seconds_for(
            lambda: subprocess.run(
                ["make", "demo", "CARGO_TERM_QUIET=true"],
                cwd=clone,
                env=environment,
                stdout=subprocess.DEVNULL,
                check=True,
            )
        )
    report.at_most("CPU time", seconds / 60, 4, " minutes", held=5.2)
    return report.exit_code


if __name__ == "__main__":
    sys.exit(main())
