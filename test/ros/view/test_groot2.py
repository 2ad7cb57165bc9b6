"""The port for Groot2, asked through libzmq, and the log for its viewer."""

import socket
import struct
import time
import uuid

import pytest
import zmq
from test_msgs.action import Fibonacci

from harness import CRAWL, PROGRAMS, Robot, Tickwood
from harness.actions import FIBONACCI, Caller
from harness.trees import FOREVER, run_tree, write_tree
from harness.viewers import (
    FAILURE,
    IDLE,
    MARKUP,
    QUOTED_MARKUP,
    RUNNING,
    SUCCESS,
    Groot,
    connect,
    read_btlog,
    stop,
    tickwood,
)

#: Added to the last status of a node that is IDLE again.
WAS = 10
#: How a ZeroMQ peer begins.
GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x00NULL".ljust(55, b"\0")

MAIN = f"""
<Sequence>
  <SubTree ID="Check" speed="{{speed}}"/>
  <Fallback name="either"><AlwaysFailure/><AlwaysSuccess/></Fallback>
  <AlwaysSuccess _skipIf="true"/>
  {FOREVER}
</Sequence>"""
CHECK = {"Check": '<Script code="twice := 2 * speed"/>'}

#: The uids and statuses of a start, and then of a halt.
START = [
    *[(1, RUNNING), (2, RUNNING), (3, SUCCESS), (3, IDLE), (2, SUCCESS)],
    *[(4, RUNNING), (5, FAILURE), (6, SUCCESS), (5, IDLE), (6, IDLE), (4, SUCCESS), (8, RUNNING)],
]
HALT = [(2, IDLE), (4, IDLE), (8, IDLE), (1, IDLE)]


def start(ros, port, **options):
    node = run_tree(
        ros,
        MAIN,
        trees=CHECK,
        blackboard={"speed": 1.5},
        groot2_port=port,
        autostart=False,
        **options,
    )
    node.wait_for_status("IDLE")
    return node


def order(node, *services):
    for service in services:
        assert node.order(service).success


def without_times(transitions):
    return [(uid, status) for _, uid, status in transitions]


def test_the_tree_its_statuses_and_its_blackboards(ros, port, groot):
    node = start(ros, port)

    main, check, models = groot.tree()
    assert uuid.UUID(bytes=groot.uuid).version == 4
    assert main.attrib == {"ID": "Main", "_fullpath": ""}
    assert check.attrib == {"ID": "Check", "_fullpath": "Check::2"}
    assert main[0][0].attrib.items() >= {("_fullpath", "Check::2"), ("speed", "{speed}")}
    assert [each.get("_uid") for each in main[0].iter()] == list("1245678")
    assert (check[0].tag, check[0].get("name"), check[0].get("_uid")) == ("Script", "Script", "3")
    assert models.find("Action[@ID='Sleep']/input_port").get("name") == "msec"
    assert models.find("SubTree/input_port").get("name") == "_autoremap"
    assert groot.statuses() == [(uid, IDLE) for uid in (1, 2, 4, 5, 6, 7, 8, 3)]

    order(node, "start")
    node.wait_for_node("forever", "RUNNING")
    running = {1: RUNNING, 2: SUCCESS, 4: SUCCESS, 7: IDLE, 8: RUNNING}
    reset = {3: WAS + SUCCESS, 5: WAS + FAILURE, 6: WAS + SUCCESS}
    assert dict(groot.statuses()) == running | reset
    assert groot.blackboards("Main") == {"Main": {"speed": 1.5}}
    assert groot.blackboards("Check::2;Unknown") == {
        "Check::2": {"twice": 3.0},
        "ROOT": {"speed": 1.5},
    }
    assert groot.blackboards("Unknown") is None

    order(node, "halt")
    halted = {uid: status and WAS + status for uid, status in running.items()}
    assert dict(groot.statuses()) == halted | reset


def test_messages_and_lists_on_the_blackboard(ros, port, groot):
    Robot(ros, speed=CRAWL)
    Tickwood.example(ros, "patrol", groot2_port=port).wait_for_node("visit", "RUNNING")

    board = groot.blackboards("Patrol")["Patrol"]

    assert board["battery"]["__type"] == "sensor_msgs/msg/BatteryState"
    assert board["battery"]["percentage"] == pytest.approx(1.0, abs=0.01)
    assert board["places"]["door"] == {"position": {"x": 2.0, "y": 0.0}}
    assert board["route"][0] == board["waypoint"]


