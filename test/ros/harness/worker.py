"""An rclpy action server that misbehaves as told, and keeps its own books.

It serves `work` as a `Fibonacci` action. Run as a program, so that a test can kill it.
"""

import json
import random
import sys
import time
from collections import Counter
from contextlib import suppress

import rclpy
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger
from test_msgs.action import Fibonacci

# All can be changed while it runs.
PARAMETERS = {
    # accept, reject, or wait until this changes.
    "goals": "accept",
    # accept, refuse, or wait: accept, but go on until this changes.
    "cancels": "accept",
    # succeed, abort, or wait until this changes or the goal is cancelled.
    "ending": "wait",
    # Each answer and each ending comes up to this much later, at random.
    "jitter_ms": 0,
    # Whether it also rejects, refuses, succeeds and aborts at random.
    "fickle": False,
}


class Worker(Node):
    def __init__(self):
        super().__init__("worker")
        for name, default in PARAMETERS.items():
            self.declare_parameter(name, default)
        self._random = random.Random(1)
        self._counts = Counter()
        self._handles = []
        self._waits = []
        self.create_timer(0.002, self._end_waits)
        self._server = ActionServer(
            self,
            Fibonacci,
            "work",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._answer_goal,
            handle_accepted_callback=self._start,
            cancel_callback=self._answer_cancel,
            result_timeout=2,
        )
        self.create_service(Trigger, "~/books", self._show_books)

    def _told(self, name):
        return self.get_parameter(name).value

    def _happens(self, chance):
        return self._told("fickle") and self._random.random() < chance

    def _jitter(self):
        """A condition that comes true after a random time."""
        due = time.monotonic() + self._random.uniform(0, self._told("jitter_ms") / 1000)
        return lambda: time.monotonic() >= due

    async def _until(self, condition):
        if not condition():
            self._waits.append((condition, future := Future()))
            await future

    def _end_waits(self):
        for condition, future in self._waits:
            if condition():
                future.set_result(None)
        self._waits = [wait for wait in self._waits if not wait[1].done()]

    def _active(self):
        self._handles = [handle for handle in self._handles if handle.is_active]
        return len(self._handles)

    async def _answer_goal(self, _goal):
        self._counts["asked"] += 1
        await self._until(self._jitter())
        await self._until(lambda: self._told("goals") != "wait")
        if self._told("goals") == "reject" or self._happens(0.1):
            self._counts["rejected"] += 1
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _start(self, handle):
        self._counts["overlapping"] += self._active() > 0
        self._handles.append(handle)
        handle.execute()

    def _answer_cancel(self, _handle):
        if self._told("cancels") == "refuse" or self._happens(0.03):
            self._counts["refused"] += 1
            return CancelResponse.REJECT
        return CancelResponse.ACCEPT

    async def _execute(self, handle):
        order = handle.request.order
        handle.publish_feedback(Fibonacci.Feedback(sequence=[order]))

        def cancelled():
            return handle.is_cancel_requested and self._told("cancels") != "wait"

        ends_by_itself = self._happens(0.5)
        await self._until(lambda: ends_by_itself or cancelled() or self._told("ending") != "wait")
        await self._until(self._jitter())
        if cancelled():
            handle.canceled()
            self._counts["canceled"] += 1
        elif self._told("ending") == "abort" or self._happens(0.3):
            handle.abort()
            self._counts["aborted"] += 1
        else:
            handle.succeed()
            self._counts["succeeded"] += 1
        return Fibonacci.Result(sequence=[order, order + 1])

    def _show_books(self, _request, _response):
        books = +Counter(self._counts, active=self._active())
        return Trigger.Response(success=True, message=json.dumps(books))


if __name__ == "__main__":
    rclpy.init(args=sys.argv)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Worker())
