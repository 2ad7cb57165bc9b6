"""The examples in the README and docs/, and the proof that a test ran those that name it."""

import re
import shlex
import shutil
import sys
from functools import cache
from itertools import dropwhile

import pytest

from harness.programs import PROGRAMS, ROOT, TREES

CI = ".ci/run"
ROS2_TOOL = shutil.which("ros2")
#: The command that stands for `ros2` in an example.
ROS2 = [ROS2_TOOL] if ROS2_TOOL else [sys.executable, str(ROOT / "test/ros/ros2_stand_in.py")]
needs_ros2_tool = pytest.mark.skipif(
    not ROS2_TOOL, reason="needs `ros2 launch` or `ros2 run`, which only an installed ROS 2 has"
)


class Block:
    """One fenced block of a page."""

    def __init__(self, info, text):
        self.text = text
        self.language, *words = info.split()
        self.file = next((word[5:] for word in words if word.startswith("file=")), None)
        self.tests = [word.split("=")[1] for word in words if word.startswith("tested-in=")]
        self.commands = commands_of(text) if self.language == "sh" else []


class Page:
    def __init__(self, name):
        self.name = name
        text = (ROOT / "docs" / name).read_text()
        fences = re.findall(r"^ *```(.+?)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
        self.blocks = [Block(*fence) for fence in fences]
        #: The words of each command in the `sh` blocks.
        self.commands = [words for block in self.blocks for words in block.commands]

    def script(self, part):
        """The text of the one `sh` block that has `part` in it."""
        [text] = [block.text for block in self.blocks if block.commands and part in block.text]
        return text

    def open_in(self, graph):
        """Writes the page's files, and returns its commands, with tickwood's programs as built."""
        (graph.folder / "trees").symlink_to(TREES)
        for block in self.blocks:
            if block.file:
                (graph.folder / block.file).parent.mkdir(parents=True, exist_ok=True)
                graph.write(block.file, block.text)
        return [as_built(words) for words in self.commands]


def commands_of(script):
    lines = script.replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def as_built(words):
    if words[:3] == ["ros2", "run", "tickwood"]:
        return [PROGRAMS / words[3], *words[4:]]
    if words[0] == "tickwood":
        return [PROGRAMS / "tickwood", *words[1:]]
    if words[0] != "ros2" or words[1] == "launch":
        return words
    if ROS2_TOOL and words[1] in ("param", "node", "topic"):
        # The tool's daemon would outlive the test.
        return [*ROS2, *words[1:3], "--no-daemon", "--spin-time", "2", *words[3:]]
    return [*ROS2, *words[1:]]


def run_tool(graph, *command):
    """Runs a `ros2` command until it has discovered the node in time, and returns its output."""

    def attempt():
        tool = graph.start(*command)
        tool.wait()
        is_early = re.search("Node not found|Unable to find node|timed out", tool.output)
        return not is_early and tool

    tool = graph.wait_until(attempt, f"{command} to find the node")
    assert tool.wait() == 0, tool.output
    return tool.output


def put_on_path(env, folder, **scripts):
    """Puts Bash scripts ahead of the programs of the same names."""
    folder /= "path"
    folder.mkdir(exist_ok=True)
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (folder / name).chmod(0o755)
    env["PATH"] = f"{folder}:{env['PATH']}"


@cache
def every_page():
    return [Page("../README.md"), *(Page(path.name) for path in ROOT.glob("docs/*.md"))]


def not_run_by(test, graph):
    """What the examples that name `test` hold, and the processes of its graph did not run."""
    return [
        f"{page.name}: {part}"
        for page in every_page()
        for block in page.blocks
        # Where a test is named beside CI, it answers for all that CI does not run.
        if test in block.tests and (test != CI or block.tests == [CI])
        for part in parts_left_out(block, graph)
    ]


def parts_left_out(block, graph):
    processes = graph.processes if graph else []
    if block.file:
        is_there = graph and (path := graph.folder / block.file).exists()
        return [] if is_there and path.read_text() == block.text else [block.file]
    if block.language != "sh":
        return [] if any(block.text in process.output for process in processes) else [block.text]
    commands = [process.command for process in processes]
    scripts = [command[2] for command in commands if command[:2] == ["bash", "-ec"]]
    commands += [words for script in scripts for words in commands_of(script)]
    in_ci = commands_of((ROOT / CI).read_text()) if CI in block.tests else []
    return [
        shlex.join(words)
        for words in block.commands
        if words not in commands
        and list(map(str, as_built(words))) not in commands
        and without_values(words) not in map(without_values, in_ci)
    ]


def without_values(words):
    """A command with only the names of the variables that it sets, whose values are local paths."""
    command = list(dropwhile(re.compile(r"\w+=").match, words))
    return [word.split("=")[0] for word in words[: len(words) - len(command)]] + command
