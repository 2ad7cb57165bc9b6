"""trees/mission.xml against the simulated robot, and what the node tells of it."""

import signal
from xml.etree import ElementTree

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import Log
from rclpy.logging import LoggingSeverity
from std_msgs.msg import String

from harness import CRAWL, FAST, LATCHED, TREES, Robot, Tickwood, items

ARRIVAL = "Arrived at the loading area"
LOADING_AREA = (2.0, 1.5)


@pytest.fixture
def robot(ros):
    """A robot that stays mid-drive until a test speeds it up."""
    return Robot(ros, speed=CRAWL)


def start_driving(ros, robot, **options):
    node = Tickwood.example(ros, "mission", **options)
    node.wait_for_status("RUNNING")
    node.wait_for_node("NavigateToGoal", "RUNNING")
    robot.wait_for_goals("EXECUTING")
    robot.wait_until_moving()
    return node


def statuses(node):
    return {path: item["status"] for path, item in node.nodes.items()}


def test_the_mission_succeeds_at_the_loading_area(ros, robot):
    node = start_driving(ros, robot, on_finish="idle")
    assert node.get("finished") is False

    robot.set_speed(FAST)

    node.wait_for_status("SUCCESS")
    assert node.get("finished") is True
    assert node.get("cancelled") is False
    node.wait_for_output(ARRIVAL)
    robot.wait_for_goals("SUCCEEDED")
    robot.wait_until_at(*LOADING_AREA)
    ros.wait_until(lambda: robot.yaw == pytest.approx(1.57), "the last turn")


def test_forbidding_navigation_mid_drive_cancels_the_goal_at_the_server(ros, robot):
    node = start_driving(ros, robot, on_finish="idle")

    node.set("navigation_allowed", False)

    robot.wait_for_goals("CANCELED")
    robot.wait_until_stopped()
    node.wait_for_status("FAILURE")
    assert node.get("cancelled") is True
    assert node.get("finished") is False
    node.wait_for_node("mission", "FAILURE")
    assert statuses(node) == {
        "mission": "FAILURE",
        "reset": "SUCCESS",
        "NavigateToGoal": "HALTED",
        "arrived": "FAILURE",
        "ReportArrival": "IDLE",
    }
    assert ARRIVAL not in node.output


def test_no_goal_is_sent_when_navigation_is_forbidden_from_the_start(ros, robot):
    node = Tickwood.example(ros, "mission", "-p", "blackboard.navigation_allowed:=false")

    assert node.wait() == 1
    robot.close()
    assert "Driving" not in robot.output


def test_the_robot_may_start_after_the_node(ros):
    node = Tickwood.example(ros, "mission")
    node.wait_for_node("NavigateToGoal", "RUNNING")

    robot = Robot(ros, speed=FAST)

    assert node.wait() == 0
    robot.wait_for_goals("SUCCEEDED")


def test_a_missing_robot_fails_the_drive_with_a_reason(ros):
    config = (TREES / "mission.yaml").read_text().replace("30000", "100")
    impatient = ros.write("impatient.yaml", config)

    node = Tickwood.example(ros, "mission", config_file=impatient, on_finish="idle")

    assert "navigate_to_pose" in node.wait_for_node("NavigateToGoal", "FAILURE")["reason"]
    node.wait_for_status("FAILURE")


def test_a_subscriber_sees_each_status(ros, robot):
    node = Tickwood.example(ros, "mission", autostart=False, on_finish="idle")
    node.wait_for_status("IDLE")

    assert node.order("start").success
    robot.wait_for_goals("EXECUTING")
    node.set("navigation_allowed", False)
    node.wait_for_status("FAILURE")
    node.set("navigation_allowed", True)
    robot.set_speed(FAST)
    assert node.order("start").success
    node.wait_for_status("SUCCESS")

    assert node.statuses == ["IDLE", "RUNNING", "FAILURE", "RUNNING", "SUCCESS"]


def test_success_exits_with_0_after_the_last_status_has_gone_out(ros, robot):
    node = start_driving(ros, robot)

    robot.set_speed(FAST)

    assert node.wait() == 0
    node.wait_for_status("SUCCESS")
    node.wait_for_node("mission", "SUCCESS")
    assert set(statuses(node).values()) == {"SUCCESS"}


def test_failure_exits_with_1_after_the_goal_has_ended(ros, robot):
    node = start_driving(ros, robot)

    node.set("navigation_allowed", False)

    assert node.wait() == 1
    assert "Cancelled" in robot.output
    node.wait_for_status("FAILURE")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda n: n.name)
def test_a_signal_cancels_the_goal_and_exits_with_0(ros, robot, number):
    node = start_driving(ros, robot)

    node.signal(number)

    assert node.wait() == 0
    robot.wait_for_goals("CANCELED")
    node.wait_for_status("HALTED")
    assert ARRIVAL not in node.output


def test_a_late_subscriber_gets_the_tree_and_the_state_of_each_node(ros, robot):
    node = start_driving(ros, robot)

    descriptions = ros.listen(String, "tickwood/description", LATCHED, lambda m: m.data)
    snapshots = ros.listen(DiagnosticArray, "tickwood/nodes", LATCHED, items)
    ros.wait_until(lambda: descriptions and snapshots, "the latched messages")

    assert [(n["uid"], n["id"], n["path"], n["status"]) for n in snapshots[-1]] == [
        ("1", "Sequence", "mission", "RUNNING"),
        ("2", "Script", "reset", "SUCCESS"),
        ("3", "NavigateToGoal", "NavigateToGoal", "RUNNING"),
        ("4", "ScriptCondition", "arrived", "IDLE"),
        ("5", "ReportArrival", "ReportArrival", "IDLE"),
    ]
    tree = ElementTree.fromstring(descriptions[-1]).find("BehaviorTree")
    assert tree.get("ID") == "Mission"
    described = [(element.get("_uid"), element.tag) for element in tree.iterfind(".//*")]
    assert described == [(item["uid"], item["id"]) for item in node.nodes.values()]
    assert tree.find(".//NavigateToGoal").get("_while") == "navigation_allowed"


def test_the_arrival_is_logged_to_rosout(ros):
    logs = ros.listen(Log, "/rosout", LATCHED, lambda log: (log.name, log.level, log.msg))
    Robot(ros, speed=FAST)

    Tickwood.example(ros, "mission", on_finish="idle")

    arrival = ("tickwood", LoggingSeverity.INFO, ARRIVAL)
    ros.wait_until(lambda: arrival in logs, "the arrival on /rosout")
