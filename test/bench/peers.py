"""The benchmark's side of the ROS graph, and the programs that it starts.

Messages and requests are polled for, and bear the time at which the middleware received them. So
the delay of rclpy's executor, which would flatter every ratio, is in no measurement.
"""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from rclpy.serialization import serialize_message
from test_msgs.action import Fibonacci
from unique_identifier_msgs.msg import UUID

from figures import HERE, PROGRAMS, TARGET, TREES

T = TypeVar("T")

PATIENCE_SECONDS = 20
# Longer than a reaction, so that the benchmark sleeps through it and takes no core from it.
POLL_SECONDS = 0.002
# Both ends of a connection do not learn of it at the same moment.
DISCOVERY_SECONDS = 2


def wait_for(take: Callable[[], T | None], what: str, pause: float = POLL_SECONDS) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(pause)
        if value := take():
            return value
    raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}")


@contextmanager
def running(namespace: str, *command: str | Path) -> Iterator[int]:
    """Runs a ROS program and gives its process ID. Its output is shown only after a failure."""
    with tempfile.TemporaryFile("w+") as output:
        arguments = [*command, "--ros-args", "-r", f"__ns:=/{namespace}"]
        # Linux shares the cores between sessions first, so no program is billed for another.
        process = subprocess.Popen(arguments, stdout=output, stderr=output, start_new_session=True)
        try:
            yield process.pid
            if process.poll() is not None:
                raise RuntimeError(f"{command[0]} exited with {process.returncode}")
        except Exception:
            output.seek(0)
            print("$", *arguments, f"\n{output.read()}")
            raise
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE_SECONDS)
            process.kill()
            process.wait()


def tickwood(tree: str, config: str | None = None) -> list[str | Path]:
    """The command that runs one of the benchmark's trees, and stays up after it."""
    parameters = ["-p", f"tree_file:={TREES / tree}", "-p", "on_finish:=idle"]
    parameters += ["-p", f"config_file:={TREES / config}"] if config else []
    return [PROGRAMS / "tickwood_node", "--ros-args", *parameters, "--"]


@cache
def bare() -> Path:
    """Compiles `bare.cpp` against the sourced ROS 2."""
    program = TARGET / "bench/bare"
    program.parent.mkdir(exist_ok=True)
    prefixes = [Path(prefix) for prefix in os.environ["AMENT_PREFIX_PATH"].split(":")]
    folders = [f"-I{package}" for prefix in prefixes for package in prefix.glob("include/*/")]
    folders += [f"-L{prefix}/lib" for prefix in prefixes]
    types = [f"{package}__rosidl_typesupport_c" for package in ("sensor_msgs", "test_msgs")]
    libraries = [f"-l{name}" for name in ("rcl", "rmw", "rcutils", *types)]
    compiler: list[str | Path] = ["c++", "-std=c++17", "-O2", HERE / "bare.cpp", "-o", program]
    subprocess.run([*compiler, *folders, *libraries], check=True)
    return program


def cpu_seconds(pid: int) -> float:
    """The time that the process's threads have spent on a core, the middleware's included."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


class Counter:
    """An integer on the tree's blackboard. Reading it spins `node`, so give it one of its own."""

    def __init__(self, node: Node, key: str) -> None:
        self._node = node
        self._client = node.create_client(GetParameters, "tickwood/get_parameters")
        self._request = GetParameters.Request(names=[f"blackboard.{key}"])

    def read(self) -> int:
        wait_for(self._client.service_is_ready, "the node's parameters")
        reply = self._client.call_async(self._request)
        rclpy.spin_until_future_complete(self._node, reply, timeout_sec=PATIENCE_SECONDS)
        if not (response := reply.result()):
            raise TimeoutError(f"no value came for {self._request.names[0]}")
        return int(response.values[0].integer_value)


class Sender:
    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self._publisher = node.create_publisher(kind, topic, 10)

    def wait_for_listener(self) -> None:
        wait_for(self._publisher.get_subscription_count, f"{self._publisher.topic} to be heard")

    def send(self, message: Any) -> int:
        """Returns the time of sending, in nanoseconds."""
        serialized = serialize_message(message)
        sent = time.time_ns()
        self._publisher.publish(serialized)
        return sent


