"""The live page's server, and what both ports have in common."""

import json
import socket
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

import pytest
import zmq

from harness.trees import FOREVER, run_tree
from harness.viewers import RUNNING, Groot, connect, fetch, frames, request, stop

COUNTING = f"""
<Sequence>
  <Script code="ticks := 0"/>
  <ReactiveSequence><Script code="ticks += 1"/>{FOREVER}</ReactiveSequence>
</Sequence>"""


def listening(process):
    """The addresses and ports that the process has open for TCP connections."""
    sockets = set()
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            sockets.add(str(descriptor.readlink()))
    rows = map(str.split, Path(f"/proc/{process.pid}/net/tcp").read_text().splitlines())
    places = [
        row[1].split(":") for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets
    ]
    return {(socket.inet_ntoa(bytes.fromhex(host)[::-1]), int(port, 16)) for host, port in places}


def ticks_in(frame):
    return next(int(entry["value"]) for entry in frame["entries"] if entry["key"] == "ticks")


@pytest.mark.parametrize("address", [None, "127.0.0.2"])
def test_the_ports_listen_on_the_bind_address_alone(ros, port, address):
    options = {"bind_address": address} if address else {}
    node = run_tree(ros, FOREVER, groot2_port=port, web_port=port + 2, **options)
    node.wait_for_status("RUNNING")

    address = address or "127.0.0.1"
    assert listening(node) == {(address, port + offset) for offset in range(3)}
    assert f"http://{address}:{port + 2}" in node.output
    assert fetch(port + 2, request(host=address), address).status == 200


def test_no_port_is_open_by_default(ros):
    node = run_tree(ros, FOREVER)
    node.wait_for_status("RUNNING")

    assert listening(node) == set()


@pytest.mark.parametrize(
    ("offset", "named"), [(0, "`groot2_port`"), (1, "the port after"), (2, "`web_port`")]
)
def test_a_port_in_use_stops_the_start(ros, port, offset, named):
    with socket.create_server(("127.0.0.1", port + offset)):
        node = run_tree(ros, FOREVER, groot2_port=port, web_port=port + 2, record="run.mcap")

        assert node.wait() == 2

    for words in (f"127.0.0.1:{port + offset}", named, "already in use"):
        assert words in node.output
    assert not (ros.folder / "run.mcap").exists()


def test_foreign_and_bad_requests_get_an_error_and_harm_nothing(ros, port):
    node = run_tree(ros, FOREVER, web_port=port)
    node.wait_for_status("RUNNING")
    own = f"localhost:{port}"

    for status, data in [
        (200, request(host=own, Origin=f"http://{own}")),
        (200, request(method="HEAD")),
        (403, request(host="site.example")),
        (403, request("/events", host=f"localhost.site.example:{port}")),
        (403, request("/events", host=own, Origin="http://site.example")),
        (403, request("/events", host=own, Origin="null")),
        (403, request(host=None)),
        (405, request(method="POST", **{"Content-Length": 2**40})),
        (404, request(f"/../{node.tree_file.name}")),
        (400, b"\x16\x03\x01\x02\x00\x01\r\n\r\n"),
        (400, request(**{"Content-Length": -1})),
        (431, request(Cookie="x" * 20_000)),
    ]:
        with fetch(port, data) as response:
            assert response.status == status, data[:100]

    with fetch(port, request("/events")) as events:
        assert next(frames(events))["nodes"] == [[1, "RUNNING", None]]
    stop(node)


def test_silent_peers_neither_pile_up_nor_lock_others_out(ros, port):
    node = run_tree(ros, FOREVER, groot2_port=port, web_port=port + 2)
    node.wait_for_status("RUNNING")

    with ExitStack() as peers:
        for each_port in (port, port + 2):
            first, *_ = [peers.enter_context(connect(each_port)) for _ in range(40)]
            while first.recv(100):
                pass
        assert fetch(port + 2, request()).status == 200
        with Groot(port) as groot:
            assert groot.statuses() == [(1, RUNNING)]
        stop(node)


def test_stuck_viewers_hold_up_no_tick_and_nothing_is_queued_for_them(ros, port):
    # A frame or a reply is then a megabyte, of which the kernel's buffers hold only a few.
    ballast = json.dumps({"blackboard": {f"key{index}": "x" * 1990 for index in range(500)}})
    node = run_tree(ros, COUNTING, config=ballast, groot2_port=port, web_port=port + 2)
    node.wait_for_status("RUNNING")

    with (
        fetch(port + 2, request("/events"), receive_buffer=4096) as stuck_page,
        zmq.Context.instance().socket(zmq.DEALER) as stuck_groot,
        Groot(port) as groot,
    ):
        stuck_groot.rcvhwm, stuck_groot.rcvbuf, stuck_groot.linger = 1, 4096, 0
        stuck_groot.connect(f"tcp://127.0.0.1:{port}")
        for _ in range(30):
            stuck_groot.send_multipart([b"", groot.header("B"), b"Main"])
        stuck_groot.send_multipart([b"", groot.header("r"), b"start"])

        with fetch(port + 2, request("/events")) as healthy:
            seen = [ticks_in(frame) for frame in islice(frames(healthy), 30)]

        assert seen == sorted(set(seen))
        # Its last request waits behind the replies that it has not taken.
        assert groot.transitions() == []
        stale = next(n for n, frame in enumerate(frames(stuck_page)) if ticks_in(frame) >= seen[-1])
        assert stale < 15
        stop(node)
