"""A bag against the live node, and the command line on a terminal and under colcon."""

import os
import pty
import re
import select
import shutil
import subprocess
import termios

import pytest
from geometry_msgs.msg import TransformStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.task import Future
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from harness import RELIABLE, ROOT, TREES, Tickwood
from harness.graph import DEADLINE_SECONDS
from harness.offline import TICKWOOD, succeeds, ticks
from harness.pages import Page
from harness.trees import write_tree

BAG = TREES / "tests/patrol_bag"

# What `Navigator` does, for the offline run.
SCENARIO = f"""
config: {TREES}/patrol.yaml
params: {TREES}/patrol.params.yaml
interfaces: {TREES}/tests/types
servers:
  navigate_to_pose: [{{}}, {{run_ms: 1000000}}, {{}}]
  dock: [{{response: {{success: true}}}}]
"""


class Navigator:
    """Serves the patrol at once, but for the second drive, which lasts until it is cancelled."""

    def __init__(self, ros):
        self.heard = []
        self._cancelled = Future()
        self._server = ActionServer(
            ros.node,
            NavigateToPose,
            "navigate_to_pose",
            self._drive,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
        )
        ros.node.create_service(Trigger, "dock", self._dock)

    async def _drive(self, goal):
        position = goal.request.pose.pose.position
        self.heard.append(("goal", position.x, position.y))
        if len(self.heard) == 2:
            await self._cancelled
            self.heard.append(("cancel",))
            goal.canceled()
        else:
            goal.succeed()
        return NavigateToPose.Result()

    def _cancel(self, _goal):
        self._cancelled.set_result(None)
        return CancelResponse.ACCEPT

    def _dock(self, _request, _response):
        self.heard.append(("call",))
        return Trigger.Response(success=True)


def traffic(lines):
    """Each command in the words of `Navigator`, after the stamp of the battery at the time."""
    for line in lines:
        for command in line.get("commands", []):
            words = (command["kind"],)
            if command["kind"] == "goal":
                position = command["message"]["pose"]["pose"]["position"]
                words += (position["x"], position["y"])
            stamp = line["blackboard"]["battery"]["header"]["stamp"]
            yield (stamp["sec"], stamp["nanosec"]), words


def patrol_offline(ros):
    files = ["--scenario", ros.write("scenario.yaml", SCENARIO), "--bag", BAG]
    lines = ticks(succeeds("simulate", TREES / "patrol.xml", *files, "--format", "jsonl"))
    assert lines[-1]["status"] == "SUCCESS"
    return list(traffic(lines))


def play_with_rosbag2(ros, *_):
    ros.run("ros2", "bag", "play", BAG, "--clock", "--delay", "2", "--disable-keyboard-controls")


def play_with_rclpy(ros, node, navigator, offline):
    """Plays the battery and /clock in step with the node, so that the machine's pace is no part."""
    clock = ros.node.create_publisher(Clock, "/clock", RELIABLE)
    battery = ros.node.create_publisher(BatteryState, "/battery_state", RELIABLE)
    for publisher in (clock, battery):
        ros.wait_until(publisher.get_subscription_count, f"a reader of {publisher.topic_name}")
    with Reader(BAG) as bag:
        wanted = [one for one in bag.connections if one.topic == "/battery_state"]
        for _, time, cdr in bag.messages(wanted):
            now, stamp = Clock(), deserialize_message(cdr, BatteryState).header.stamp
            now.clock.sec, now.clock.nanosec = divmod(time, 10**9)

            def is_heard(now=now, cdr=cdr, stamp=stamp):
                # The node may not have found these publishers yet, so this is said until it has.
                clock.publish(now)
                battery.publish(cdr)
                return node.get("battery.header.stamp.nanosec") == stamp.nanosec

            ros.wait_until(is_heard, "the node to have the message")
            due = sum(then <= (stamp.sec, stamp.nanosec) for then, _ in offline)
            ros.wait_until(lambda due=due: len(navigator.heard) >= due, f"{due} commands")
            if due == len(offline):
                return


PLAYERS = [play_with_rclpy]
if subprocess.getstatusoutput("ros2 bag play --help")[0] == 0:
    PLAYERS.append(play_with_rosbag2)


