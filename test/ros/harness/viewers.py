"""What looks at a running node: Groot2's end of its protocol, and plain HTTP."""

import json
import signal
import socket
import struct
from http.client import HTTPResponse
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import msgpack
import zmq

from harness.graph import DEADLINE_SECONDS
from harness.programs import PROGRAMS

NO_BROWSER = "no Chromium is on the PATH"

IDLE, RUNNING, SUCCESS, FAILURE = range(4)

#: Text that would do something if it were taken for markup.
MARKUP = """</script><script>document.title = 1</script><img src=x>"&'&lt;"""
QUOTED_MARKUP = quoteattr(MARKUP)


def tickwood(graph, *arguments):
    """Runs the command line, which must succeed, and returns its output."""
    return graph.run(PROGRAMS / "tickwood", *arguments)


def stop(node):
    """Ends the node, so that its recording is whole and its ports are free."""
    node.signal(signal.SIGINT)
    assert node.wait() == 0


def transitions(data):
    """Nine bytes each, as (microseconds, uid, status)."""
    records = struct.iter_unpack("<6sHB", data)
    return [(int.from_bytes(time, "little"), uid, status) for time, uid, status in records]


def read_btlog(path):
    """The tree's XML, the start in microseconds since 1970, and the transitions."""
    data = Path(path).read_bytes()
    magic, version, length = struct.unpack_from("<18sBi", data)
    assert (magic, version) == (b"BTCPP4-FileLogger2", 1)
    xml, start = struct.unpack_from(f"<{length}sq", data, 23)
    return ElementTree.fromstring(xml), start, transitions(data[31 + length :])


class Groot:
    """A client that asks as Groot2 does, through libzmq."""

    def __init__(self, port, **options):
        self.socket = zmq.Context.instance().socket(zmq.REQ)
        options = {"rcvtimeo": DEADLINE_SECONDS * 1000, "linger": 0} | options
        for name, value in options.items():
            setattr(self.socket, name, value)
        self.socket.connect(f"tcp://127.0.0.1:{port}")
        self.uuid = None
        self._request_id = 0xA1B2C300

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def exchange(self, *frames):
        self.socket.send_multipart(frames)
        return self.socket.recv_multipart()

    def header(self, kind):
        self._request_id += 1
        return struct.pack("<BcI", 2, kind.encode(), self._request_id)

    def ask(self, kind, *arguments):
        """The frames of the reply after its header, which must repeat the request's."""
        request = self.header(kind)
        header, *frames = self.exchange(request, *(text.encode() for text in arguments))
        assert (header[:6], len(header)) == (request, 22), frames
        self.uuid = header[6:]
        return frames

    def refusal(self, *frames):
        word, why = self.exchange(*frames)
        assert word == b"error"
        return why.decode()

    def tree(self):
        return ElementTree.fromstring(*self.ask("T"))

    def statuses(self):
        return list(struct.iter_unpack("<HB", *self.ask("S")))

    def blackboards(self, names):
        return msgpack.unpackb(*self.ask("B", names))

    def transitions(self):
        return transitions(*self.ask("t"))


def connect(port, address="127.0.0.1", receive_buffer=None):
    connection = socket.socket()
    connection.settimeout(DEADLINE_SECONDS)
    if receive_buffer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    try:
        connection.connect((address, port))
    except OSError:
        connection.close()
        raise
    return connection


def request(path="/", method="GET", host="localhost", **headers):
    lines = [f"{method} {path} HTTP/1.1", *([f"Host: {host}"] if host else [])]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def fetch(port, data, address="127.0.0.1", receive_buffer=None):
    """Sends the bytes, and returns the response with its body unread."""
    with connect(port, address, receive_buffer) as connection:
        connection.sendall(data)
        response = HTTPResponse(connection)
        response.begin()
        return response


def frames(response):
    """Each frame of the live page's event stream, until that ends."""
    for line in response:
        if line == b"event: frame\n":
            yield json.loads(response.readline().removeprefix(b"data: "))


def large_tree(leaf):
    """The main node and the subtrees of a tree of 1,000 nodes, with `leaf` about halfway."""
    steps = "".join(f'<AlwaysSuccess name="step_{index}"/>' for index in range(8))
    shelves = "".join(f'<SubTree ID="Shelf" name="shelf_{index}"/>' for index in range(11))
    aisles = [f'<Sequence name="aisle_{index}">{shelves}</Sequence>' for index in range(9)]
    aisles[4] = aisles[4].replace(
        '<SubTree ID="Shelf" name="shelf_5"/>', leaf + "<AlwaysSuccess/>" * 9
    )
    return f'<Sequence name="stocktake">{"".join(aisles)}</Sequence>', {
        "Shelf": f"<Sequence>{steps}</Sequence>"
    }
