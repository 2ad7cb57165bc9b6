"""`tickwood_navigator` among scripted Nav2 servers, with a robot that stands at (1, 2)."""

import pytest
import yaml
from geometry_msgs.msg import PoseStamped, TransformStamped
from nav2_msgs.action import (
    ComputePathThroughPoses,
    ComputePathToPose,
    FollowPath,
    NavigateThroughPoses,
    NavigateToPose,
)
from nav_msgs.msg import Odometry, Path
from rclpy.action import ActionServer, CancelResponse
from tf2_msgs.msg import TFMessage

from harness.actions import Caller
from harness.lifecycle import Manager
from harness.programs import PROGRAMS
from harness.trees import write_tree

PLANNER_CODE = 'path="{path}" error_code_id="{compute_path_error_code}"'
FOLLOW = '<FollowPath name="drive" path="{path}" error_code_id="{follow_path_error_code}"/>'
SPEED = 0.5

# The stand-in for `nav2_msgs` has them, but an installed package comes first.
HAS_ERROR_CODES = hasattr(NavigateToPose.Result, "error_msg")
needs_error_codes = pytest.mark.skipif(
    not HAS_ERROR_CODES, reason="the installed `nav2_msgs` has no `error_msg`, as in Humble"
)


def replanning(planner):
    plan = f'<RateController hz="10"><{planner} {PLANNER_CODE}/></RateController>'
    return f"<PipelineSequence>{plan}{FOLLOW}</PipelineSequence>"


TO_POSE = replanning('ComputePathToPose goal="{goal}"')
THROUGH_POSES = replanning('ComputePathThroughPoses goals="{goals}"')


def pose(x, y, frame="map"):
    made = PoseStamped()
    made.header.frame_id = frame
    made.pose.position.x, made.pose.position.y = float(x), float(y)
    return made


class Servers:
    """The planner and the controller, tf and odometry, all in the test's own node."""

    def __init__(self, graph, namespace=""):
        self.graph, node = graph, graph.node
        #: For each plan that was asked for, its goals as (frame, x, y).
        self.plans = []
        self.planner_code = 0
        self.drives, self.cancels, self._codes = [], 0, {}
        self.has_tf = True
        for kind, name in (
            (ComputePathToPose, "compute_path_to_pose"),
            (ComputePathThroughPoses, "compute_path_through_poses"),
        ):
            ActionServer(
                node, kind, f"{namespace}/{name}", lambda goal, kind=kind: self._plan(goal, kind)
            )
        ActionServer(
            node,
            FollowPath,
            f"{namespace}/follow_path",
            self._end_drive,
            handle_accepted_callback=self._begin_drive,
            cancel_callback=self._count_cancel,
        )
        self._tf = node.create_publisher(TFMessage, "/tf", 10)
        self._odometry = node.create_publisher(Odometry, f"{namespace}/odom", 10)
        node.create_timer(0.02, self._stand)

    def _stand(self):
        link, odometry = TransformStamped(child_frame_id="base_link"), Odometry()
        link.header.frame_id = "map"
        link.header.stamp = odometry.header.stamp = self.graph.node.get_clock().now().to_msg()
        link.transform.translation.x, link.transform.translation.y = 1.0, 2.0
        odometry.twist.twist.linear.x = SPEED
        if self.has_tf:
            self._tf.publish(TFMessage(transforms=[link]))
        self._odometry.publish(odometry)
        if any(drive.is_cancel_requested for drive in self.drives):
            self.end_drives()

    def _plan(self, goal, kind):
        targets = [goal.request.goal] if kind is ComputePathToPose else goal.request.goals
        self.plans.append(
            [(it.header.frame_id, it.pose.position.x, it.pose.position.y) for it in targets]
        )
        if self.planner_code:
            goal.abort()
            return kind.Result(error_code=self.planner_code)
        goal.succeed()
        return kind.Result(path=Path(header=pose(0, 0).header, poses=[pose(1, 2), *targets]))

    def _begin_drive(self, goal):
        # As in Nav2's controller, a new path aborts the old one.
        self.end_drives(None)
        self.drives.append(goal)

    def _count_cancel(self, _):
        self.cancels += 1
        return CancelResponse.ACCEPT

    def _end_drive(self, goal):
        code = self._codes.pop(id(goal))
        if goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.succeed() if code == 0 else goal.abort()
        return FollowPath.Result(error_code=code) if code else FollowPath.Result()

    def end_drives(self, code=0):
        while self.drives:
            goal = self.drives.pop()
            self._codes[id(goal)] = code
            goal.execute()

    def wait_for_drive(self):
        self.graph.wait_until(lambda: self.drives, "a goal at the controller")

    def wait_for_stop(self):
        self.graph.wait_until(lambda: self.cancels and not self.drives, "the controller to stop")

    def arrive(self, code=0):
        self.wait_for_drive()
        self.end_drives(code)


class Navigator(Manager):
    """Keywords are its parameters. Its time-outs suit a busy machine."""

    def __init__(self, graph, *, namespace="", to_pose=TO_POSE, **parameters):
        self.namespace = namespace
        self.tree_file = write_tree(graph, to_pose, "to_pose.xml")
        through = write_tree(graph, THROUGH_POSES, "through.xml")
        patience = ("default_server_timeout", "default_cancel_timeout", "wait_for_service_timeout")
        parameters = (
            dict.fromkeys(patience, 60000)
            | {"transform_tolerance": 60.0}
            | {"default_nav_to_pose_bt_xml": str(self.tree_file)}
            | {"default_nav_through_poses_bt_xml": str(through)}
            | parameters
        )
        section = {f"{namespace}/bt_navigator": {"ros__parameters": parameters}}
        file = graph.write("nav2_params.yaml", yaml.safe_dump(section))
        arguments = ["--ros-args", "--params-file", file, "-r", f"__ns:={namespace or '/'}"]
        self.process = graph.start(PROGRAMS / "tickwood_navigator", *arguments)
        super().__init__(graph, f"{namespace}/bt_navigator")

    def connect(self):
        self.to_pose = Caller(self.graph, NavigateToPose, f"{self.namespace}/navigate_to_pose")
        name = f"{self.namespace}/navigate_through_poses"
        self.through_poses = Caller(self.graph, NavigateThroughPoses, name)

    def start(self):
        assert self.ask("configure", "activate"), self.process.output
        self.connect()
        return self

    def go(self, x, y, frame="map", tree=""):
        return self.to_pose.send(pose=pose(x, y, frame), behavior_tree=str(tree))

    def go_through(self, *points):
        return self.through_poses.send(poses=[pose(*point) for point in points])

    def end(self, goal):
        """How the goal ended, and its code. The text is left in `reason`."""
        state, result = self.to_pose.end(goal)
        if not HAS_ERROR_CODES:
            return state, 0
        self.reason = result.error_msg
        return state, result.error_code
