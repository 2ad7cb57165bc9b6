"""The promise about goals, across a link that fails. The server's own ledger is the judge."""

import os
import re
import signal
from contextlib import ExitStack

import pytest

from harness.actions import IMPATIENT_TO_CANCEL, PATIENT
from harness.link import (
    LinkError,
    Node,
    Operator,
    Peer,
    Server,
    drive,
    open_link,
    retrying,
    wait_until,
)

# Says how `WaitForCancels` went.
VERDICT = (
    '<Fallback><Sequence><WaitForCancels/><RosLog text="verdict: stopped"/></Sequence>'
    '<RosLog text="verdict: unsure"/></Fallback>'
)
SAY_OUTCOME = """<Script code="said := 'outcome: ' .. outcome"/><RosLog text="{said}"/>"""


@pytest.fixture
def link(tmp_path):
    with ExitStack() as stack:
        try:
            link = stack.enter_context(open_link(tmp_path))
        except LinkError as error:
            (pytest.fail if os.environ.get("TICKWOOD_REQUIRE_LINK") else pytest.skip)(str(error))
        yield link
        print(link.transcript)


# A server that is cut off stays in the graph until its lease of so many seconds has run out.
LONG_LEASE, SHORT_LEASE = 3600, 4


def while_go(node):
    """Runs `node` until it ends or `go` is false, and succeeds."""
    guarded = f'<ReactiveSequence><ScriptCondition code="go"/>{node}</ReactiveSequence>'
    return f"<ForceSuccess>{guarded}</ForceSuccess>"


def cut_off_a_goal(link, lease, then):
    """Returns the server and the node, which has given up goal 1 in a cut and gone on to `then`."""
    link.set_lease(lease)
    # It takes a while to stop, so that a goal which did not wait for that would overlap.
    server = Server(link.far, stop_seconds=0.2)
    first = while_go(drive(1, f"_onHalted=\"outcome := 'halted'\" {IMPATIENT_TO_CANCEL}"))
    tree = f"<Sequence>{first}{SAY_OUTCOME}{then}</Sequence>"
    node = Node(link.near, tree, blackboard={"go": True})
    server.wait_for("awaited", order=1)
    link.cut()
    if lease == LONG_LEASE:
        Operator(link.near).set("go", False)
    node.wait_for_output("outcome: ")
    assert f"outcome: {'halted' if lease == LONG_LEASE else 'server_lost'}" in node.output
    return server, node


each_lease = pytest.mark.parametrize(
    "lease", [LONG_LEASE, SHORT_LEASE], ids=["still in the graph", "gone from the graph"]
)


def test_one_lost_packet_at_an_exit_leaves_no_goal(link):
    server = Server(link.far)
    # With no guardian, which would make up for the exit.
    node = Node(link.near, drive(1, 'server_timeout_ms="60000"'), guardian=False)
    server.wait_for("awaited", order=1)

    link.far.lose_next_data()
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    assert link.far.lost_data == 1
    server.wait_for("ended", order=1)


@each_lease
def test_wait_for_cancels_fails_while_the_server_is_cut_off(link, lease):
    server, node = cut_off_a_goal(link, lease, then=VERDICT)

    node.wait_for_output("verdict: ")
    assert server.unfinished == [1]
    assert "verdict: unsure" in node.output


@each_lease
def test_a_goal_that_was_cut_off_ends_before_a_retry_reaches_the_server(link, lease):
    retry = drive(2, 'server_timeout_ms="1000" cancel_timeout_ms="300"')
    server, node = cut_off_a_goal(link, lease, then=retrying(retry))
    node.wait_for_output("an attempt failed")

    link.heal()
    arrival = server.wait_for("asked", order=2)
    assert server.wait_for("ended", order=1)["time"] < arrival["time"]


@pytest.mark.parametrize("outlasts", [False, True], ids=["short cut", "past cancel_timeout_ms"])
def test_a_goal_that_is_halted_during_a_cut_is_taken_back_or_ends_before_the_next(link, outlasts):
    link.set_lease(LONG_LEASE)
    server = Server(link.far)
    tree = retrying(drive("{order}", IMPATIENT_TO_CANCEL if outlasts else PATIENT))
    node = Node(link.near, tree, blackboard={"order": 0})
    operator = Operator(link.near)
    node.wait_for_output("status: SUCCESS")

    link.cut()
    operator.set("order", 1)
    operator.order("start")
    wait_until(lambda: link.far.lost_data, "the request to be lost")
    operator.order("halt")
    node.wait_for_output("did not end within" if outlasts else "status: HALTED")
    link.heal()

    # Requests arrive in order, so the halted one would come before this.
    operator.set("order", 2)
    operator.order("start")
    server.wait_for("started", order=2)
    if outlasts or 1 not in server.orders("asked"):
        assert server.orders("asked") == [0, 2]
    else:
        assert server.wait_for("ended", order=1)["time"] < server.wait_for("asked", order=2)["time"]


def test_a_kill_across_a_lossy_link_leaves_no_goal(link):
    server = Server(link.far)
    node = Node(link.near, drive(1, PATIENT))
    server.wait_for("awaited", order=1)
    assert node.guardians()

    link.lose(0.1)
    node.signal(signal.SIGKILL)
    server.wait_for("ended", order=1)
    link.heal()
    wait_until(lambda: not node.guardians(), "the guardian to end")


def test_a_slow_listener_loses_transitions_and_holds_up_neither_the_tree_nor_a_cancel(link):
    server = Server(link.near)
    topics = ["transitions", "nodes"]
    listener = Peer(link.far, "listener", topics=topics)
    # Each round makes more transitions than the link can carry, and its two rests change ~/nodes.
    steps = "".join(f'<AlwaysSuccess name="step_{number}"/>' for number in range(100))
    rests = '<Sleep msec="10"/>' * 2
    busy = f'<Repeat num_cycles="-1"><Sequence>{steps}{rests}</Sequence></Repeat>'
    both = while_go(f"<Parallel>{drive(1, PATIENT)}{busy}</Parallel>")
    node = Node(link.near, f"<Sequence>{both}{VERDICT}</Sequence>", blackboard={"go": True})
    operator = Operator(link.near)
    server.wait_for("started", order=1)
    for topic in topics:
        listener.wait_for("heard", topic=topic)

    link.near.limit_rate(1_000_000)
    warning = re.compile(r"dropped \d+ messages of `~/transitions`")
    wait_until(lambda: warning.search(node.output), "the warning")
    operator.set("go", False)
    node.wait_for_output("status: SUCCESS")
    assert "verdict: stopped" in node.output
    assert server.orders("ended") == [1]