def test_transitions_are_kept_only_between_start_and_stop(ros, port, groot):
    node = start(ros, port)
    order(node, "start")
    node.wait_for_node("forever", "RUNNING")
    order(node, "halt")
    assert groot.transitions() == []

    before = time.time_ns() // 1000
    (began,) = groot.ask("r", "start")
    assert before <= int(began) <= time.time_ns() // 1000
    order(node, "start")
    node.wait_for_node("forever", "RUNNING")
    order(node, "halt")
    taken = groot.transitions()
    assert without_times(taken) == START + HALT
    assert 0 < taken[0][0] < taken[-1][0] < time.time_ns() // 1000 - before
    assert groot.transitions() == []

    assert groot.ask("r", "stop") == []
    order(node, "start")
    node.wait_for_node("forever", "RUNNING")
    assert groot.transitions() == []


def test_only_the_newest_thousand_transitions_are_kept(ros, port, groot):
    tree = '<Repeat num_cycles="600"><AlwaysSuccess/></Repeat>'
    node = run_tree(ros, tree, groot2_port=port, autostart=False)
    groot.ask("r", "start")
    order(node, "start")
    node.wait_for_status("SUCCESS")

    kept = without_times(groot.transitions())

    assert kept == [(2, SUCCESS), (2, IDLE)] * 499 + [(1, SUCCESS), (1, IDLE)]


def test_run_once_is_running_only_the_first_time(ros, port, groot):
    tree = '<RunOnce then_skip="false"><AlwaysSuccess/></RunOnce>'
    node = run_tree(ros, tree, groot2_port=port, autostart=False)
    groot.ask("r", "start")

    for first in ([(1, RUNNING), (2, SUCCESS), (2, IDLE)], []):
        order(node, "start")
        taken = ros.wait_until(groot.transitions, "the tick")
        assert without_times(taken) == [*first, (1, SUCCESS), (1, IDLE)]


def test_the_uuid_changes_when_the_tree_does_and_only_then(ros, port, groot):
    config = f"serve: {{job: {{type: {FIBONACCI}, tree: Main}}}}"
    node = run_tree(ros, "<AlwaysSuccess/>", config=config, groot2_port=port)
    groot.tree()
    first = groot.uuid
    caller = Caller(ros, Fibonacci, "job")
    assert caller.end(caller.send())[0] == "SUCCEEDED"
    assert groot.statuses() == [(1, WAS + SUCCESS)]
    assert groot.uuid == first

    write_tree(ros, "<Inverter><AlwaysFailure/></Inverter>", node.tree_file.name)
    order(node, "reload")

    assert groot.statuses() == [(1, IDLE), (2, IDLE)]
    assert groot.uuid != first


def test_markup_is_text_in_the_xml_and_the_blackboard(ros, port, groot):
    tree = f"<SetBlackboard name={QUOTED_MARKUP} output_key='said' value={QUOTED_MARKUP}/>"
    run_tree(ros, tree, groot2_port=port).wait_for_status("SUCCESS")

    element = groot.tree()[0][0]

    assert (element.get("name"), element.get("value")) == (MARKUP, MARKUP)
    assert groot.blackboards("Main") == {"Main": {"said": MARKUP}}


def test_it_has_no_hooks_and_bad_requests_harm_nothing(ros, port, groot):
    node = run_tree(ros, FOREVER, groot2_port=port)
    node.wait_for_status("RUNNING")
    hook = b'{"uid":1,"enabled":true,"position":0,"mode":1,"once":false,"desired_status":"FAILURE"}'

    for kind in "IU":
        assert "no hooks" in groot.refusal(groot.header(kind), hook)
    assert groot.ask("D") == [b"[]"]
    assert groot.ask("R", '{"uid":1,"position":0}') == groot.ask("A") == groot.ask("X") == []
    for header in (b"", b"\x02T", groot.header("T") + b"?"):
        assert groot.refusal(header) == "wrong request header"
    for kind in "N?":
        assert groot.refusal(groot.header(kind)) == "Request not recognized"
    for kind in "Br":
        assert groot.refusal(groot.header(kind)) == "must be 2 parts message"
    assert "`start` or `stop`" in groot.refusal(groot.header("r"), b"pause")
    assert "over 1048576 bytes" in groot.refusal(groot.header("B"), bytes(20 << 20))
    assert "too many parts" in groot.refusal(groot.header("S"), *[b"part"] * 1000)
    assert groot.exchange(groot.header("B"), b"\xff\xfe")[1] == b"\xc0"

    endless_frame = GREETING + struct.pack(">BQ", 2, 2**64 - 1) + b"and no more"
    for bad_port in (port, port + 1):
        for data in (b"GET / HTTP/1.1\r\n\r\n".ljust(64), endless_frame):
            with connect(bad_port) as connection:
                connection.sendall(data)
                assert connection.recv(1) == b"\xff"

    assert groot.statuses() == [(1, RUNNING)]
    assert node.statuses[-1] == "RUNNING"
    stop(node)


