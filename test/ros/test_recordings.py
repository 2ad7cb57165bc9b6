"""`record:=FILE` on the live node, and `tickwood replay` of what it wrote."""

import json
import random
import re
import resource
import shutil
import signal
from collections import Counter
from contextlib import suppress

from btcpp_ros2_interfaces.srv import GetTrees
from mcap.exceptions import EndOfFile
from mcap.records import Message
from mcap.stream_reader import StreamReader
from rosbags.highlevel import AnyReader
from std_msgs.msg import Int32, String
from std_srvs.srv import Trigger
from test_msgs.action import Fibonacci

from harness import FAST, LATCHED, PROGRAMS, ROOT, Robot, Tickwood
from harness.actions import FIBONACCI, Caller, Worker, work
from harness.navigation import HAS_ERROR_CODES
from harness.offline import recorded, succeeds, ticks, tickwood
from harness.trees import FOREVER, run_tree, write_tree

SAMPLES = ROOT / "test/offline/recordings"
PATIENT = 'server_timeout_ms="60000" cancel_timeout_ms="60000"'
INT32 = 'type="std_msgs/msg/Int32"'


def record_one_of_everything(ros):
    """Returns a recording with each kind of call in it. Each version's sample was made so."""
    for name in ("job.xml", "job.yaml"):
        ros.write(name, (SAMPLES / name).read_text())
    worker = Worker(ros)
    node = Tickwood(
        ros,
        "job.xml",
        config_file="job.yaml",
        record="run.mcap",
        tick_hz=2.0,
        blackboard={"allowed": True},
    )
    ros.node.create_publisher(Int32, "order", LATCHED).publish(Int32(data=3))
    assert "Double" in ros.call(GetTrees, "get_loaded_trees", repeatable=True).tree_ids
    assert node.order("start").success
    worker.wait_for_books(asked=1, active=1)
    assert node.order("pause").success
    assert node.order("resume").success
    worker.wait_for_books(asked=2, canceled=1, active=1)
    node.set("limits", [0.1, float("inf")])
    node.set("allowed", False)
    worker.wait_for_books(asked=3, canceled=2, active=1)
    worker.tell(ending="succeed")
    node.wait_for_status("SUCCESS")

    tree = (SAMPLES / "job.xml").read_text()
    ros.write("job.xml", "<root")
    assert not node.order("reload").success
    ros.write("job.xml", tree.replace("goal.order * 2", "goal.order * 20"))
    assert node.order("reload").success
    caller = Caller(ros, Fibonacci, "double")
    assert caller.end(caller.send(order=4)) == ("SUCCEEDED", Fibonacci.Result(sequence=[80]))
    waiting = caller.send(order=0)
    node.wait_for_node("wait", "RUNNING")
    caller.cancel(waiting)
    assert caller.end(waiting)[0] == "CANCELED"

    node.signal(signal.SIGINT)
    assert node.wait() == 0
    for name in ("job.xml", "job.yaml"):
        (ros.folder / name).unlink()
    return ros.folder / "run.mcap"


