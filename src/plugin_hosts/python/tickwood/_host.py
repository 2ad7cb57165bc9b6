"""The process that runs plugins in Python: it answers tickwood's frames until the socket closes."""

import contextlib
import faulthandler
import functools
import io
import logging
import os
import select
import signal
import sys
import threading
import time
from typing import Any

from tickwood._loading import Mistake, NodeType, load
from tickwood._nodes import DONE, IDLE, Node, describe
from tickwood._ports import ROS_SETTINGS
from tickwood._wire import frame, receive, send, unpack

_VERSION = 1

# How long halted actions have at the end. tickwood kills the process after 2 s.
_STOP_SECONDS = 1.5

# systemd and launch tools send these to all of a node's processes. tickwood ends this one.
_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


@functools.lru_cache(maxsize=1024)
def _unpack_short(data: bytes) -> Any:
    """Most frames are a tick with nothing new, which has come before."""
    return unpack(data, 4)[0]


class Host:
    def __init__(self) -> None:
        self.socket, self.wake_ups = os.dup(0), os.dup(1)
        os.set_blocking(self.wake_ups, False)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.types: dict[str, NodeType] = {}
        self.nodes: dict[int, Node] = {}
        # Those of earlier trees whose actions have yet to end.
        self.retired: list[Node] = []
        self.is_serving = True

    def wake(self) -> None:
        with contextlib.suppress(OSError):  # The pipe is full, or tickwood has gone.
            os.write(self.wake_ups, b"!")

    def serve(self) -> None:
        while data := receive(self.socket):
            request = _unpack_short(data) if len(data) < 20 else unpack(data, 4)[0]
            try:
                if request[0] == "tick":
                    node = self.nodes[request[1]]
                    answer = node.tick(request[2], request[4])
                    if node.to_start:
                        send(self.socket, answer)
                        node.start()
                        continue
                else:
                    answer = self.answer(*request)
            except BaseException as error:
                answer = frame("error", describe(error))
            send(self.socket, answer)

    def answer(self, kind: str, *details: Any) -> bytes:
        if kind == "create":
            return self.nodes[details[0]].create()
        if kind == "halt":
            return self.nodes[details[0]].halt()
        if kind == "join":
            run, limit = self.nodes[details[0]].run, details[1]
            return frame("done", not run or run.ended.wait(limit and limit / 1000))
        if kind == "load":
            try:
                return frame("loaded", load(details[0], details[1], self.types))
            except Mistake as mistake:
                return frame("mistake", mistake.args)
            except Exception as error:
                return frame("error", str(error))
        if kind == "tree":
            self.retired = self.unfinished()
            last_runs = {(node.path, node.kind.code): node.run for node in self.retired}
            self.nodes = {
                uid: Node(self.types[name], path, self.wake)
                for uid, name, _, path, *_ in details[0]
            }
            for node in self.nodes.values():
                node.run = last_runs.get((node.path, node.kind.code))
        elif kind == "start" and details[0] == _VERSION:
            ROS_SETTINGS.update(details[1])
        else:
            return frame("error", f"the Python host does not know `{kind}`")
        return DONE[IDLE]

    def unfinished(self) -> list[Node]:
        nodes = [*self.retired, *self.nodes.values()]
        return [node for node in nodes if node.run and not node.run.ended.is_set()]

    def halt_all(self) -> None:
        runs = [node.run for node in self.unfinished() if node.run]
        for run in runs:
            if not run.halted:
                run.halt()
        deadline = time.monotonic() + _STOP_SECONDS
        for run in runs:
            if not run.ended.wait(max(0, deadline - time.monotonic())):
                logging.warning("`%s` is cut off, %s s after its halt", run.name, _STOP_SECONDS)

    def leave_fork(self) -> None:
        """A fork that kept the socket open would hide this process's end."""
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (self.socket, self.wake_ups):
            os.dup2(nothing, descriptor, inheritable=False)
        os.close(nothing)
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    def watch(self) -> None:
        """Ends the process if the socket closes during a call that does not return."""
        closed = select.poll()
        closed.register(self.socket, select.POLLRDHUP)
        closed.poll()
        time.sleep(0.2)
        if self.is_serving:
            self.halt_all()
            os._exit(1)


def main() -> None:
    host = Host()
    faulthandler.enable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    logging.addLevelName(logging.CRITICAL, "FATAL")
    logging.basicConfig(format="[%(levelname)s] %(message)s", level=logging.INFO)
    for number in _SIGNALS:
        signal.signal(number, lambda *_: None)
    os.register_at_fork(after_in_child=host.leave_fork)
    threading.Thread(target=host.watch, name="watch", daemon=True).start()
    with contextlib.suppress(ConnectionError):
        host.serve()
    host.is_serving = False
    host.halt_all()
