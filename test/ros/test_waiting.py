"""What the first tick waits for, and what no tick waits for."""

import fcntl
import os
import re
import signal

import pytest
from std_msgs.msg import Bool, String

from harness import LATCHED, PROGRAMS
from harness.actions import PATIENT, Worker, work
from harness.trees import FOREVER, run_tree, write_tree

NODE = PROGRAMS / "tickwood_node"


def guarded(qos):
    stop = (
        f'<RosSubscribe topic="stop" type="std_msgs/msg/Bool" qos="{qos}" message.data="{{stop}}"/>'
    )
    return (
        f'<Sequence><ForceSuccess>{stop}</ForceSuccess><ScriptCondition code="!stop"/></Sequence>'
    )


@pytest.mark.parametrize("qos", ["auto", "latched"])
def test_the_first_tick_of_a_tree_sees_a_latched_message(ros, qos):
    # Through a reload, since a new process may take seconds to find this one.
    ros.node.create_publisher(Bool, "stop", LATCHED).publish(Bool(data=True))
    node = run_tree(ros, FOREVER, namespace="/b", blackboard={"stop": False})
    node.wait_for_status("RUNNING")
    write_tree(ros, guarded(qos).replace('"stop"', '"/stop"'), node.tree_file.name)
    assert node.order("reload").success
    ros.wait_until(lambda: node.statuses[-1] in ("SUCCESS", "FAILURE"), "the end")
    assert node.statuses[-1] == "FAILURE"


def test_so_does_that_of_a_new_process_if_it_expects_one(ros):
    ros.node.create_publisher(Bool, "stop", LATCHED).publish(Bool(data=True))
    for _ in range(5):  # Only some starts are slow to find the publisher.
        node = run_tree(ros, guarded("latched"), on_finish="exit", blackboard={"stop": False})
        assert node.wait() == 1


def test_a_message_that_reaches_nobody_gets_one_warning(ros):
    heard = ros.listen(String, "kept", LATCHED)
    publish = '<RosPublish topic="{}" type="std_msgs/msg/String" qos="{}"/>'.format
    tree = publish("lost", "auto") * 2 + publish("kept", "latched") + FOREVER
    node = run_tree(ros, f"<Sequence>{tree}</Sequence>", config="libraries: [nav2]")
    node.wait_for_status("RUNNING")
    ros.wait_until(lambda: heard, "the latched message")
    node.wait_for_output("reached nobody")
    assert re.findall(r"`(\S+)` has reached nobody", node.output) == ["lost"]


def flood_a_console(ros, tree):
    """Returns a node that has logged far more than its console's pipe takes, and that pipe."""
    os.mkfifo(ros.folder / "console")
    pipe = os.open(ros.folder / "console", os.O_RDONLY | os.O_NONBLOCK)
    chatter = f'<Sequence><RosLog text="{"x" * 20000}"/><Script code="lines += 1"/></Sequence>'
    tree = f'<Parallel>{tree}<Repeat num_cycles="500">{chatter}</Repeat></Parallel>'
    program = ("bash", "-c", 'exec "$@" &>console', "-", NODE)
    node = run_tree(ros, tree, "--disable-rosout-logs", program=program, blackboard={"lines": 0})
    ros.wait_until(lambda: node.get("lines") == 500, "all the lines")
    return node, os.fdopen(pipe, errors="replace")


def test_a_console_that_nobody_reads_holds_up_neither_a_halt_nor_a_signal(ros):
    worker = Worker(ros)
    node, console = flood_a_console(ros, work(PATIENT))
    with console:
        worker.wait_for_books(asked=1, active=1)
        assert node.order("halt").success
        node.wait_for_status("HALTED")
        assert node.order("start").success
        worker.wait_for_books(asked=2, canceled=1, active=1)
        node.signal(signal.SIGINT)
        assert node.wait() == 0
    assert worker.books == {"asked": 2, "canceled": 2}


def test_a_console_that_is_read_again_is_told_what_it_missed(ros):
    _, console = flood_a_console(ros, FOREVER)
    with console:
        fcntl.fcntl(console, fcntl.F_SETFL, os.O_RDONLY)
        assert any(re.search(r"dropped \d+ lines here", line) for line in console)


def test_a_tick_that_overruns_names_its_slowest_node_and_does_not_say_so_each_time(ros):
    slow = '<Sequence><Script code="rounds += 1"/><Dawdle name="planner"/></Sequence>'
    node = run_tree(
        ros,
        f"<KeepRunningUntilFailure>{slow}</KeepRunningUntilFailure>",
        program=[PROGRAMS / "examples/faulty_nodes"],
        tick_hz=1000.0,
        blackboard={"rounds": 0},
    )
    node.wait_for_output("overruns since the last warning")
    node.wait_for_output("overran its period of 1.0ms; the slowest node was `planner`")
    assert node.output.count("overran") < node.get("rounds") / 10
