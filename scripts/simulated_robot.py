#!/usr/bin/env python3
"""A simulated mobile robot for the trees in `trees/`. docs/install.md lists its interfaces.

It plans and drives in straight lines, runs on a battery, charges on a dock, and has a detector and
a gripper. Those last two need `tickwood_example_interfaces`, and are left out without it.
"""

import math
import signal
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from typing import TypeVar

import rclpy
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav2_msgs.action import ComputePathToPose, FollowPath, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header
from std_srvs.srv import Trigger

HAS_ARM = find_spec("tickwood_example_interfaces") is not None
if HAS_ARM:
    from tickwood_example_interfaces.action import Grasp
    from tickwood_example_interfaces.srv import DetectObject

STEP_SECONDS = 0.05
DOCK = Point(x=0.0, y=0.0)
DOCK_TOLERANCE = 0.1
GRIP_TOLERANCE = 0.02
GRIPPER_OPEN = 0.08
GRIPPER_STEP = 0.01
SLIP_DISTANCE = 0.05
PATH_SPACING = 0.25

Result = TypeVar("Result")


def distance(a: Point, b: Point) -> float:
    return math.dist((a.x, a.y, a.z), (b.x, b.y, b.z))


def failure(result: type[Result], code: str) -> Result:
    """A result with the error code of this name, which Humble's `nav2_msgs` lacks."""
    return result(**({"error_code": getattr(result, code)} if hasattr(result, code) else {}))


