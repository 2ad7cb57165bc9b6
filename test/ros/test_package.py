"""The package as colcon and Cargo install it."""

import ast
import os
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ament_index_python import get_package_prefix

from harness import CRAWL, FAST, ROOT, Robot, Tickwood
from harness.building import SEARCH_PATHS, WORKSPACE, add_build_tools, run_script
from harness.pages import Page, needs_ros2_tool

# One worker runs them all, so that the package is built once.
pytestmark = [pytest.mark.colcon, pytest.mark.xdist_group("colcon")]

TREE = "package://tickwood/trees/mission.xml"
CONFIG = "package://tickwood/trees/mission.yaml"


def sourced(workspace):
    """What sourcing a workspace does to the environment."""
    source = ["bash", "-c", "source install/local_setup.bash && env -0"]
    listing = subprocess.check_output(source, cwd=workspace, text=True)
    variables = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
    return {name: variables[name] for name in SEARCH_PATHS if name in variables}


@pytest.fixture(scope="module")
def installed():
    """Builds the package, and returns the environment of its workspace."""
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    (WORKSPACE / "src").mkdir(parents=True)
    (WORKSPACE / "src/tickwood").symlink_to(ROOT)
    env = dict(os.environ)
    add_build_tools(env, WORKSPACE)
    script = Page("install.md").script("colcon build")
    subprocess.run(["bash", "-ec", script], cwd=WORKSPACE, env=env, check=True)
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
    node.wait_for_output("Arrived at the loading area")
    robot.wait_for_goals("SUCCEEDED")


def test_the_mission_runs_from_the_installed_files(ros, prefix):
    run_mission(ros, prefix, lambda name: [prefix / "lib/tickwood" / name])


def test_colcon_installs_the_command_line_and_the_launch_files(ros, installed):
    prefix = WORKSPACE / "install/tickwood"
    share = prefix / "share/tickwood"
    use = f"command -v tickwood && tickwood render {share}/trees/mission.xml"
    readme, _ = Page("../README.md").script("colcon build").split("ros2 launch")

    for script in (Page("install.md").script("colcon build"), readme):
        output = run_script(ros, script + use, WORKSPACE)
        assert str(prefix / "lib/tickwood/tickwood") in output.splitlines()
        assert "NavigateToGoal" in output
    assert {"demo.launch.py", "tickwood.launch.py"} <= {
        file.name for file in (share / "launch").iterdir()
    }


def test_a_package_with_a_rust_node_builds_on_the_installed_one(ros, installed):
    page, package = Page("rust.md"), ros.folder / "src/my_nodes"
    page.open_in(ros)
    *_, idl_filter = (package / ".cargo/config.toml").read_text().splitlines()
    assert idl_filter in (ROOT / ".cargo/config.toml").read_text().splitlines()
    shutil.copy(ROOT / "Cargo.lock", package)
    underlay = f"source {WORKSPACE}/install/local_setup.bash\n"

    run_script(ros, underlay + page.script("colcon build"), ros.folder)

    assert "librcl" not in ros.run("ldd", "install/my_nodes/lib/my_nodes/my_tickwood")


def test_the_crate_installs_and_runs_the_mission(ros):
    run_script(ros, f"cargo package --no-verify --allow-dirty --target-dir {ros.folder}", ROOT)
    [archive] = ros.folder.glob("package/*.crate")
    # With the archive's own dates, Cargo would take the checkout's build for this one.
    ros.run("tar", "--extract", "--touch", "--file", archive)
    crate, programs = ros.folder / archive.stem, ros.folder / "bin"
    ros.env["CARGO_INSTALL_ROOT"] = str(ros.folder)
    without_ros, with_ros = Page("install.md").script("cargo install").splitlines()

    run_script(ros, without_ros, crate)
    assert [file.name for file in programs.iterdir()] == ["tickwood"]
    ros.run(
        "env", "-i", programs / "tickwood", "test", crate / "trees/tests/mission_arrives.test.yaml"
    )

    run_script(ros, with_ros, crate)
    robot = Robot(ros, program=[crate / "scripts/simulated_robot.py"], speed=FAST)
    assert Tickwood.example(ros, "mission", program=[programs / "tickwood_node"]).wait() == 0
    robot.wait_for_goals("SUCCEEDED")


def declared_arguments(launch_file):
    """Read from the source, since running it needs `launch`."""
    return {
        name
        for statement in ast.parse(launch_file.read_text()).body
        if isinstance(statement, ast.Assign) and statement.targets[0].id == "ARGUMENTS"
        for name in ast.literal_eval(statement.value)
    }


def launches_in_the_docs(prefix):
    """Yields the path and the arguments of each launch file that an example names."""
    install = Page("install.md")
    for words in Page("../README.md").commands + install.commands:
        # test_nav2_launch.py has the navigator's.
        if words[:2] == ["ros2", "launch"] and "nav2.launch.py" not in words:
            package, name, *arguments = words[2:]
            path = Path(get_package_prefix(package), "share", package, "launch", name)
            yield path, dict(argument.split(":=") for argument in arguments)
    [own] = [block.text for block in install.blocks if block.file == "robot.launch.xml"]
    own = own.replace("$(find-pkg-share tickwood)", str(prefix / "share/tickwood"))
    include = ElementTree.fromstring(own).find("include")
    yield Path(include.get("file")), {each.get("name"): each.get("value") for each in include}


def test_the_launch_examples_name_installed_files_and_arguments_that_run_the_mission(ros, prefix):
    Robot(ros, speed=FAST)
    for path, arguments in launches_in_the_docs(prefix):
        assert arguments.keys() <= declared_arguments(path)
        if arguments:
            words = ["--params-file", WORKSPACE / arguments.pop("params_file")]
            words += [w for name, value in arguments.items() for w in ("-p", f"{name}:={value}")]
            output = ros.run(prefix / "lib/tickwood/tickwood_node", "--ros-args", *words)
            assert "Arrived at the loading area" in output


@needs_ros2_tool
def test_the_readme_launches_the_demo(ros, installed):
    output = run_script(ros, Page("../README.md").script("colcon build"), WORKSPACE)

    assert "Arrived at the loading area" in output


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