def shape(value, path=""):
    """Every path of keys in a piece of JSON, with the type of what it leads to."""
    if isinstance(value, dict) and not path.endswith(".definitions"):
        return {part for key, inner in value.items() for part in shape(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {part for inner in value for part in shape(inner, f"{path}[]")}
    return {f"{path}: {type(value).__name__}"}


def entries(path):
    return [json.loads(text.data) for text in recorded(path, "/tickwood/run")]


def test_a_run_replays_with_nothing_but_its_recording_which_other_libraries_read(ros):
    path = record_one_of_everything(ros)

    assert "every transition and command is as recorded" in succeeds("replay", path)

    statuses = ["IDLE", "RUNNING", "PAUSED", "RUNNING", "SUCCESS"]
    statuses += ["RUNNING", "SUCCESS", "RUNNING", "HALTED"]
    assert [text.data for text in recorded(path, "/tickwood/status")] == statuses
    assert 'name="first"' in recorded(path, "/tickwood/description")[0].data
    last_nodes = recorded(path, "/tickwood/nodes")[-1].status
    assert ("wait", "HALTED") in [(item.name, item.message) for item in last_nodes]
    changes = [item for tick in recorded(path, "/tickwood/transitions") for item in tick.status]
    assert [item.message for item in changes if item.name == "first"][:2] == ["RUNNING", "HALTED"]
    assert [goal.order for goal in recorded(path, "/tickwood/sent/work/goal")] == [3, 3, 5]

    with AnyReader([path]) as reader:
        offers = {one.topic: one.ext.offered_qos_profiles for one in reader.connections}
        assert offers["/tickwood/status"][0].durability.name == "TRANSIENT_LOCAL"
        by_topic = {connection.topic: [] for connection in reader.connections}
        for connection, _, cdr in reader.messages():
            type_name = connection.msgtype.replace("/srv/", "/srv/msg/")
            by_topic[connection.topic].append(reader.deserialize(cdr, type_name))
    assert [text.data for text in by_topic["/tickwood/status"]] == statuses
    assert [item.name for item in by_topic["/tickwood/nodes"][-1].status] == [
        item.name for item in last_nodes
    ]
    assert sum(len(tick.status) for tick in by_topic["/tickwood/transitions"]) == len(changes)
    assert list(by_topic["/tickwood/heard/work/result"][-1].sequence) == [5, 6]
    assert [order.data for order in by_topic["/order"]][:1] == [3]

    # What is written today has the form of the sample, which the Rust tests replay.
    assert shape(entries(path)[0]) == shape(entries(SAMPLES / "version_2.mcap")[0])


def test_the_example_of_the_docs_records_a_mission(ros):
    page = (ROOT / "docs/recordings.md").read_text()
    commands = re.search(r"```sh tested-in=\S+\n(.*?)```", page, re.S)[1]
    (ros.folder / "trees").symlink_to(ROOT / "trees")
    Robot(ros, speed=FAST)

    output = ros.run("bash", "-ec", commands.replace("ros2 run tickwood ", f"{PROGRAMS}/"))

    assert re.search(r"SUCCESS after .*: every transition and command is as recorded", output)


def test_nav2s_nodes_replay_with_their_recovery_and_their_log(ros):
    # The tree tries a recovery only for an error code.
    robot = Robot(ros, speed=FAST, stale_obstacles=int(HAS_ERROR_CODES))
    assert Tickwood.example(ros, "navigate", record="run.mcap").wait() == 0
    robot.close()
    path = ros.folder / "run.mcap"

    replay = succeeds("replay", path)
    assert ("call global_costmap/clear_entirely_global_costmap" in replay) == HAS_ERROR_CODES
    assert recorded(path, "/tickwood/sent/behavior_tree_log")
    succeeds("replay", path, "--tree", ROOT / "trees/navigate.xml")


def test_included_files_and_an_error_in_a_tick_replay_once_the_files_are_gone(ros):
    share = ros.folder / "prefix/share"
    index = share / "ament_index/resource_index/packages"
    for folder in (index, share / "parts/more"):
        folder.mkdir(parents=True)
    (index / "parts").touch()
    files = {
        "main.xml": ("Main", '<include path="more/leg.xml"/>', '<SubTree ID="Leg"/>'),
        "more/leg.xml": ("Leg", '<include ros_pkg="parts" path="toe.xml"/>', '<SubTree ID="Toe"/>'),
        "toe.xml": ("Toe", "", '<Delay delay_msec="30"><Script code="a := lost + 1"/></Delay>'),
    }
    for name, (tree, include, node) in files.items():
        body = f'{include}<BehaviorTree ID="{tree}">{node}</BehaviorTree>'
        (share / "parts" / name).write_text(f'<root BTCPP_format="4">{body}</root>')
    ros.env["AMENT_PREFIX_PATH"] += f":{share.parent}"
    node = Tickwood(ros, "package://parts/main.xml", main_tree="Main", record="run.mcap")
    assert node.wait() == 3, node.output
    shutil.rmtree(share)

    replay = tickwood("replay", ros.folder / "run.mcap")

    assert replay.returncode == 0, replay.stderr
    assert "ERROR after" in replay.stdout
    assert "`lost`" in replay.stderr


RESTLESS = f"""
<Repeat num_cycles="3"><Fallback>
  <Timeout msec="{{patience}}">
    <Sequence>
      <RosAction action="work" type="{FIBONACCI}" goal.order="{{order}}" {PATIENT}
                 feedback.sequence="{{heard}}" result.sequence="{{got}}" _while="allowed"/>
      <Script code="order += 1"/>
    </Sequence>
  </Timeout>
  <RosService service="/worker/books" type="std_srvs/srv/Trigger" timeout_ms="500"/>
  <AlwaysSuccess/>
</Fallback></Repeat>"""


def test_50_runs_with_random_delays_cancels_and_parameters_each_replay_exactly(ros):
    worker = Worker(ros, ending="succeed", jitter_ms=30)
    dice = random.Random(5)
    nodes_at_once = 5

    def start(number):
        return run_tree(
            ros,
            RESTLESS,
            *("-r", "work:=/work"),
            namespace=f"/run{number}",
            record=f"{number}.mcap",
            on_finish="repeat",
            blackboard={"order": number, "allowed": True, "patience": 60000},
        )

    def disturb(node):
        key, value = dice.choice(
            [("allowed", False), ("order", dice.randint(0, 99)), ("patience", dice.randint(5, 80))]
        )
        node.set(key, value)
        node.set("allowed", True)
        if dice.random() < 0.3:
            stop, go = dice.choice([("pause", "resume"), ("halt", "start")])
            ros.call(Trigger, f"{node.name}/{stop}", repeatable=True)
            ros.call(Trigger, f"{node.name}/{go}", repeatable=True)

    for first in range(0, 50, nodes_at_once):
        worker.tell(ending=dice.choice(["succeed", "succeed", "abort"]))
        nodes = [start(number) for number in range(first, first + nodes_at_once)]
        for node in nodes:
            ros.wait_until(lambda node=node: node.get("heard") is not None, "a first feedback")
            node.set("patience", dice.randint(5, 80))
        for node in nodes * 3:
            disturb(node)
        for node in nodes:
            node.signal(signal.SIGINT)
        assert [node.wait() for node in nodes] == [0] * nodes_at_once

    seen = Counter()
    for number in range(50):
        lines = ticks(succeeds("replay", ros.folder / f"{number}.mcap", "--format", "jsonl"))
        commands = {command["kind"] for line in lines for command in line.get("commands", [])}
        assert "goal" in commands
        seen.update(commands | {line["blackboard"]["allowed"] for line in lines})
    assert min(seen["cancel"], seen["call"], seen[False]) >= 10, seen
    assert {"canceled", "succeeded"} <= worker.books.keys()
    assert "active" not in worker.books


def test_ticks_that_repeat_the_last_are_stored_as_times_and_each_replays(ros):
    checks = "".join(f'<ScriptCondition name="check{i}" code="true"/>' for i in range(50))
    count = '<Script code="count += 1"/><ScriptCondition name="goes_on" code="count != 200"/>'
    tree = f"<ReactiveSequence>{count}{checks}{FOREVER}</ReactiveSequence>"
    node = run_tree(ros, tree, record="run.mcap", on_finish="exit", blackboard={"count": 0})
    assert node.wait() == 1
    path = ros.folder / "run.mcap"

    assert json.dumps(entries(path)).count('"path": "check7"') == 2
    assert sum(len(entry.get("again", [])) // 2 for entry in entries(path)) > 100
    assert len(recorded(path, "/tickwood/transitions")) == 2
    replayed = ticks(succeeds("replay", path, "--format", "jsonl"))
    assert [tick["blackboard"]["count"] for tick in replayed] == list(range(1, 201))

    changed = node.tree_file.read_text().replace("!= 200", "!= 123")
    replay = tickwood("replay", path, "--tree", ros.write("changed.xml", changed))
    assert (replay.returncode, "in tick 123" in replay.stderr) == (1, True), replay.stderr


def test_what_the_tree_reads_or_writes_as_latched_is_marked_so_for_players(ros):
    for topic in ("order", "/tickwood/order", "news"):
        ros.node.create_publisher(Int32, topic, LATCHED).publish(Int32(data=3))
    tree = f"""
        <Sequence>
          <RosSubscribe topic="order" {INT32} qos="latched" wait="true"/>
          <RosSubscribe topic="~/order" {INT32} qos="latched" wait="true"/>
          <RosSubscribe topic="news" {INT32} wait="true"/>
          <RosPublish topic="news" {INT32} qos="latched"/>
          <RosPublish topic="order" {INT32}/>
        </Sequence>"""
    assert run_tree(ros, tree, record="run.mcap", on_finish="exit").wait() == 0

    with AnyReader([ros.folder / "run.mcap"]) as reader:
        offers = {
            one.topic: [profile.durability.name for profile in one.ext.offered_qos_profiles]
            for one in reader.connections
            if one.msgtype == "std_msgs/msg/Int32"
        }
    assert offers == {
        "/order": ["TRANSIENT_LOCAL"],
        "/tickwood/heard/tickwood/order": ["TRANSIENT_LOCAL"],
        "/news": [],
        "/tickwood/sent/news": ["TRANSIENT_LOCAL"],
        "/tickwood/sent/order": [],
    }


def test_a_topic_whose_type_a_reload_changes_goes_on_under_another_name(ros):
    def echo(type_name):
        return f"""
            <Sequence>
              <RosSubscribe topic="order" type="{type_name}" qos="latched" wait="true"/>
              <RosPublish topic="say" type="{type_name}"/>
            </Sequence>"""

    node = run_tree(ros, echo("std_msgs/msg/Int32"), record="run.mcap")
    numbers = ros.node.create_publisher(Int32, "order", LATCHED)
    numbers.publish(Int32(data=3))
    node.wait_for_status("SUCCESS")
    ros.node.destroy_publisher(numbers)
    write_tree(ros, echo("std_msgs/msg/String"), node.tree_file.name)
    assert node.order("reload").success
    assert node.order("start").success
    node.wait_for_status("RUNNING")
    ros.node.create_publisher(String, "order", LATCHED).publish(String(data="three"))
    node.wait_for_status("SUCCESS")
    node.close()
    path = ros.folder / "run.mcap"

    with AnyReader([path]) as reader:
        topics = sorted(
            (one.topic, one.msgtype, bool(one.ext.offered_qos_profiles))
            for one in reader.connections
            if re.search("/order|/say", one.topic)
        )
    assert topics == [
        ("/order", "std_msgs/msg/Int32", True),
        ("/tickwood/heard/order/std_msgs/msg/String", "std_msgs/msg/String", True),
        ("/tickwood/sent/say", "std_msgs/msg/Int32", False),
        ("/tickwood/sent/say/std_msgs/msg/String", "std_msgs/msg/String", False),
    ]
    assert "every transition and command is as recorded" in succeeds("replay", path)


def test_an_existing_file_is_not_overwritten(ros):
    path = ros.write("run.mcap", "last week's run")
    node = run_tree(ros, FOREVER, record=path)
    assert node.wait() == 2
    node.wait_for_output("run.mcap")
    assert path.read_text() == "last week's run"


def test_a_full_disk_is_an_error_in_the_log_and_the_mission_goes_on(ros):
    worker = Worker(ros)
    # A limit on the size of files fails a write as a full disk does, if its signal is ignored.
    program = ("bash", "-c", 'trap "" XFSZ; exec "$@"', "-", PROGRAMS / "tickwood_node")
    node = run_tree(ros, work(PATIENT), record="run.mcap", on_finish="exit", program=program)
    worker.wait_for_books(asked=1, active=1)
    room = 100_000
    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (room, room))

    node.set("ballast", random.Random(1).randbytes(2 * room).hex())
    node.wait_for_output(
        "the recording `run.mcap` ends here, and the mission goes on: File too large"
    )
    worker.tell(ending="succeed")

    assert node.wait() == 0
    assert node.output.count("ends here") == 1
    replay = tickwood("replay", ros.folder / "run.mcap")
    assert (replay.returncode, "cut off" in replay.stderr) == (0, True), replay.stderr


def is_on_disk(path, text):
    """Whether a whole chunk of a file that is still being written has this text."""
    with path.open("rb") as file, suppress(EndOfFile):
        records = StreamReader(file).records
        return any(isinstance(record, Message) and text in record.data for record in records)
    return False


def test_a_recording_that_sigkill_cuts_off_replays_all_but_its_end(ros):
    count = '<KeepRunningUntilFailure><Script code="count += 1"/></KeepRunningUntilFailure>'
    node = run_tree(ros, count, record="run.mcap", tick_hz=20.0, blackboard={"count": 0})
    path = ros.folder / "run.mcap"
    ros.wait_until(lambda: node.get("count") >= 30, "30 ticks")
    node.set("mark", "the last word")
    ros.wait_until(lambda: is_on_disk(path, b"the last word"), "the running node to write")

    node.signal(signal.SIGKILL)
    assert node.wait() == -signal.SIGKILL

    replay = tickwood("replay", path, "--format", "jsonl")
    assert (replay.returncode, "cut off" in replay.stderr) == (0, True), replay.stderr
    assert ticks(replay.stdout)[-1]["blackboard"]["count"] >= 30
