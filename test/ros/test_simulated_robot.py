"""The robot that the other tests rely on, driven by rclpy's own clients."""

import signal

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point
from nav2_msgs.action import ComputePathToPose, FollowPath, NavigateToPose
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from tickwood_example_interfaces.action import Grasp
from tickwood_example_interfaces.srv import DetectObject

from harness import FAST, Robot
from harness.actions import Caller


class Client:
    def __init__(self, ros, action, name):
        self.ros = ros
        self.feedback = []
        self._client = ActionClient(ros.node, action, name)

    def send(self, goal):
        self.ros.wait_until(self._client.server_is_ready, "the action server")
        sent = self._client.send_goal_async(goal, lambda m: self.feedback.append(m.feedback))
        return self.ros.result(sent, "acceptance")

    def finish(self, handle):
        return self.ros.result(handle.get_result_async(), "the result")


def to(x, y):
    goal = NavigateToPose.Goal()
    goal.pose.pose.position = Point(x=x, y=y)
    return goal


@pytest.fixture
def navigation(ros):
    return Client(ros, NavigateToPose, "navigate_to_pose")


def test_it_drives_to_the_goal_on_battery_power(ros, navigation):
    robot = Robot(ros, speed=FAST, drain_per_metre=0.1)

    assert navigation.finish(navigation.send(to(3.0, 4.0))).status == GoalStatus.STATUS_SUCCEEDED

    robot.wait_until_at(3.0, 4.0)
    ros.wait_until(lambda: robot.battery == pytest.approx(0.5), "half the battery to be used")


def test_feedback_counts_down_until_a_cancel_stops_it(ros, navigation):
    robot = Robot(ros)
    goal = navigation.send(to(1000.0, 0.0))
    ros.wait_until(lambda: len(navigation.feedback) >= 2, "feedback")
    robot.wait_until_moving()

    goal.cancel_goal_async()

    assert navigation.finish(goal).status == GoalStatus.STATUS_CANCELED
    robot.wait_until_stopped()
    first, second = navigation.feedback[:2]
    assert 1000.0 > first.distance_remaining > second.distance_remaining


def test_a_newer_goal_aborts_the_older(ros, navigation):
    robot = Robot(ros)
    navigation.send(to(1000.0, 0.0))
    robot.wait_until_moving()

    navigation.send(to(-1000.0, 0.0))

    robot.wait_for_goals("ABORTED", "EXECUTING")
    ros.wait_until(lambda: robot.position[0] < 0.0, "the robot to turn back")


def test_an_empty_battery_aborts_the_goal(ros, navigation):
    Robot(ros, speed=FAST, initial_battery=0.01)

    assert navigation.finish(navigation.send(to(9.0, 0.0))).status == GoalStatus.STATUS_ABORTED


def test_a_blocked_plan_and_an_empty_path_are_aborted_with_a_code_where_there_is_one(ros):
    Robot(ros, stale_obstacles=1)

    for action, name, code in (
        (ComputePathToPose, "compute_path_to_pose", "NO_VALID_PATH"),
        (FollowPath, "follow_path", "INVALID_PATH"),
    ):
        caller = Caller(ros, action, name)
        state, result = caller.end(caller.send())
        assert state == "ABORTED"
        assert getattr(result, "error_code", None) == getattr(action.Result, code, None)


def test_it_charges_only_when_standing_on_the_dock(ros, navigation):
    robot = Robot(ros, speed=0.0, initial_battery=0.5, charge_per_second=2.0)
    goal = navigation.send(to(1.0, 0.0))
    robot.wait_for_goals("EXECUTING")
    assert ros.call(Trigger, "dock", repeatable=True).message == "Cannot dock while driving"

    robot.set_speed(FAST)
    navigation.finish(goal)
    assert ros.call(Trigger, "dock").message == "Too far from the dock"

    navigation.finish(navigation.send(to(0.0, 0.0)))
    assert ros.call(Trigger, "dock").success
    ros.wait_until(lambda: robot.battery == 1.0, "a full battery")


def test_a_slip_moves_the_cup_so_that_it_must_be_detected_again(ros):
    gripper = Client(ros, Grasp, "grasp")
    Robot(ros, slips=1)

    def detect(label):
        return ros.call(DetectObject, "detect_object", repeatable=True, label=label)

    def holds(position):
        return gripper.finish(gripper.send(Grasp.Goal(position=position))).result.holding

    assert not detect("teapot").found
    first_seen = detect("cup").position
    assert not holds(first_seen)
    assert not holds(first_seen)
    assert holds(detect("cup").position)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda n: n.name)
def test_a_signal_ends_it_quietly_even_mid_drive(ros, navigation, number):
    robot = Robot(ros)
    navigation.send(to(1000.0, 0.0))
    robot.wait_until_moving()

    robot.signal(number)

    assert robot.wait() == 0
    assert "Traceback" not in robot.output
