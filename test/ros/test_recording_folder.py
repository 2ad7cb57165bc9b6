"""`record:=FOLDER` and `record_max_mb`."""

import json
import random
import signal
import socket
from collections import Counter

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Int32, String
from test_msgs.action import Fibonacci
from tf2_msgs.msg import TFMessage

from harness import LATCHED, RELIABLE
from harness.actions import FIBONACCI, PATIENT, Caller, Worker, work
from harness.offline import recorded, succeeds, tickwood
from harness.trees import FOREVER, run_tree

LIMIT = 1_000_000
LISTEN = '<RosSubscribe topic="noise" type="std_msgs/msg/String" fresh="true"/>'


class Runs:
    """A folder of recordings, and messages that fill it."""

    def __init__(self, ros):
        self.ros = ros
        self.folder = ros.folder / "runs"
        self.folder.mkdir()
        self._noise = ros.node.create_publisher(String, "noise", RELIABLE)
        self._dice = random.Random(1)

    @property
    def files(self):
        return sorted(self.folder.glob("run_*.mcap"))

    @property
    def count(self):
        """How many files there have been."""
        return max((int(file.name.split("_")[1]) for file in self.files), default=0)

    def ballast(self):
        """Text that compresses to 30 kB."""
        return self._dice.randbytes(30_000).hex()

    def fill(self):
        self.ros.wait_until(self._noise.get_subscription_count, "a subscription")
        self._noise.publish(String(data=self.ballast()))

    def close(self, node):
        node.signal(signal.SIGINT)
        assert node.wait() == 0
        assert sum(file.stat().st_size for file in self.files) <= LIMIT


def test_each_start_writes_a_new_file_and_one_that_fails_writes_none(ros):
    runs = Runs(ros)
    for _ in range(2):
        assert run_tree(ros, "<AlwaysSuccess/>", record="runs", on_finish="exit").wait() == 0
    unopenable = f'<RosPublish topic="{"long" * 70}" type="std_msgs/msg/String"/>'
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for record in ("runs", "run.mcap"):
            assert run_tree(ros, unopenable, record=record).wait() == 2
            assert (
                run_tree(ros, FOREVER, record=record, web_port=taken.getsockname()[1]).wait() == 2
            )

    assert not (ros.folder / "run.mcap").exists()
    assert len(runs.files) == 2
    for file in runs.files:
        assert "SUCCESS" in succeeds("replay", file)


REMEMBERS = f"""
<Sequence>
  <RunOnce><RosSubscribe topic="order" type="std_msgs/msg/Int32" wait="true"/></RunOnce>
  <RunOnce><Sequence><Script code="count := 0"/><UnsetBlackboard key="first"/></Sequence></RunOnce>
  <RosSubscribe topic="order" type="std_msgs/msg/Int32" message="{{order}}"/>
  <RosTransform frame="dock" reference="map" pose="{{dock}}"/>
  <SkipUnlessUpdated entry="order"><Script code="count += order.data"/></SkipUnlessUpdated>
  <SkipUnlessUpdated entry="fixed"><Script code="count += 100"/></SkipUnlessUpdated>
  <ScriptCondition code="!has(first)"/>
  <SubTree ID="Counter"/>
  <RosPublish topic="count" type="std_msgs/msg/Int32" message.data="{{count}}"/>
  <SequenceWithMemory>
    {work(PATIENT, "once")}
    <Sequence>
      <Precondition if="allowed > done" else="RUNNING">{work(PATIENT)}</Precondition>
      <Script code="done += 1"/>
      <AlwaysFailure/>
    </Sequence>
  </SequenceWithMemory>
</Sequence>"""
COUNTER = """
<Sequence>
  <Script code="own := has(own) ? own + 1 : 0"/>
  <RosPublish topic="own" type="std_msgs/msg/Int32" message.data="{own}"/>
</Sequence>"""


def record_a_tree_that_repeats(ros):
    """One of its files is the sample `version_2_later_file.mcap`."""
    runs = Runs(ros)
    Worker(ros, ending="succeed")
    ros.node.create_publisher(Int32, "order", LATCHED).publish(Int32(data=3))
    dock = TransformStamped(child_frame_id="dock")
    dock.header.frame_id = "map"
    ros.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[dock])
    )
    node = run_tree(
        ros,
        REMEMBERS,
        trees={"Counter": COUNTER},
        on_finish="repeat",
        record="runs",
        record_max_mb=1,
        blackboard={"first": True, "fixed": 1, "allowed": 0, "done": 0},
    )
    return runs, node


def one_round(runs, node):
    node.set("ballast", runs.ballast())
    node.set("ballast", "")
    node.set("allowed", node.get("done") + 1)
    runs.ros.wait_until(lambda: node.get("done") == node.get("allowed"), "the round to end")


def test_the_files_of_a_tree_that_repeats_stay_below_the_limit_and_each_replays_alone(ros):
    runs, node = record_a_tree_that_repeats(ros)
    (runs.folder / "notes.mcap").write_text("not ours")
    while runs.count < 14:
        one_round(runs, node)
    runs.close(node)

    assert 1 < len(runs.files) < runs.count
    assert (runs.folder / "notes.mcap").read_text() == "not ours"
    assert "ends here" not in node.output
    for file in runs.files:
        assert "checkpoint" in json.loads(recorded(file, "/tickwood/run")[1].data)["input"]
        assert "every transition and command is as recorded" in succeeds("replay", file)


def test_a_new_file_begins_between_served_goals_and_after_a_reload(ros):
    runs = Runs(ros)
    Worker(ros, ending="succeed")
    config = f"""
serve: {{job: {{type: {FIBONACCI}, tree: Main}}}}
topics: {{noise: {{topic: noise, type: std_msgs/msg/String, wait_ms: 0}}}}
blackboard: {{total: 0}}"""
    tree = f'<Sequence>{work(PATIENT)}<Script code="total += goal.order"/>'
    tree += (
        '<RosPublish topic="total" type="std_msgs/msg/Int32" message.data="{total}"/></Sequence>'
    )
    node = run_tree(ros, tree, config=config, record="runs", record_max_mb=1)
    caller = Caller(ros, Fibonacci, "job")
    assert node.order("reload").success
    goals = Counter()
    while (file := runs.count) < 4:
        goals[file] += 1
        # The node learns a file's size late, and more could fill the whole folder by then.
        if goals[file] <= 5:
            runs.fill()
        assert caller.end(caller.send(order=1))[0] == "SUCCEEDED"
    runs.close(node)

    totals = [one.data for file in runs.files for one in recorded(file, "/tickwood/sent/total")]
    assert totals == list(range(1, goals.total() + 1))
    for file in runs.files:
        succeeds("replay", file)


def test_a_run_that_fills_the_folder_stops_being_recorded_and_the_next_is_recorded_again(ros):
    runs = Runs(ros)
    tree = f'<Repeat num_cycles="-1">{LISTEN}</Repeat>'
    node = run_tree(ros, tree, record="runs", record_max_mb=1)
    ros.wait_until(lambda: "has filled `record_max_mb`" in node.output or runs.fill(), "the error")
    (full,) = runs.files
    assert LIMIT / 2 < full.stat().st_size <= LIMIT
    assert tickwood("replay", full).returncode == 0

    assert node.order("halt").success
    node.wait_for_node("Repeat", "HALTED")
    assert node.order("start").success
    # The new file is there before the first tick.
    node.wait_for_node("Repeat", "RUNNING")
    ros.wait_until(lambda: runs.count == 2, "a new file")
    runs.close(node)
    assert "RUNNING" in succeeds("replay", runs.files[-1])
    assert node.output.count("ends here") == 1
