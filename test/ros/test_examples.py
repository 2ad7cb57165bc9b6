"""The patrol and the pick in trees/ and the custom node in examples/, judged by the robot."""

import re

from rcl_interfaces.msg import Log

from harness import CRAWL, FAST, LATCHED, PROGRAMS, ROOT, Robot, Tickwood

DOCK = "Driving to (0.00, 0.00)"
DOOR = "Driving to (2.00, 0.00)"
SHELVES = "Driving to (2.00, 2.00)"
WINDOW = "Driving to (0.00, 2.00)"
REACHED = "Reached the goal"


def deeds(robot):
    """What the robot has logged since it was ready, without where it was or its charge."""
    lines = re.findall(r"\[INFO\] .* \[simulated_robot\]: (.*)", robot.output)
    return [re.sub(" (at|with) .*", "", line) for line in lines[lines.index("Ready") + 1 :]]


def test_a_charged_robot_visits_the_waypoints_in_order(ros):
    robot = Robot(ros, speed=FAST)

    assert Tickwood.example(ros, "patrol").wait() == 0

    assert deeds(robot) == [DOOR, REACHED, SHELVES, REACHED, WINDOW, REACHED]


def test_a_low_battery_stops_the_patrol_which_resumes_at_the_same_waypoint(ros):
    # Reaching the door leaves a hair over 20%, and the shelves are then a minute away.
    robot = Robot(
        ros, speed=0.05, initial_battery=0.2051, drain_per_metre=0.1, charge_per_second=0.0
    )
    node = Tickwood.example(ros, "patrol", blackboard={"places.door.position.x": 0.05})

    robot.wait_for_output("Docked")
    node.wait_for_node("charged", "RUNNING")
    near_door = "Driving to (0.05, 0.00)"
    assert deeds(robot) == [near_door, REACHED, SHELVES, "Cancelled", DOCK, REACHED, "Docked"]

    ros.set_parameter(robot.name, "drain_per_metre", 0.0)
    ros.set_parameter(robot.name, "charge_per_second", 0.5)
    robot.wait_for_goals("SUCCEEDED", "CANCELED", "SUCCEEDED", "EXECUTING")
    ros.wait_until(lambda: robot.battery >= 0.8, "it to have left the dock with 80%")

    robot.set_speed(FAST)
    assert node.wait() == 0
    assert deeds(robot)[7:] == [SHELVES, REACHED, WINDOW, REACHED]


def test_a_slip_is_retried_with_a_fresh_detection(ros):
    robot = Robot(ros, slips=2)

    assert Tickwood.example(ros, "pick").wait() == 0

    slip = ["Detected the cup", "The cup slipped"]
    assert deeds(robot) == [*slip, *slip, "Detected the cup", "Holding the cup"]


def test_the_pick_fails_when_every_attempt_slips(ros):
    robot = Robot(ros, slips=3)

    assert Tickwood.example(ros, "pick").wait() == 1

    assert deeds(robot) == ["Detected the cup", "The cup slipped"] * 3


def test_nothing_is_grasped_when_nothing_is_detected(ros):
    robot = Robot(ros)

    assert Tickwood.example(ros, "pick", "-p", "blackboard.object:=teapot").wait() == 1

    assert deeds(robot) == ["Detected no teapot"] * 3


def run_custom_node(ros):
    program = [PROGRAMS / "examples/custom_ros_node"]
    return Tickwood(ros, ROOT / "examples/custom_ros_node.xml", program=program, on_finish="idle")


def test_a_users_rust_node_drives_the_robot(ros):
    robot = Robot(ros, speed=FAST)
    node = run_custom_node(ros)

    node.wait_for_status("SUCCESS")

    robot.wait_until_at(2.0, 1.0)
    assert 0 < node.get("remaining") < 2.2


def test_the_goal_of_a_users_rust_node_is_cancelled_though_the_node_does_not_ask(ros):
    robot = Robot(ros, speed=CRAWL, initial_battery=0.21, drain_per_metre=0.0)
    logs = ros.listen(Log, "/rosout", LATCHED, lambda log: (log.name, log.msg))
    node = run_custom_node(ros)
    robot.wait_for_goals("EXECUTING")

    ros.set_parameter(robot.name, "drain_per_metre", 20.0)

    node.wait_for_status("FAILURE")
    robot.wait_for_goals("CANCELED")
    node.wait_for_output("Giving up the drive")
    ros.wait_until(lambda: ("tickwood", "Giving up the drive") in logs, "its log on /rosout")
