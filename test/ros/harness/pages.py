"""The examples in docs/, read out of their pages."""

import re
import shlex
import shutil

import pytest

from harness.programs import PROGRAMS, ROOT, TREES

HAS_ROS2_TOOL = bool(shutil.which("ros2"))
needs_ros2_tool = pytest.mark.skipif(not HAS_ROS2_TOOL, reason="`ros2` is not on the PATH")


class Page:
    def __init__(self, name):
        text = (ROOT / "docs" / name).read_text()
        #: The info string and the text of each fenced block.
        self.blocks = re.findall(r"^```(.+?)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
        scripts = "".join(text for info, text in self.blocks if info.startswith("sh "))
        lines = scripts.replace("\\\n", "").splitlines()
        #: The words of each command in the `sh` blocks.
        self.commands = [shlex.split(line, comments=True) for line in lines]

    def open_in(self, graph):
        """Writes the page's files, and returns its commands, with tickwood's programs as built."""
        (graph.folder / "trees").symlink_to(TREES)
        for info, text in self.blocks:
            if name := re.search(r"\bfile=(\S+)", info):
                graph.write(name[1], text)
        return [as_built(words) for words in self.commands]


def as_built(words):
    if words[:3] == ["ros2", "run", "tickwood"]:
        return [PROGRAMS / words[3], *words[4:]]
    if words[0] == "tickwood":
        return [PROGRAMS / "tickwood", *words[1:]]
    return without_daemon(words)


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


def without_daemon(words):
    """The daemon of the `ros2` tool would outlive the test."""
    if words[1] in ("param", "node", "topic"):
        return [*words[:3], "--no-daemon", "--spin-time", "2", *words[3:]]
    return words