@pytest.mark.parametrize("play", PLAYERS)
def test_a_bag_gives_the_same_goals_cancels_and_result_live_and_offline(ros, play):
    offline = patrol_offline(ros)
    kinds = ["goal", "goal", "cancel", "goal", "call", "goal", "goal"]
    assert [words[0] for _, words in offline] == kinds
    navigator = Navigator(ros)
    node = Tickwood.example(ros, "patrol", use_sim_time=True, on_finish="idle", record="live.mcap")

    play(ros, node, navigator, offline)

    node.wait_for_status("SUCCESS")
    node.close()
    assert navigator.heard == [words for _, words in offline]
    replayed = ticks(succeeds("replay", ros.folder / "live.mcap", "--format", "jsonl"))
    if play is play_with_rclpy:
        assert list(traffic(replayed)) == offline, "each command follows the same message"


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("packing", ["NONE", "FILE", "MESSAGE"])
def test_the_run_is_the_same_however_the_bag_is_stored(tmp_path, storage, packing):
    store, copy = get_typestore(Stores.ROS2_JAZZY), tmp_path / "copy"
    writer = Writer(copy, version=9, storage_plugin=storage)
    writer.set_compression(CompressionMode[packing], CompressionFormat.ZSTD)
    with Reader(BAG) as bag, writer:
        topics = {
            one.topic: writer.add_connection(one.topic, one.msgtype, typestore=store)
            for one in bag.connections
        }
        for connection, time, cdr in bag.messages():
            writer.write(topics[connection.topic], time, cdr)
    before = {file: file.read_bytes() for file in copy.iterdir()}
    scenario = TREES / "tests/patrol_recharges.test.yaml"
    command = ["simulate", TREES / "patrol.xml", "--scenario", scenario, "--format", "jsonl"]

    assert succeeds(*command, "--bag", copy) == succeeds(*command)
    assert {file: file.read_bytes() for file in copy.iterdir()} == before


def test_a_late_window_has_the_static_transforms_of_every_publisher(ros):
    store = get_typestore(Stores.ROS2_JAZZY)
    with Writer(ros.folder / "run", version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        static, moving = (
            bag.add_connection(topic, "tf2_msgs/msg/TFMessage", typestore=store)
            for topic in ("/tf_static", "/tf")
        )
        links = [(static, 1, "map", "odom", 100.0), (static, 2, "foot", "base_link", 10.0)]
        links += [(moving, second, "odom", "foot", float(second)) for second in range(3, 9)]
        for topic, second, parent, child, x in links:
            link = TransformStamped(child_frame_id=child)
            link.header.frame_id, link.header.stamp.sec = parent, second
            link.transform.translation.x = x
            bag.write(topic, second * 10**9, serialize_message(TFMessage(transforms=[link])))
    write_tree(ros, '<RosTransform pose="{pose}" wait="true"/>')
    test = f"""
        tree: tree.xml
        interfaces: {TREES}/tests/types
        bag: {{path: run, start_ms: 5000}}
        expect: {{blackboard: {{pose.pose.position.x: 116}}}}"""

    assert "1 passed" in succeeds("test", ros.write("late.test.yaml", test))


def test_a_long_run_shows_a_progress_bar_on_a_terminal(ros):
    store, month = get_typestore(Stores.ROS2_JAZZY), 28 * 24 * 3600
    with Writer(ros.folder / "month", version=9, storage_plugin=StoragePlugin.SQLITE3) as bag:
        topic = bag.add_connection("/beat", "std_msgs/msg/Bool", typestore=store)
        for time in (0, month * 10**9):
            bag.write(topic, time, b"\0\1\0\0\1")
    tree = write_tree(ros, "<KeepRunningUntilFailure><AlwaysSuccess/></KeepRunningUntilFailure>")
    command = [TICKWOOD, "simulate", tree, "--bag", ros.folder / "month", "--format", "quiet"]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = b""

    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as piped,
        subprocess.Popen(command, stderr=terminal, env={"TERM": "xterm"}) as on_terminal,
    ):
        try:
            while len(set(re.findall(rb"(\d+) of %d s, \w+ left" % month, shown))) < 3:
                assert select.select([screen], [], [], DEADLINE_SECONDS)[0], shown
                shown += os.read(screen, 4096)
        finally:
            piped.kill()
            on_terminal.kill()
            os.close(screen)
            os.close(terminal)
        assert piped.stderr.read() == b""


def add_built_tickwood(package):
    """The package without its minutes of building. test_package.py checks that it installs so."""
    package.mkdir()
    manifest = (ROOT / "package.xml").read_text()
    (package / "package.xml").write_text(manifest.replace(">ament_cargo<", ">ament_cmake<"))
    (package / "tickwood").symlink_to(TICKWOOD)
    (package / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.18)
        project(tickwood NONE)
        find_package(ament_cmake REQUIRED)
        install(PROGRAMS tickwood DESTINATION lib/tickwood)
        ament_package()"""
    )


def test_a_package_runs_its_tests_under_colcon_as_the_docs_say(ros):
    page = Page("testing.md")
    page.open_in(ros)
    package = ros.folder / "src/my_robot"
    shutil.copytree(TREES, package / "trees")
    add_built_tickwood(ros.folder / "src/tickwood")
    count = len(list(TREES.rglob("*.test.yaml")))

    def run():
        process = ros.start("bash", "-ec", page.script("colcon test"))
        return process.wait(seconds=5 * DEADLINE_SECONDS), process.output

    code, output = run()
    assert code == 0, output
    # CTest's own result counts as one more.
    assert f"Summary: {count + 1} tests, 0 errors, 0 failures" in output

    wrong = "{tree: one.xml, expect: {status: FAILURE}}"
    shutil.copy(write_tree(ros, "<AlwaysSuccess/>"), package / "trees/one.xml")
    (package / "trees/wrong.test.yaml").write_text(wrong)
    code, output = run()
    assert code == 1, output
    assert "wrong.test.yaml" in output
    assert "expected status FAILURE" in output