def test_request_ids_heartbeats_and_the_port_for_notices_work(ros, port):
    run_tree(ros, FOREVER, groot2_port=port).wait_for_status("RUNNING")

    with Groot(port, req_correlate=1, req_relaxed=1) as groot:
        assert groot.statuses() == [(1, RUNNING)]
    with connect(port) as connection:
        connection.sendall(GREETING + b"\x04\x09\x04PING\0\0hi")
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile("rb").read().endswith(b"\x04\x07\x04PONGhi")
    with zmq.Context.instance().socket(zmq.SUB) as notices:
        notices.linger = 0
        with notices.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED) as handshakes:
            notices.subscribe(b"")
            notices.connect(f"tcp://127.0.0.1:{port + 1}")
            ros.wait_until(lambda: handshakes.poll(0), "the handshake")
            notices.disable_monitor()


def test_commands_and_requests_do_not_count_towards_each_others_limits(ros, port):
    run_tree(ros, FOREVER, groot2_port=port).wait_for_status("RUNNING")

    def answer_to(data):
        with connect(port) as connection:
            connection.sendall(GREETING + data)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()

    long_command = struct.pack(">BQ", 6, 2 << 20) + bytes(2 << 20)
    assert answer_to(long_command + b"\x01\0\0\x06\x02D1234").endswith(b"\0\x02[]")
    many_parts, ping = b"\x01\x01x" * 20, b"\x04\x09\x04PING\0\0hi"
    assert answer_to(many_parts + ping).endswith(b"\x04\x07\x04PONGhi")


def test_a_tree_too_large_for_groot2_still_runs(ros, port, groot):
    row = {"Row": f"<Sequence>{'<AlwaysSuccess/>' * 254}</Sequence>"}
    rows = '<SubTree ID="Row"/>' * 256
    node = run_tree(ros, f"<Fallback>{rows}</Fallback>", trees=row, groot2_port=port)

    assert "65537 nodes, and Groot2 sees 65,535" in groot.refusal(groot.header("T"))
    node.wait_for_status("SUCCESS")


def test_the_log_holds_the_tree_and_every_transition(ros, port, groot):
    before = time.time_ns() // 1000
    node = start(ros, port, record=ros.folder / "run.mcap")
    order(node, "start")
    node.wait_for_node("forever", "RUNNING")
    order(node, "halt")
    served = groot.tree()
    write_tree(ros, "<AlwaysFailure/>", node.tree_file.name)
    order(node, "reload", "start")
    node.wait_for_status("FAILURE")
    stop(node)

    output = tickwood(ros, "replay", "run.mcap", "--btlog", "run.btlog")

    tree, began, transitions = read_btlog(ros.folder / "run.btlog")
    assert [each.attrib for each in tree.iter()] == [each.attrib for each in served.iter()]
    assert without_times(transitions) == START + HALT
    assert before < began + transitions[0][0] < began + transitions[-1][0] < time.time_ns() // 1000
    assert "where another tree is loaded" in output

    recording = (ros.folder / "run.mcap").read_bytes()
    for arguments, why in [
        (["--btlog", "run.log"], "end in `.btlog`"),
        (["--html", "./run.mcap"], "the recording itself"),
        (["--html", "missing/run.html"], "missing/run.html"),
        (["--html", "run.btlog", "--btlog", "run.btlog"], "both --html and --btlog"),
    ]:
        refused = ros.start(PROGRAMS / "tickwood", "replay", "run.mcap", *arguments)
        assert refused.wait() == 2
        assert why in refused.output
    assert (ros.folder / "run.mcap").read_bytes() == recording
