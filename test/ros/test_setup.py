"""scripts/setup: what it refuses, and that it leaves a finished set-up alone."""

import os
import shutil
import subprocess

import pytest

from harness import ROOT


def refusal(checkout, **variables):
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    setup = subprocess.run(
        [checkout / "scripts/setup"], env=os.environ | variables, capture_output=True, text=True
    )
    assert setup.returncode == 1
    return setup.stderr


def test_a_path_with_a_space_is_refused(tmp_path):
    assert "without spaces" in refusal(tmp_path / "my robot")


@pytest.mark.parametrize(
    ("distribution", "words"),
    [
        ("jazzy", "Install ros-jazzy-rcl-action"),
        ("humble", "Install ros-humble-rcl-action"),
        ("kilted", "cannot be built for 'kilted': r2r"),
        ("unheard", "cannot be built for 'unheard': r2r"),
        ("rolling", "cannot be built for 'rolling': r2r"),
        ("galactic", "older than Humble"),
        ("", "ROS_DISTRO is not set"),
    ],
)
def test_a_sourced_ros_that_will_not_do_is_refused_before_any_work(tmp_path, distribution, words):
    index = tmp_path / "ros/share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    (index / "rcl").touch()

    message = refusal(tmp_path, AMENT_PREFIX_PATH=str(tmp_path / "ros"), ROS_DISTRO=distribution)

    assert words in message
    assert not (tmp_path / ".ros/tools").exists()


def test_sourcing_the_environment_again_redoes_and_changes_nothing():
    twice = "source scripts/env.bash && first=$(env) && source scripts/env.bash 2>&1"
    compare = 'diff <(echo "$first") <(env)'

    shell = subprocess.run(["bash", "-c", f"{twice} && {compare}"], cwd=ROOT, capture_output=True)

    assert (shell.returncode, shell.stdout) == (0, b"")
