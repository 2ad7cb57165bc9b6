"""The package as colcon installs it."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from ament_index_python import get_package_prefix

from harness import CRAWL, FAST, ROOT, TARGET, Robot, Tickwood
from harness.pages import Page, needs_ros2_tool

# One worker runs them all, so that the package is built once.
pytestmark = [pytest.mark.colcon, pytest.mark.xdist_group("colcon")]

TREE = "package://tickwood/trees/mission.xml"
CONFIG = "package://tickwood/trees/mission.yaml"
SEARCH_PATHS = ("AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH")


@pytest.fixture(scope="module")
def installed():
    """Builds the package, and returns what sourcing its workspace does to the environment."""
    # The build folder is kept, to make a second run quick. What is installed is always new.
    workspace = TARGET / "colcon"
    shutil.rmtree(workspace / "install", ignore_errors=True)
    workspace.mkdir(parents=True, exist_ok=True)
    [build] = [words for words in Page("install.md").commands if words[0] == "colcon"]
    # What is tested is the packaging, and the optimizer would take most of the suite's time.
    quick = {"OPT_LEVEL": "0", "LTO": "off", "CODEGEN_UNITS": "16"}
    env = os.environ | {f"CARGO_PROFILE_RELEASE_{key}": value for key, value in quick.items()}
    subprocess.run([*build[:2], "--paths", ROOT, *build[2:]], cwd=workspace, env=env, check=True)

    source = ["bash", "-c", "source install/local_setup.bash && env -0"]
    listing = subprocess.check_output(source, cwd=workspace, text=True)
    variables = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
    return {name: variables[name] for name in SEARCH_PATHS if name in variables}


@pytest.fixture
def prefix(ros, installed, monkeypatch):
    """Sources the workspace for this test's processes, and finds the package in the index."""
    ros.env |= installed
    monkeypatch.setenv("AMENT_PREFIX_PATH", installed["AMENT_PREFIX_PATH"])
    return Path(get_package_prefix("tickwood"))


def params_file(prefix):
    return prefix / "share/tickwood/trees/mission.params.yaml"


def run_mission(ros, prefix, program):
    robot = Robot(ros, program=program("simulated_robot.py"), speed=FAST)
    arguments = ["--params-file", params_file(prefix)]
    node = Tickwood(ros, TREE, *arguments, config_file=CONFIG, program=program("tickwood_node"))

    assert node.wait() == 0
    assert "Arrived at the loading area" in node.output
    robot.wait_for_goals("SUCCEEDED")


def test_the_mission_runs_from_the_installed_files(ros, prefix):
    run_mission(ros, prefix, lambda name: [prefix / "lib/tickwood" / name])


def test_the_launch_files_and_the_command_line_are_installed(ros, prefix):
    share = prefix / "share/tickwood"

    assert {"demo.launch.py", "tickwood.launch.py"} <= {
        file.name for file in (share / "launch").iterdir()
    }
    assert "NavigateToGoal" in ros.run(
        prefix / "lib/tickwood/tickwood", "render", share / "trees/mission.xml"
    )


@needs_ros2_tool
def test_the_mission_runs_through_ros2_run(ros, prefix):
    run_mission(ros, prefix, lambda name: ["ros2", "run", "tickwood", name])


def launch_node(ros, **arguments):
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return ros.start("ros2", "launch", "tickwood", "tickwood.launch.py", *words)


@needs_ros2_tool
def test_the_launch_file_passes_its_arguments_and_ends_with_the_node(ros, prefix):
    robot = Robot(ros, namespace="/robot1", speed=CRAWL)
    launch = launch_node(
        ros,
        tree_file=TREE,
        config_file=CONFIG,
        params_file=params_file(prefix),
        namespace="robot1",
        use_sim_time="false",
    )
    robot.wait_for_goals("EXECUTING")
    assert ros.get_parameter("/robot1/tickwood", "use_sim_time") is False

    robot.set_speed(FAST)

    assert launch.wait() == 0
    assert "Arrived at the loading area" in launch.output


@needs_ros2_tool
def test_ctrl_c_in_a_launch_cancels_the_goal(ros, prefix):
    robot = Robot(ros, speed=CRAWL)
    launch = launch_node(ros, tree_file=TREE, config_file=CONFIG, params_file=params_file(prefix))
    robot.wait_for_goals("EXECUTING")

    os.killpg(launch.pid, signal.SIGINT)

    robot.wait_for_goals("CANCELED")
    assert launch.wait() == 0
    assert "process has finished cleanly" in launch.output


@needs_ros2_tool
def test_launch_arguments_override_the_parameter_file_only_when_given(ros, prefix):
    parameters = (
        f"{{tree_file: '{TREE}', config_file: '{CONFIG}', use_sim_time: false, autostart: false}}"
    )
    path = ros.write("params.yaml", f"/**:\n  ros__parameters: {parameters}\n")

    launch_node(ros, params_file=path, use_sim_time="true")

    assert ros.get_parameter("/tickwood", "use_sim_time") is True
    assert ros.get_parameter("/tickwood", "tree_file") == TREE


@needs_ros2_tool
def test_a_launch_with_a_missing_parameter_file_does_not_run_the_tree(ros, prefix):
    launch = launch_node(ros, tree_file=TREE, config_file=CONFIG, params_file="absent.yaml")

    launch.wait()

    assert "exit code 2" in launch.output


@needs_ros2_tool
def test_the_launch_commands_of_the_docs_run_the_mission_and_end(ros, prefix):
    demo, mission = [words for words in Page("install.md").commands if words[0] == "ros2"]
    assert "Arrived at the loading area" in ros.run(*demo)

    Robot(ros, speed=FAST)
    assert "Arrived at the loading area" in ros.run(*mission, cwd=prefix.parents[1])
