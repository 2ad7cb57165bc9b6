"""The node as `ros2 param` and `ros2 node` see it, or the stand-in for them."""

import re

import yaml

from harness.actions import FIBONACCI, work
from harness.distribution import IS_HUMBLE
from harness.pages import as_built, run_tool
from harness.trees import FOREVER, run_tree

CONFIG = "blackboard: {stops: [{x: 1.0}, {x: 2.0}], route: [a, b], none: [], count: 1, word: 'no'}"


def ros2(graph, *words):
    return run_tool(graph, *as_built(["ros2", *words]))


def dumped(graph, node):
    """Leaves out what Cyclone DDS says first, on standard error."""
    output = ros2(graph, "param", "dump", node.name)
    return output[output.index(f"{node.name}:") :]


def test_parameters_are_listed_described_dumped_and_loaded(ros):
    # `ros2 param load` reads each text as YAML again, and would send a boolean for 'no'.
    node = run_tree(ros, FOREVER, config=CONFIG.replace("'no'", "dock"))
    node.wait_for_status("RUNNING")
    assert "blackboard.stops.1.x" in ros2(ros, "param", "list", node.name)
    assert "Read only: true" in ros2(ros, "param", "describe", node.name, "tick_hz")
    dump = ros.write("dump.yaml", dumped(ros, node))
    assert yaml.safe_load(dump.read_text())[node.name]["ros__parameters"]["tick_hz"] == 100.0
    if IS_HUMBLE:
        # Its tool crashes on an empty text, whichever node it is for.
        dump.write_text(re.sub(r".*: ''\n", "", dump.read_text()))

    node.set("stops.1.x", 5.0)
    loaded = ros2(ros, "param", "load", node.name, dump)
    assert "failed" not in loaded
    assert (node.get("stops.1.x"), node.get("word"), node.get("route")) == (2.0, "dock", ["a", "b"])


def test_a_dump_starts_another_node(ros):
    first = run_tree(ros, FOREVER, config=CONFIG)
    first.set("stops.1.x", 5.0)
    dump = ros.write("dump.yaml", "/b" + dumped(ros, first))
    second = run_tree(ros, FOREVER, "--params-file", dump, namespace="/b")
    assert (second.get("stops.1.x"), second.get("word"), second.get("none")) == (5.0, "no", [])


def test_node_info_shows_the_actions_as_actions(ros):
    config = f"serve: {{job: {{type: {FIBONACCI}, tree: Main}}}}"
    node = run_tree(ros, work(), config=config)
    node.wait_for_status("IDLE")
    actions = f"Action Servers: /job: {FIBONACCI} Action Clients: /work: {FIBONACCI}"

    def whole_info():
        info = " ".join(ros2(ros, "node", "info", node.name).split())
        return actions in info and "/tickwood/halt: std_srvs/srv/Trigger" in info and info

    info = ros.wait_until(whole_info, "the tool to discover every endpoint")
    assert "_wake" not in info
