"""The examples of the pages on ROS, against the simulated robot."""

import pytest
from nav2_msgs.action import NavigateToPose

from harness import CRAWL, FAST, PROGRAMS, Robot
from harness.actions import Caller
from harness.navigation import needs_error_codes
from harness.pages import Page, not_run_by, run_tool


def test_the_tutorial_s_tree_drives_out_and_home_and_replays(ros):
    run, replay = Page("tutorial.md").open_in(ros)
    robot = Robot(ros, speed=FAST)
    ros.run(*run)
    robot.wait_for_goals("SUCCEEDED", "SUCCEEDED")
    robot.wait_until_at(0.0, 0.0)
    ros.run(*replay)
    assert "Fetch" in (ros.folder / "fetch.html").read_text()


def test_the_tree_of_ros_nodes_drives_home_and_docks(ros):
    check, run = Page("ros-nodes.md").open_in(ros)
    robot = Robot(ros, speed=FAST)
    assert "0 errors" in ros.run(*check)
    assert "Docked with" in ros.run(*run)
    robot.wait_until_at(0.05, 0.0)
    ros.wait_until(lambda: robot.yaw == pytest.approx(1.57), "the last turn")


def test_check_reports_a_wrong_field_as_ros_nodes_shows(ros):
    check, _ = Page("ros-nodes.md").open_in(ros)
    tree = (ros.folder / "home.xml").read_text()
    ros.write("home.xml", tree.replace("position.x=", "position.xx="))
    checker = ros.start(*check)
    assert checker.wait() == 2
    assert "did you mean `x`" in checker.output


def test_the_nodes_of_config_make_a_delivery(ros):
    check, run, *_ = Page("config.md").open_in(ros)
    robot = Robot(ros, speed=FAST)
    assert "0 errors, 0 warnings" in ros.run(*check)
    ros.start(*run).wait_for_output("Arrived")
    robot.wait_until_at(2.0, 1.5)
    assert ros.get_parameter("/tickwood", "blackboard.deliveries") == 1


@needs_error_codes
def test_the_served_tree_of_config_drives_only_while_allowed(ros):
    *_, serve, _ = Page("config.md").open_in(ros)
    robot = Robot(ros, speed=CRAWL)
    ros.start(*serve)
    caller = Caller(ros, NavigateToPose, "navigate_if_allowed")
    goal = NavigateToPose.Goal()
    goal.pose.pose.position.x = 1.0
    handle = caller.send(pose=goal.pose)
    ros.wait_until(lambda: caller.feedback, "feedback")

    assert ros.set_parameter("/tickwood", "blackboard.allowed", False).successful
    state, result = caller.end(handle)
    assert (state, result.error_code) == ("ABORTED", 1)
    robot.wait_for_goals("CANCELED")


@needs_error_codes
def test_the_served_tree_of_config_is_called_from_another_shell(ros):
    *_, serve, send_goal = Page("config.md").open_in(ros)
    robot = Robot(ros, speed=FAST)
    ros.start(*serve)
    output = ros.run(*send_goal)
    assert "distance_remaining" in output
    assert "SUCCEEDED" in output
    robot.wait_until_at(1.0, 0.0)


def test_the_tree_of_goals_reports_once_the_robot_has_stopped(ros):
    [run] = Page("goals.md").open_in(ros)
    robot = Robot(ros, speed=CRAWL)

    def run_that_sent_a_goal():
        """On a busy machine, finding the server can take all of the tree's two seconds."""
        output = ros.run(*run)
        return "the halted goal" in output and output

    output = ros.wait_until(run_that_sent_a_goal, "a run that found the robot in time")
    assert output.index("was cancelled") < output.index("The robot has stopped")
    robot.wait_for_goals("CANCELED")


def test_the_mission_of_ros_arrives(ros):
    run, *_ = Page("ros.md").open_in(ros)
    Robot(ros, speed=FAST)
    ros.start(*run).wait_for_output("Arrived at the loading area")


def test_the_mission_of_ros_is_steered_from_another_shell(ros):
    run, echo, forbid, get, allow, start = Page("ros.md").open_in(ros)
    robot = Robot(ros, speed=CRAWL)
    ros.start(*run)
    robot.wait_for_goals("EXECUTING")

    assert "data: RUNNING" in ros.run(*echo)
    assert "successful" in run_tool(ros, *forbid)
    robot.wait_for_goals("CANCELED")
    assert "True" in run_tool(ros, *get)
    assert "successful" in run_tool(ros, *allow)
    assert "success=True" in ros.run(*start)
    robot.wait_for_goals("CANCELED", "EXECUTING")


def test_the_mission_of_debugging_is_stepped_through(ros):
    run, step = Page("debugging.md").open_in(ros)
    robot = Robot(ros, speed=FAST)
    node = ros.start(*run)
    node.wait_for_output("paused at `NavigateToGoal`")
    assert robot.goals == []

    assert "success=True" in ros.run(*step)

    node.wait_for_output("paused at `ReportArrival`")
    robot.wait_for_goals("SUCCEEDED")


def test_bash_takes_the_completions(ros):
    script = Page("install.md").script("completions") + "complete -p tickwood"
    ros.env["PATH"] = f"{PROGRAMS}:{ros.env['PATH']}"
    assert "-F _tickwood" in ros.run("bash", "-ec", script)


def test_ci_runs_the_examples_that_name_it():
    assert not_run_by(".ci/run", graph=None) == []


def test_a_test_that_leaves_out_part_of_an_example_is_found_out(ros):
    test = f"test/ros/test_docs.py::{test_the_tree_of_ros_nodes_drives_home_and_docks.__name__}"
    check, _ = Page("ros-nodes.md").open_in(ros)
    assert len(not_run_by(test, ros)) == 2

    ros.run(*check)

    [left_out] = not_run_by(test, ros)
    assert left_out.startswith("ros-nodes.md: ros2 run")
