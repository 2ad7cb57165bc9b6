"""The SVG as a browser lays it out, and the terminal's colours."""

import os
import pty
import re
import select
import subprocess
import sys
from contextlib import suppress
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import pytest

from harness import PROGRAMS, ROOT
from harness.graph import DEADLINE_SECONDS
from harness.trees import run_tree, write_tree
from harness.viewers import MARKUP, QUOTED_MARKUP, tickwood

LABELS = [
    "W" * 44,
    "Вернуться на зарядную станцию",
    "倉庫を巡回してから充電ステーションに戻る" * 3,
    "충전소로 돌아가기",
    "العودة إلى محطة الشحن",
    "חזרה לתחנת הטעינה",
    "चार्जिंग स्टेशन पर लौटें",
    "กลับไปที่สถานีชาร์จ",
    "🔋 low → 🏠 👩‍🔧",
]
OUTSIDE_ITS_BOX = """texts => texts.filter((text) => {
  const [inner, outer] = [text, text.parentNode.firstElementChild].map((each) => each.getBBox());
  return inner.x < 4 || inner.x + inner.width > outer.width - 4;
}).map((text) => text.textContent)"""

#: It has text that would clear a terminal.
FAILING = """
<Sequence name="outer">
  <SetBlackboard name="\x1b[2J" output_key="\x1b[2J" value="\x9b2J"/>
  <RosSubscribe name="listen" topic="silent" type="std_msgs/msg/Bool"/>
</Sequence>"""
COLOUR = re.compile("\x1b\\[[0-9;]*m")


def test_labels_in_any_script_fit_their_boxes(ros, page):
    leaves = [f"<Say name={label} text={label}/>" for label in map(quoteattr, LABELS)]
    tree = write_tree(ros, f"<Sequence>{''.join(leaves)}</Sequence>")

    page.goto(ros.write("tree.svg", tickwood(ros, "render", tree, "--format", "svg")).as_uri())

    texts = page.locator(".node text")
    assert texts.count() > 3 * len(LABELS)
    assert texts.evaluate_all(OUTSIDE_ITS_BOX) == []


def test_markup_is_text_in_the_svg(ros):
    tree = write_tree(ros, f"<Say name={QUOTED_MARKUP} text={QUOTED_MARKUP}/>")

    svg = ElementTree.fromstring(tickwood(ros, "render", tree, "--format", "svg"))

    assert "".join("".join(svg.itertext()).split()).count(MARKUP.replace(" ", "")) == 2
    assert not svg.findall(".//{*}script") + svg.findall(".//{*}img")


def on_a_terminal(ros, command, until=None, **variables):
    """The command's output. It is told to end once it has printed `until`."""
    ours, theirs = pty.openpty()
    env = {name: value for name, value in ros.env.items() if "COLOR" not in name}
    env |= {"TERM": "xterm"} | variables
    with subprocess.Popen(command, stdout=theirs, env=env, cwd=ros.folder) as child:
        os.close(theirs)
        output = b""
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while select.select([ours], [], [], DEADLINE_SECONDS)[0]:
                output += os.read(ours, 4096)
                if until and until in output:
                    child.terminate()
                    until = None
        child.terminate()
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("command", ["simulate", "replay"])
def test_statuses_are_coloured_only_on_a_terminal_that_wants_it(ros, command):
    source = write_tree(ros, FAILING)
    if command == "replay":
        source = "run.mcap"
        assert run_tree(ros, FAILING, record=source, on_finish="exit").wait() == 1
    command = [PROGRAMS / "tickwood", command, source]
    piped = ros.start(*command)
    piped.wait()

    coloured = on_a_terminal(ros, command)

    assert re.search("└─ RosSubscribe listen  FAILURE: .*silent", piped.output)
    assert "\x1b[32mSUCCESS" in coloured
    assert "\x1b[31mFAILURE" in coloured
    assert COLOUR.sub("", coloured) == piped.output
    assert piped.output.replace("\n", "").isprintable()
    assert on_a_terminal(ros, command, NO_COLOR="1") == piped.output


@pytest.mark.parametrize("no_color", ["", "1"])
def test_the_demo_shows_statuses_and_why_a_node_failed(ros, no_color):
    arguments = f'"$@" -p "tree_file:={write_tree(ros, FAILING)}" -p on_finish:=idle'
    node = ros.write("node", f'#!/bin/sh\nexec "{PROGRAMS}/tickwood_node" {arguments}\n')
    node.chmod(0o755)
    demo = [sys.executable, ROOT / "scripts/demo.py", node]

    output = on_a_terminal(ros, demo, until=b"silent", NO_COLOR=no_color)

    assert re.search("listen +FAILURE: .*silent", COLOUR.sub("", output))
    assert ("\x1b[31mFAILURE" in output) == (not no_color)
