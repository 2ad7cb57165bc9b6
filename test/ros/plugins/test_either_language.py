"""What holds for a plugin in Python and for one in C++."""

import array
import os
import re
import signal
from pathlib import Path

import pytest
from nav_msgs.msg import OccupancyGrid
from test_msgs.action import Fibonacci

from harness import LATCHED
from harness.actions import FIBONACCI, PATIENT, Caller, Worker, work
from harness.offline import succeeds, tickwood
from harness.plugins import Finished, Plugin, is_gone
from harness.trees import FOREVER, write_tree

LONG_WORK = '<Work msec="1000000"/>'
AS_RECORDED = "every transition and command is as recorded"


@pytest.fixture(params=["python", "cpp"])
def plugin(request, ros):
    return Plugin(ros, request.param)


def beside_a_goal(*nodes):
    """Runs the last node once `go` is set, while a goal and the others are under way."""
    gate = '<Precondition if="go" else="RUNNING">'
    return (
        "<Parallel "
        f'failure_count="1">{work(PATIENT)}{"".join(nodes[:-1])}{gate}{nodes[-1]}</Precondition>'
        "</Parallel>"
    )


def let_it_go(node, server):
    server.wait_for_books(asked=1, active=1)
    node.set("go", True)


def hanging_pid(node):
    node.wait_for_output("hanging in ")
    return int(re.search(r"hanging in (\d+)", node.output)[1])


def test_each_kind_of_node_reads_and_writes_its_ports(plugin):
    run = plugin.simulate(
        """<Sequence><Double n="{n}" twice="{a}"/><Double n="5" by="3" twice="{b}"/>
           <Even n="{a}"/><Inverter><Even n="{b}"/></Inverter>
           <Append items="{items}" item="2.5"/><Work msec="1" done="{done}"/></Sequence>""",
        "blackboard: {n: 21, items: [1]}",
    )
    assert run.gives(0).entries == {"n": 21, "a": 42, "b": 15, "items": [1, 2.5], "done": True}
    assert run.ticks[0]["status"] == "RUNNING"


def test_a_node_sees_each_new_value_and_keeps_its_own_state(plugin):
    run = plugin.simulate(
        """<Repeat num_cycles="3"><Sequence>
           <Count calls="{a}"/><Script code="b := a + 10"/>
           <Double n="{b}" twice="{c}"/><Count calls="{d}"/>
           </Sequence></Repeat>"""
    )
    assert run.gives(0).entries == {"a": 3, "b": 13, "c": 26, "d": 3}


def test_ports_follow_remaps_fields_and_the_root(plugin):
    root = "{@n}" if plugin.version != 3 else "3"
    inner = f'<Double n="{{given.count}}" by="{root}" twice="{{result}}"/>'
    run = plugin.simulate(
        '<SubTree ID="Inner" given="{box}" result="{out}"/>',
        "blackboard: {n: 3, box: {count: 4}}",
        trees={"Inner": inner},
    )
    assert run.gives(0).entries["out"] == 12


def test_a_message_crosses_both_ways_and_a_struct_becomes_one(plugin):
    run = plugin.simulate(
        '<Sequence><Shift pose="{start}" shifted="{a}"/>'
        '<Script code="a.pose.position.y = 7"/><Shift pose="{a}" shifted="{b}"/></Sequence>',
        "blackboard: {start: {header: {frame_id: karte}, pose: {position: {x: 1.5}}}}",
    )
    shifted = run.gives(0).entries["b"]
    assert shifted["header"]["frame_id"] == "karte"
    assert shifted["pose"]["position"] == {"x": 3.5, "y": 7, "z": 0}


def test_its_enums_reach_scripts(plugin):
    if plugin.version == 3:
        pytest.skip("needs BehaviorTree.CPP 4, which the set-up cannot install")
    main = (
        '<Sequence><Script code="c := RED + 1"/><IsGreen colour="{c}"/><IsGreen colour="GREEN"/>'
        "</Sequence>"
    )
    assert plugin.simulate(main).gives(0).entries == {"c": 2}


def test_its_output_goes_to_the_log_and_harms_nothing(plugin):
    label = {"python": "Python", "cpp": "C++"}[plugin.language]
    run = plugin.simulate(
        '<Sequence><Say text="grüß 日本"/><Say text="[WARN] careful"/></Sequence>'
    )
    assert run.gives(0).log.splitlines() == [
        f"log: {label}: grüß 日本",
        f"warning: {label}: careful",
    ]
    assert run.ticks[-1]["status"] == "SUCCESS"


