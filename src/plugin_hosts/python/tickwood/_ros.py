"""The plugins' own ROS node."""

import asyncio
import atexit
import logging
import threading
from collections.abc import Generator
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from tickwood._ports import ROS_SETTINGS

_lock = threading.Lock()
_nodes: list[Node] = []


def node() -> Node:
    with _lock:
        if not _nodes:
            _nodes.append(_start())
        return _nodes[0]


def _start() -> Node:
    if not rclpy.ok():
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    rules = [word for rule in ROS_SETTINGS["remappings"] for word in ("-r", rule)]
    made = Node(
        ROS_SETTINGS["name"],
        namespace=ROS_SETTINGS["namespace"],
        cli_args=["--ros-args", *rules],
        enable_rosout=False,  # tickwood's log has its output.
        parameter_overrides=[
            Parameter(name, value=value) for name, value in ROS_SETTINGS["parameters"].items()
        ],
    )
    _let_asyncio_await_futures()
    executor = SingleThreadedExecutor()
    executor.add_node(made)
    stop = threading.Event()
    thread = threading.Thread(target=_spin, args=(executor, stop), name="rclpy", daemon=True)
    thread.start()

    @atexit.register
    def close() -> None:
        stop.set()
        executor.wake()
        thread.join(0.2)
        rclpy.try_shutdown()

    return made


def _spin(executor: SingleThreadedExecutor, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            executor.spin_once()
        except ExternalShutdownException:
            return
        except Exception:
            logging.exception("a ROS callback raised")


def _let_asyncio_await_futures() -> None:
    """As it comes, `await client.call_async(...)` spins or fails, by rclpy's version."""
    original: Any = Future.__await__

    def wait(future: Any) -> Generator[Any, None, Any]:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return (yield from original(future))
        done = asyncio.Event()
        future.add_done_callback(lambda _: loop.call_soon_threadsafe(done.set))
        yield from done.wait().__await__()
        return future.result()

    Future.__await__ = wait  # type: ignore[method-assign]
