"""What a release has: the wheel, the Debian package and the pre-commit hook."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from catkin_pkg.package import parse_package

from harness import FAST, PROGRAMS, ROOT, TREES, Robot, Tickwood
from harness.building import WORKSPACE, add_build_tools
from harness.lifecycle import Manager
from harness.pages import Page, needs_ros2_tool

# These come after test_package.py in one worker, and so find tickwood compiled as they need it.
pytestmark = [pytest.mark.colcon, pytest.mark.xdist_group("colcon")]
needs_dpkg = pytest.mark.skipif(
    not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev, which is Debian's and Ubuntu's"
)

DISTRO = os.environ["ROS_DISTRO"]
VERSION = parse_package(ROOT).version
MISSION = "package://tickwood/trees/mission"


def build(folder, *command, **variables):
    env = os.environ | variables
    add_build_tools(env, folder)
    subprocess.run(command, cwd=ROOT, env=env, check=True)


def test_the_wheel_works_with_no_ros_and_no_rust(ros):
    page = Page("install.md")
    build(ros.folder, "maturin", "build", "--compression-level", "1", "--out", ros.folder)
    ros.env = {"PATH": f"{sys.base_prefix}/bin:{os.defpath}", "PIP_NO_INDEX": "1"}

    # The program has Cargo.toml's version, and the Debian package has that of package.xml.
    assert f"tickwood {VERSION}" in ros.run("bash", "-ec", page.script("pip install"))

    ros.env["PATH"] = str(ros.folder / ".venv/bin")
    page.open_in(ros)
    assert "NavigateToGoal" in ros.run("tickwood", "render", "trees/mission.xml")
    ros.run("tickwood", "test", "trees/tests/mission_arrives.test.yaml")
    ros.run("tickwood", "replay", ROOT / "test/offline/recordings/version_2.mcap")
    without_types = ros.start("tickwood", "check", "charged.xml")
    assert without_types.wait() == 2
    assert "`sensor_msgs/msg/BatteryState.msg`" in without_types.output
    [check] = [words for words in page.commands if "--interfaces" in words]
    assert "0 errors, 0 warnings" in ros.run(*check)

    for block in Page("python.md").blocks:
        if block.file:
            ros.write(block.file, block.text)
    assert "answer = 42" in ros.run("tickwood", "simulate", "shop.xml", "--config", "robot.yaml")
    ros.run("python", "-c", "import nodes; assert nodes.Even(2)")
    python = ros.folder / ".venv/bin/python"
    ros.run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "stir.py")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    variables = {"CARGO_TARGET_DIR": f"{WORKSPACE}/cargo", "DPKG_DEB_COMPRESSOR_TYPE": "none"}
    build(folder, "bash", "-c", f"umask 077 && scripts/build_deb.py {folder}", **variables)
    [path] = folder.glob(f"ros-{DISTRO}-tickwood_{VERSION}-*.deb")
    return path


@pytest.fixture
def prefix(ros, deb):
    """Installs the package under the test's folder, and adds it to the sourced ROS."""
    root = ros.folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", f"--log={root}/log", "--force-depends,not-root,bad-path"]
    ros.run(*dpkg, "--install", deb)
    prefix = root / "opt/ros" / DISTRO
    ros.env["AMENT_PREFIX_PATH"] = f"{prefix}:{ros.env['AMENT_PREFIX_PATH']}"
    ros.env["PATH"] = f"{prefix}/bin:{ros.env['PATH']}"
    return prefix


@needs_dpkg
def test_the_debian_package_runs_the_mission_and_the_command_line(ros, prefix):
    programs = prefix / "lib/tickwood"
    assert Path(shutil.which("tickwood", path=ros.env["PATH"])).samefile(programs / "tickwood")
    assert "0 errors" in ros.run("tickwood", "check", f"{MISSION}.xml", f"--config={MISSION}.yaml")

    robot = Robot(ros, program=[programs / "simulated_robot.py"], speed=FAST)
    files = ["--params-file", prefix / "share/tickwood/trees/mission.params.yaml"]
    program = [programs / "tickwood_node"]
    node = Tickwood(ros, f"{MISSION}.xml", *files, config_file=f"{MISSION}.yaml", program=program)

    assert node.wait() == 0
    robot.wait_for_goals("SUCCEEDED")