def test_check_and_model_know_its_ports(plugin, ros):
    write_tree(ros, '<Sequence><Double n="many" twice="{a}"/><Even n="1" m="2"/></Sequence>')
    ros.write("config.yaml", plugin.config())
    Finished(ros, "check", "tree.xml", "--config", "config.yaml").gives(
        2, "port `n` takes int", "`Even` has no port `m`"
    )
    Finished(ros, "model", "--config", "config.yaml").gives(
        0,
        '<Condition ID="Even"',
        '<input_port name="by" type="int" default="2"',
        '<output_port name="twice"',
    )


def test_a_mock_or_a_declaration_takes_a_nodes_place(plugin):
    run = plugin.simulate(
        '<Sequence><Crash/><Double n="1" twice="{a}"/><Throw/></Sequence>',
        "nodes: {Throw: {script: 'true'}}",
        "mocks: {Crash: {}, Double: {ports: {twice: {writes: 9}}}}",
    )
    assert run.gives(0).entries == {"a": 9}


def test_a_timeout_halts_its_action_offline(plugin):
    run = plugin.simulate(f'<Timeout msec="200">{LONG_WORK}</Timeout>', timeout_ms=2000)
    run.gives(1, "work was halted")


def test_an_exception_is_an_error_that_names_the_node(plugin):
    plugin.simulate('<Throw name="grip"/>').gives(
        3, "tree.xml:1: in `grip`", "the gripper is on fire"
    )


def test_a_hang_ends_at_timeout_ms(plugin):
    run = plugin.simulate("<Hang/>", timeout_ms=2000).gives(3, "did not answer within 2000 ms")
    assert is_gone(int(re.search(r"hanging in (\d+)", run.log)[1]))


def test_an_action_wakes_the_tree_when_it_ends(plugin):
    assert plugin.run('<Work msec="50"/>', tick_hz=0.001, on_finish="exit").wait() == 0


def test_a_halt_reaches_its_action_and_the_process_stays(plugin):
    node = plugin.run(f'<Sequence><Count calls="{{calls}}"/>{LONG_WORK}</Sequence>')
    node.wait_for_output("work began")
    assert node.order("halt").success
    node.wait_for_output("work was halted")
    assert node.order("start").success
    node.graph.wait_until(lambda: node.output.count("work began") == 2, "the second run")
    assert node.get("calls") == 2


def test_a_pause_halts_its_action_and_a_resume_starts_it_again(plugin):
    node = plugin.run(LONG_WORK)
    node.wait_for_output("work began")
    assert node.order("pause").success
    node.wait_for_output("work was halted")
    assert node.order("resume").success
    node.graph.wait_until(lambda: node.output.count("work began") == 2, "the second run")
    assert node.statuses[-1] != "ERROR"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_its_nodes_are_halted_on_every_exit(plugin, ros, number):
    node = plugin.run(f'<Sequence><Say text="hello" pid="{{pid}}"/>{LONG_WORK}</Sequence>')
    node.wait_for_output("work began")
    pid = node.get("pid")
    # After a SIGKILL nothing reads its output, so the test does.
    with Path(f"/proc/{pid}/fd/2").open("rb") as output:
        node.signal(number)
        assert node.wait() == (0 if number == signal.SIGINT else -number)
        assert "work was halted" in node.output + output.read().decode()
    ros.wait_until(lambda: is_gone(pid), "the plugin's process to end")


@pytest.mark.parametrize(
    ("culprit", "cause"),
    [
        ("<Throw/>", "the gripper is on fire"),
        ("<Crash/>", "SIGSEGV"),
        ("<Hang/>", "did not answer within 2000 ms"),
    ],
    ids=["exception", "crash", "hang"],
)
def test_a_fault_cancels_the_goals_and_the_next_start_works(plugin, ros, culprit, cause):
    server = Worker(ros)
    main = f'<Sequence><Say text="hello" pid="{{pid}}"/>{beside_a_goal(culprit)}</Sequence>'
    node = plugin.run(main, timeout_ms=2000, blackboard={"go": False}, record="run.mcap")
    let_it_go(node, server)
    node.wait_for_status("ERROR")
    node.wait_for_output(cause)
    ros.wait_until(lambda: server.books.get("canceled") == 1, "the goal to be cancelled")
    first = node.get("pid")
    node.set("go", False)
    assert node.order("start").success
    ros.wait_until(lambda: server.books.get("asked") == 2, "a new goal")
    assert (node.get("pid") == first) == (culprit == "<Throw/>")
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    assert AS_RECORDED in succeeds("replay", ros.folder / "run.mcap")


