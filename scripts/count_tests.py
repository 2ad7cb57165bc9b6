#!/usr/bin/env python3
"""Adds up what the test runners reported in a log of .ci/run, and says why tests were skipped."""

import argparse
import re
from collections import Counter
from pathlib import Path

# The closing lines of Cargo, pytest and the corpus runners.
CLOSING = re.compile(r"test result: .*|=+ \d+ \w+.* in [\d.]+s.* =+|corpus: \d+ passed, \d+ failed")
COUNT = re.compile(r"(\d+) (passed|failed|error)")
# The runners name each skip on a line of its own, and .ci/run does so as pytest does.
PYTEST_SKIP = re.compile(r"SKIPPED \[(\d+)\] \S+ (.*)")
CARGO_SKIP = re.compile(r"test .* \.\.\. ignored(?:, (.*))?")
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def summary(log: str, exit_code: int) -> list[str]:
    counts: Counter[str] = Counter()
    skips: Counter[str] = Counter()
    for line in COLOUR.sub("", log).splitlines():
        if CLOSING.fullmatch(line):
            for number, outcome in COUNT.findall(line):
                counts[outcome] += int(number)
        elif skip := PYTEST_SKIP.fullmatch(line):
            skips[skip[2]] += int(skip[1])
        elif skip := CARGO_SKIP.fullmatch(line):
            skips[skip[1] or "ignored, with no reason given"] += 1

    lines = [f"{number} skipped: {reason}" for reason, number in skips.most_common()]
    if exit_code:
        lines.append(f"A step exited with {exit_code}, so those after it did not run.")
    failed = counts["failed"] + counts["error"]
    return [*lines, f"{counts['passed']} passed, {failed} failed, {skips.total()} skipped"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("exit_code", type=int, help="of the steps that wrote the log")
    arguments = parser.parse_args()
    print("", *summary(arguments.log.read_text(errors="replace"), arguments.exit_code), sep="\n")


if __name__ == "__main__":
    main()
