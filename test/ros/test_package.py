"""The package as colcon and Cargo install it."""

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
WORKSPACE = TARGET / "colcon"
#: Kept between runs, and shared by every build here, so that the dependencies compile once.
BUILD = WORKSPACE / "build/tickwood"


def build(*command, cwd):
    # What is tested is the packaging, and the optimizer would take most of the suite's time.
    quick = {"OPT_LEVEL": "0", "LTO": "off", "CODEGEN_UNITS": "16"}
    env = os.environ | {f"CARGO_PROFILE_RELEASE_{key}": value for key, value in quick.items()}
    # colcon gives a dependent this path, and with any other, r2r would be compiled again.
    env["AMENT_PREFIX_PATH"] = f"{WORKSPACE}/install/tickwood:{env['AMENT_PREFIX_PATH']}"
    subprocess.run(command, cwd=cwd, env=env | {"CARGO_TARGET_DIR": str(BUILD)}, check=True)


def sourced(workspace):
    """What sourcing a workspace does to the environment."""
    source = ["bash", "-c", "source install/local_setup.bash && env -0"]
    listing = subprocess.check_output(source, cwd=workspace, text=True)
    variables = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
    return {name: variables[name] for name in SEARCH_PATHS if name in variables}


@pytest.fixture(scope="module")
def installed():
    """Builds the package, and returns the environment of its workspace."""
    shutil.rmtree(WORKSPACE / "install", ignore_errors=True)
    WORKSPACE.mkdir(parents=True, exist_ok=True)
    [colcon] = [words for words in Page("install.md").commands if words[0] == "colcon"]
    build(*colcon[:2], "--paths", ROOT, *colcon[2:], cwd=WORKSPACE)
    return sourced(WORKSPACE)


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
    assert shutil.which("tickwood", path=ros.env["PATH"]) == str(prefix / "lib/tickwood/tickwood")
    assert "NavigateToGoal" in ros.run("tickwood", "render", share / "trees/mission.xml")


def test_a_package_with_a_rust_node_builds_on_the_installed_one(ros, installed):
    package = ros.folder / "src/my_nodes"
    for folder in (package / ".cargo", package / "src/bin", ros.folder / "build"):
        folder.mkdir(parents=True)
    colcon, _, *commands = Page("rust.md").open_in(ros)
    *_, idl_filter = (package / ".cargo/config.toml").read_text().splitlines()
    assert idl_filter in (ROOT / ".cargo/config.toml").read_text().splitlines()
    shutil.copy(ROOT / "Cargo.lock", package)
    (ros.folder / "build/my_nodes").symlink_to(BUILD)

    build(*colcon, cwd=ros.folder)

    programs = ros.folder / "install/my_nodes/lib/my_nodes"
    for _, _, _, name, *arguments in commands:
        ros.run(programs / name, *arguments)
    assert "librcl" not in ros.run("ldd", programs / "my_tickwood")


def test_the_crate_installs_and_runs_the_mission(ros, installed):
    build("cargo", "package", "--no-verify", "--allow-dirty", cwd=ROOT)
    archive = max(BUILD.glob("package/*.crate"), key=lambda file: file.stat().st_mtime)
    # With the archive's own dates, Cargo would take the checkout's build for this one.
    ros.run("tar", "--extract", "--touch", "--file", archive)
    crate, programs = ros.folder / archive.stem, ros.folder / "bin"
    without_ros, with_ros = [words for words in Page("install.md").commands if words[0] == "cargo"]

    build(*without_ros, "--root", ros.folder, cwd=crate)
    assert [file.name for file in programs.iterdir()] == ["tickwood"]
    ros.run(
        "env", "-i", programs / "tickwood", "test", crate / "trees/tests/mission_arrives.test.yaml"
    )

    build(*with_ros, "--root", ros.folder, cwd=crate)
    robot = Robot(ros, program=[crate / "scripts/simulated_robot.py"], speed=FAST)
    assert Tickwood.example(ros, "mission", program=[programs / "tickwood_node"]).wait() == 0
    robot.wait_for_goals("SUCCEEDED")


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


@needs_ros2_tool
def test_a_launch_file_of_one_s_own_includes_tickwood_s(ros, prefix):
    Page("install.md").open_in(ros)

    assert "Arrived at the loading area" in ros.run("ros2", "launch", "robot.launch.xml")