@pytest.mark.parametrize("freeze", ["false", "true"], ids=["hung", "frozen"])
def test_sigint_does_not_wait_for_a_hang(plugin, ros, freeze):
    server = Worker(ros)
    main = beside_a_goal(LONG_WORK, f'<Hang freeze="{freeze}"/>')
    node = plugin.run(main, blackboard={"go": False}, record="run.mcap")
    node.wait_for_output("work began")
    let_it_go(node, server)
    pid = hanging_pid(node)
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    assert server.books["canceled"] == 1
    assert is_gone(pid)
    assert ("work was halted" in node.output) == (freeze == "false")
    assert AS_RECORDED in succeeds("replay", ros.folder / "run.mcap")


def test_a_frozen_process_does_not_outlive_a_sigkill(plugin, ros):
    node = plugin.run('<Hang freeze="true"/>')
    pid = hanging_pid(node)
    node.signal(signal.SIGKILL)
    ros.wait_until(lambda: is_gone(pid), "the plugin's process to end")


def test_a_halt_does_not_wait_for_a_hang(plugin, ros):
    server = Worker(ros)
    node = plugin.run(beside_a_goal("<Hang/>"), blackboard={"go": False})
    let_it_go(node, server)
    pid = hanging_pid(node)
    assert node.order("halt").success
    node.wait_for_status("HALTED")
    ros.wait_until(lambda: server.books.get("canceled") == 1, "the goal to be cancelled")
    ros.wait_until(lambda: is_gone(pid), "the plugin's process to end")


def test_a_cancel_of_the_same_tick_goes_out_during_a_hang(plugin, ros):
    server = Worker(ros)
    guarded = f'<ReactiveSequence><ScriptCondition code="!go"/>{work(PATIENT)}</ReactiveSequence>'
    node = plugin.run(f"<Fallback>{guarded}<Hang/></Fallback>", blackboard={"go": False})
    let_it_go(node, server)
    pid = hanging_pid(node)
    ros.wait_until(lambda: server.books.get("canceled") == 1, "the goal to be cancelled")
    assert not is_gone(pid)


def test_a_served_goal_is_cancelled_or_preempted_during_a_hang(plugin, ros):
    serve = f"serve: {{serve: {{type: {FIBONACCI}, tree: Main, on_busy: preempt}}}}"
    node = plugin.run("<Hang/>", more=serve)
    caller = Caller(ros, Fibonacci, "serve")
    first = caller.send()
    hanging_pid(node)
    second = caller.send()
    assert caller.end(first)[0] == "ABORTED"
    ros.wait_until(lambda: node.output.count("hanging in") == 2, "the second hang")
    caller.cancel(second)
    assert caller.end(second)[0] == "CANCELED"


def test_a_run_with_a_5_mb_message_replays_with_the_plugin_deleted(plugin, ros):
    cells = array.array("b", os.urandom(5_000_000))
    ros.node.create_publisher(OccupancyGrid, "map", LATCHED).publish(OccupancyGrid(data=cells))
    heard = ros.listen(OccupancyGrid, "marked", LATCHED)
    kind = 'type="nav_msgs/msg/OccupancyGrid" qos="latched"'
    node = plugin.run(
        f"""<Sequence><RosSubscribe topic="map" {kind} message="{{map}}" wait="true"/>
            <MarkLastCell map="{{map}}" marked="{{marked}}"/><Work msec="30" done="{{done}}"/>
            <RosPublish topic="marked" {kind} message="{{marked}}"/>
            <ReactiveSequence><Even n="2"/>{FOREVER}</ReactiveSequence></Sequence>""",
        record="run.mcap",
    )
    ros.wait_until(lambda: heard, "the marked map")
    assert heard[0].data == cells[:-1] + array.array("b", [100])
    # An exit waits only briefly for the recorder, which is slow in a debug build.
    ros.wait_until(
        lambda: "RUNNING forever" in tickwood("replay", ros.folder / "run.mcap").stdout,
        "the recording to have the run",
    )
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    plugin.file.unlink()
    assert AS_RECORDED in succeeds("replay", ros.folder / "run.mcap")

    changed = tickwood(
        "replay", ros.folder / "run.mcap", "--tree", write_tree(ros, '<Even n="4"/>')
    )
    assert changed.returncode == 1
    assert "the recording has no answer of this node here" in changed.stderr