@needs_dpkg
def test_the_debian_package_has_a_navigator_that_can_be_managed(ros, prefix):
    ros.start(prefix / "lib/tickwood/tickwood_navigator")
    assert Manager(ros, "/bt_navigator").ask("configure")


@needs_dpkg
@needs_ros2_tool
def test_the_debian_package_serves_ros2_run_and_ros2_launch(ros, prefix):
    assert VERSION in ros.run("ros2", "run", "tickwood", "tickwood", "--version")
    assert "Arrived at the loading area" in ros.run("ros2", "launch", "tickwood", "demo.launch.py")


@needs_dpkg
def test_the_debian_package_needs_what_runs_and_nothing_that_builds_or_tests(deb):
    field = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True)
    needed = {each.split()[0].removeprefix(f"ros-{DISTRO}-") for each in field.split(",")}

    assert {"libc6", "rcl-action", "launch-ros", "ros2launch", "ros-workspace"} <= needed
    assert not needed & {"cargo", "libclang-dev", "test-msgs"}
    assert ("service-msgs" in needed) == (DISTRO != "humble")


@needs_dpkg
def test_the_debian_package_has_only_files_of_its_own_that_everyone_can_read(deb):
    listing = subprocess.check_output(["dpkg-deb", "--contents", deb], text=True)

    for mode, owner, _, _, _, path, *_ in map(str.split, listing.splitlines()):
        assert owner == "root/root"
        assert re.fullmatch(r"-rw-r--r--|[-d]rwxr-xr-x|lrwxrwxrwx", mode), path
        assert path.endswith("/") or "tickwood" in path
        assert "__pycache__" not in path


@needs_dpkg
def test_the_debian_package_has_the_notices_of_what_it_links(prefix):
    text = (prefix.parents[2] / f"usr/share/doc/ros-{DISTRO}-tickwood/copyright").read_text()
    assert "\nquick-xml " in text
    # Of a C library that a crate bundles.
    assert "For Zstandard software" in text
    assert "\nproptest " not in text


def test_the_hook_checks_the_trees_and_passes_over_other_xml(ros):
    hooks, robot = ros.folder / "hooks", ros.folder
    settings = {"user.name": "Test", "user.email": "test@tickwood.invalid"}
    settings[f"url.{hooks}.insteadOf"] = "URL"
    ros.env |= {
        "PATH": f"{PROGRAMS}:{ros.env['PATH']}",
        "PRE_COMMIT_HOME": str(ros.folder / ".cache"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_COUNT": str(len(settings)),
    }
    for number, (key, value) in enumerate(settings.items()):
        ros.env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    hooks.mkdir()
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    release = f"git init && git add . && git commit -m Release && git tag v{VERSION}"
    ros.run("bash", "-ec", release, cwd=hooks)

    [config] = [each for each in Page("install.md").blocks if "tickwood-check" in each.text]
    ros.write(config.file, config.text)
    (robot / "trees").mkdir()
    shutil.copy(TREES / "mission.xml", robot / "trees")
    shutil.copy(TREES / "mission.yaml", robot / "robot.yaml")
    shutil.copy(ROOT / "package.xml", robot / "trees")
    ros.write("trees/robot.launch.xml", '<launch><node pkg="a" exec="b"/></launch>')
    ros.write("trees/robot.xml", '<robot name="a"><link name="base_link"/></robot>')
    ros.run("bash", "-ec", f"git init && pre-commit install && git add trees *.yaml {config.file}")

    assert "Passed" in ros.run("git", "commit", "-m", "Add a tree")

    # The tree is not among the changed files.
    ros.write("robot.yaml", "nodes: {}")
    commit = ros.start("git", "commit", "-am", "Lose its nodes")
    assert commit.wait() == 1
    assert "--> trees/mission.xml" in commit.output

    (robot / "robot.yaml").unlink()
    assert ros.start("git", "commit", "-am", "Only delete a file").wait() == 1
