"""`make demo`, and the program behind it."""

import re
import signal
import sys
from pathlib import Path

from harness import PROGRAMS, ROOT
from harness.distribution import THIS_MACHINE_ONLY
from harness.pages import Page, put_on_path


def start_demo(ros):
    """Returns the demo once its robot is driving, and the /proc folders of its two children."""
    demo = ros.start(sys.executable, ROOT / "scripts/demo.py", PROGRAMS / "tickwood_node")
    demo.wait_for_output("Driving to")
    children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
    assert len(children) == 2
    return demo, [Path("/proc", child) for child in children]


def test_make_demo_shows_the_mission_succeed(ros):
    [make] = [words for words in Page("../README.md").commands if "demo" in words]
    # A real build would replace the node under the other tests.
    put_on_path(ros.env, ros.folder, cargo='echo "cargo $*"')

    output = ros.run(*make, cwd=ROOT)

    assert re.search(r"^cargo build --bin tickwood_node\b", output, re.MULTILINE)
    assert re.findall(r"^    NavigateToGoal +(\w+)$", output, re.MULTILINE)[-1] == "SUCCESS"


def test_it_shows_the_mission_succeed_and_leaves_no_process(ros):
    demo, children = start_demo(ros)

    assert demo.wait() == 0

    assert re.findall(r"^    NavigateToGoal +(\w+)$", demo.output, re.MULTILINE)[-1] == "SUCCESS"
    assert "the robot is at" in demo.output
    assert "\x1b" not in demo.output
    assert "Traceback" not in demo.output
    assert not any(child.exists() for child in children)


def test_ctrl_c_cancels_the_goal_before_the_robot_goes(ros):
    demo, children = start_demo(ros)

    demo.signal(signal.SIGINT)

    assert demo.wait() == 0
    assert "Cancelled at" in demo.output
    assert not any(child.exists() for child in children)


def test_it_keeps_its_programs_to_this_machine(ros):
    node = ros.write("node", "#!/bin/sh\nenv\n")
    node.chmod(0o755)
    ros.env = {name: value for name, value in ros.env.items() if name not in THIS_MACHINE_ONLY}
    ros.env["ROS_STATIC_PEERS"] = "127.0.0.2"

    variables = ros.run(sys.executable, ROOT / "scripts/demo.py", node)

    assert all(f"{name}={value}\n" in variables for name, value in THIS_MACHINE_ONLY.items())
    assert "ROS_STATIC_PEERS" not in variables


def test_it_exits_with_the_code_of_the_node(ros):
    failing_node = ros.write("node", "#!/bin/sh\nexit 3\n")
    failing_node.chmod(0o755)

    assert ros.start(sys.executable, ROOT / "scripts/demo.py", failing_node).wait() == 3