class Robot(Node):
    """The node, and the fixed steps in which everything on it moves.

    A step covers the same ground however late it comes, so a busy machine only slows the robot.
    """

    def __init__(self) -> None:
        super().__init__("simulated_robot")
        self._step = Future()
        self.create_timer(STEP_SECONDS, self._advance)

    def _advance(self) -> None:
        step, self._step = self._step, Future()
        step.set_result(None)

    async def next_step(self) -> None:
        await self._step

    def setting(self, name: str, default: float) -> Callable[[], float]:
        """Declares a parameter, and returns a reader of its current value."""
        self.declare_parameter(name, default)
        return lambda: float(self.get_parameter(name).value)

    def header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id="map")

    def serve(
        self, action: type, name: str, execute: Callable[[ServerGoalHandle], Awaitable[object]]
    ) -> None:
        ActionServer(
            self,
            action,
            name,
            execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def say(self, text: str) -> None:
        self.get_logger().info(text)


class Base:
    """Driving, the battery and the dock."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._speed = robot.setting("speed", 0.5)
        self._drain_per_metre = robot.setting("drain_per_metre", 0.05)
        self._charge_per_second = robot.setting("charge_per_second", 0.1)
        self._battery = robot.setting("initial_battery", 1.0)()
        self._pose = Pose()
        self._docked = False
        self._goal: ServerGoalHandle | None = None

        self._odometry = robot.create_publisher(Odometry, "odom", 10)
        self._battery_state = robot.create_publisher(
            BatteryState, "battery_state", qos_profile_sensor_data
        )
        robot.create_timer(STEP_SECONDS, self._charge_and_report)
        robot.create_service(Trigger, "dock", self._dock)
        robot.serve(NavigateToPose, "navigate_to_pose", self._navigate)
        robot.serve(FollowPath, "follow_path", self._follow)

    @property
    def position(self) -> Point:
        return self._pose.position

    async def _navigate(self, goal: ServerGoalHandle) -> NavigateToPose.Result:
        target = goal.request.pose.pose
        self._robot.say(f"Driving to ({target.position.x:.2f}, {target.position.y:.2f})")
        self._goal, self._docked = goal, False
        started = self._robot.get_clock().now()
        while await self._may_drive(goal):
            if (remaining := self._drive_towards(target.position)) == 0.0:
                self._pose.orientation = target.orientation
                self._end(goal, goal.succeed, "Reached the goal")
            else:
                feedback = NavigateToPose.Feedback(
                    current_pose=PoseStamped(header=self._robot.header(), pose=self._pose),
                    navigation_time=(self._robot.get_clock().now() - started).to_msg(),
                    distance_remaining=remaining,
                )
                goal.publish_feedback(feedback)
        return NavigateToPose.Result()

    async def _follow(self, goal: ServerGoalHandle) -> FollowPath.Result:
        poses = [stamped.pose for stamped in goal.request.path.poses]
        if not poses:
            self._end(goal, goal.abort, "Given an empty path")
            return failure(FollowPath.Result, "INVALID_PATH")
        self._robot.say(f"Following a path with {goal.request.controller_id}")
        self._goal, self._docked = goal, False
        # The robot has moved on since the path was planned.
        nearest = min(range(len(poses)), key=lambda i: distance(poses[i].position, self.position))
        ahead = poses[nearest + 1 :] or poses[-1:]
        while await self._may_drive(goal):
            if self._drive_towards(ahead[0].position) == 0.0:
                reached = ahead.pop(0)
                if not ahead:
                    self._pose.orientation = reached.orientation
                    self._end(goal, goal.succeed, "Reached the goal")
        return FollowPath.Result()

    async def _may_drive(self, goal: ServerGoalHandle) -> bool:
        """Waits for the next step, and ends the goal if it must not go on."""
        if goal.is_active:
            await self._robot.next_step()
            if goal.is_cancel_requested:
                self._end(goal, goal.canceled, "Cancelled")
            elif self._goal is not goal:
                self._end(goal, goal.abort, "Replaced by a newer goal")
            elif self._battery == 0.0:
                self._end(goal, goal.abort, "Out of power")
        return bool(goal.is_active)

    def _end(self, goal: ServerGoalHandle, end: Callable[[], None], why: str) -> None:
        if self._goal is goal:
            self._goal = None
        self._robot.say(f"{why} at ({self._pose.position.x:.2f}, {self._pose.position.y:.2f})")
        end()

    def _drive_towards(self, target: Point) -> float:
        """Drives for one step, and returns the distance that is left."""
        here = self._pose.position
        remaining = math.hypot(target.x - here.x, target.y - here.y)
        stride = min(remaining, self._speed() * STEP_SECONDS)
        heading = math.atan2(target.y - here.y, target.x - here.x)
        here.x += stride * math.cos(heading)
        here.y += stride * math.sin(heading)
        self._pose.orientation.z = math.sin(heading / 2)
        self._pose.orientation.w = math.cos(heading / 2)
        self._battery = max(0.0, self._battery - stride * self._drain_per_metre())
        return remaining - stride

    def _dock(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._goal is not None:
            response.message = "Cannot dock while driving"
        elif distance(self._pose.position, DOCK) > DOCK_TOLERANCE:
            response.message = "Too far from the dock"
        else:
            self._docked = response.success = True
            response.message = f"Docked with {self._battery:.0%} left"
        self._robot.say(response.message)
        return response

    def _charge_and_report(self) -> None:
        status = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
        if self._docked:
            self._battery = min(1.0, self._battery + self._charge_per_second() * STEP_SECONDS)
            status = BatteryState.POWER_SUPPLY_STATUS_CHARGING
        header = self._robot.header()
        self._battery_state.publish(
            BatteryState(
                header=header, percentage=self._battery, power_supply_status=status, present=True
            )
        )
        odometry = Odometry(header=header, child_frame_id="base_link")
        odometry.pose.pose = self._pose
        odometry.twist.twist.linear.x = 0.0 if self._goal is None else self._speed()
        self._odometry.publish(odometry)


class Planner:
    """Plans straight lines, once its costmap is free of obstacles that are long gone."""

    def __init__(self, robot: Robot, base: Base) -> None:
        self._robot = robot
        self._base = base
        self._stale_obstacles = robot.setting("stale_obstacles", 0)()
        robot.serve(ComputePathToPose, "compute_path_to_pose", self._plan)
        robot.create_service(
            ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap", self._clear
        )

    async def _plan(self, goal: ServerGoalHandle) -> ComputePathToPose.Result:
        if self._stale_obstacles > 0:
            self._robot.say("Found no path")
            goal.abort()
            return failure(ComputePathToPose.Result, "NO_VALID_PATH")

        result = ComputePathToPose.Result()
        start, end = self._base.position, goal.request.goal.pose
        steps = math.ceil(distance(start, end.position) / PATH_SPACING)
        points = [
            Point(
                x=start.x + (end.position.x - start.x) * step / steps,
                y=start.y + (end.position.y - start.y) * step / steps,
            )
            for step in range(steps)
        ]
        header = result.path.header = self._robot.header()
        poses = [*(Pose(position=point) for point in points), end]
        result.path.poses = [PoseStamped(header=header, pose=pose) for pose in poses]
        goal.succeed()
        return result

    def _clear(
        self, _: ClearEntireCostmap.Request, response: ClearEntireCostmap.Response
    ) -> ClearEntireCostmap.Response:
        self._stale_obstacles = max(0, self._stale_obstacles - 1)
        self._robot.say("Cleared the costmap")
        return response


class Arm:
    """A detector and a gripper, and one cup. A slip moves the cup, so the old detection misses."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._slips_left = robot.setting("slips", 1)()
        self._cup = Point(x=0.4, y=0.1, z=0.8)
        robot.create_service(DetectObject, "detect_object", self._detect)
        robot.serve(Grasp, "grasp", self._grasp)

    def _detect(
        self, request: "DetectObject.Request", response: "DetectObject.Response"
    ) -> "DetectObject.Response":
        if request.label == "cup":
            response.found, response.position = True, self._cup
        self._robot.say(f"Detected {'the' if response.found else 'no'} {request.label}")
        return response

    async def _grasp(self, goal: ServerGoalHandle) -> "Grasp.Result":
        for steps_left in reversed(range(round(GRIPPER_OPEN / GRIPPER_STEP))):
            await self._robot.next_step()
            if goal.is_cancel_requested:
                goal.canceled()
                return Grasp.Result()
            goal.publish_feedback(Grasp.Feedback(width=steps_left * GRIPPER_STEP))

        result = Grasp.Result()
        if distance(goal.request.position, self._cup) > GRIP_TOLERANCE:
            self._robot.say("Closed on nothing")
        elif self._slips_left > 0:
            self._slips_left -= 1
            self._cup.y += SLIP_DISTANCE
            self._robot.say("The cup slipped")
        else:
            result.holding = True
            self._robot.say("Holding the cup")
        goal.succeed()
        return result


def main() -> None:
    # rclpy's own handler shuts the context down under the executor, which then may raise.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    stop_requests: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stop_requests.append(received))

    robot = Robot()
    Planner(robot, Base(robot))
    if HAS_ARM:
        Arm(robot)
    robot.say("Ready")
    executor = SingleThreadedExecutor()
    executor.add_node(robot)
    while not stop_requests:
        executor.spin_once(timeout_sec=0.1)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