class Listener:
    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self._subscription = node.create_subscription(kind, topic, lambda _: None, 10)

    def next(self) -> tuple[Any, int]:
        """Waits for a message, and gives it with the time of its arrival."""
        handle, kind = self._subscription.handle, self._subscription.msg_type
        message, info = wait_for(lambda: handle.take_message(kind, False), self._subscription.topic)
        return message, info["received_timestamp"]


class Client:
    """Sends goals to the action `served`."""

    def __init__(self, node: Node) -> None:
        self._client = node.create_client(
            Fibonacci.Impl.SendGoalService, "served/_action/send_goal"
        )
        wait_for(self._client.service_is_ready, "the served action")

    def send(self) -> int:
        """Returns the time of sending, in nanoseconds."""
        request = Fibonacci.Impl.SendGoalService.Request(goal_id=UUID(uuid=list(os.urandom(16))))
        sent = time.time_ns()
        self._client.handle.send_request(request)
        return sent


class Service:
    def __init__(self, node: Node, kind: Any, name: str, pause: float) -> None:
        self._service = node.create_service(kind, name, lambda _, response: response)
        self._kind, self._pause = kind, pause

    def next(self) -> tuple[Any, Any]:
        """Waits for a request, and gives it with its header."""

        def take() -> tuple[Any, Any] | None:
            request, header = self._service.handle.service_take_request(self._kind.Request)
            return (request, header) if header else None

        return wait_for(take, f"a request to {self._service.srv_name}", self._pause)

    def answer(self, header: Any, **fields: Any) -> None:
        self._service.send_response(self._kind.Response(**fields), header)


class Work:
    """The action server `work`, for one goal at a time. rclpy's own hides when a request came."""

    def __init__(self, node: Node, pause: float = POLL_SECONDS) -> None:
        parts = Fibonacci.Impl
        self._goals = Service(node, parts.SendGoalService, "work/_action/send_goal", pause)
        self._results = Service(node, parts.GetResultService, "work/_action/get_result", pause)
        self._cancels = Service(node, CancelGoal, "work/_action/cancel_goal", pause)
        self._feedback = node.create_publisher(parts.FeedbackMessage, "work/_action/feedback", 10)
        self._status = node.create_publisher(
            GoalStatusArray, "work/_action/status", qos_profile_action_status_default
        )
        self._goal = GoalInfo()
        self._result_request: Any = None

    def reject(self) -> int:
        """Waits for a goal, and gives the time of its arrival."""
        _, header = self._goals.next()
        self._goals.answer(header, accepted=False)
        return int(header.received_timestamp)

    def accept(self) -> None:
        """Waits for a goal, and then until its client has asked for the result."""
        request, header = self._goals.next()
        self._goal = GoalInfo(goal_id=request.goal_id)
        self._goals.answer(header, accepted=True)
        self._announce(GoalStatus.STATUS_EXECUTING)
        self._feedback.publish(Fibonacci.Impl.FeedbackMessage(goal_id=request.goal_id))
        _, self._result_request = self._results.next()

    def succeed(self) -> None:
        self._end(GoalStatus.STATUS_SUCCEEDED)

    def await_cancel(self) -> int:
        """Waits for a cancel of the present goal, grants it, and gives the time of its arrival."""
        while True:
            request, header = self._cancels.next()
            # A busy machine can make the client repeat its cancel of an earlier goal.
            if request.goal_info.goal_id == self._goal.goal_id:
                break
            self._cancels.answer(header, return_code=CancelGoal.Response.ERROR_GOAL_TERMINATED)
        self._cancels.answer(header, goals_canceling=[self._goal])
        if self._result_request:
            self._end(GoalStatus.STATUS_CANCELED)
        return int(header.received_timestamp)

    def _end(self, status: int) -> None:
        self._announce(status)
        self._results.answer(self._result_request, status=status)
        self._result_request = None

    def _announce(self, status: int) -> None:
        listed = GoalStatus(goal_info=self._goal, status=status)
        self._status.publish(GoalStatusArray(status_list=[listed]))
