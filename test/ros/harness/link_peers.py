"""The rclpy programs that run on the hosts of `link.py`. Usage: link_peers.py ROLE OPTIONS_AS_JSON

Each prints a ledger of what it saw, as lines of JSON. Times are on the clock of ROS's log.
"""

import json
import random
import sys
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_srvs.srv import Trigger
from test_msgs.action import Fibonacci


def note(what, **fields):
    print(json.dumps({"what": what, "time": time.time(), **fields}), flush=True)


class Server(ActionServer):
    """Serves `work`. A goal of order 0 succeeds at once, and any other runs until it is cancelled.

    It takes one of `accept_seconds` to accept such a goal and `stop_seconds` to stop it, and it
    refuses the share `refusals` of all cancels.
    """

    def __init__(self, node, accept_seconds=(0,), stop_seconds=0, refusals=0):
        self._host = node
        self._accept_seconds = accept_seconds
        self._stop_seconds = stop_seconds
        self._refusals = refusals
        self._orders = {}
        self._stops = {}
        super().__init__(
            node,
            Fibonacci,
            "work",
            self._work,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._answer_goal,
            handle_accepted_callback=self._start,
            cancel_callback=self._answer_cancel,
        )

    async def _pause(self, seconds):
        if seconds:
            over = Future(executor=self._host.executor)
            timer = self._host.create_timer(seconds, lambda: over.done() or over.set_result(None))
            await over
            timer.cancel()

    async def _answer_goal(self, goal):
        note("asked", order=goal.order)
        await self._pause(goal.order and random.choice(self._accept_seconds))
        return GoalResponse.ACCEPT

    def _start(self, handle):
        goal = bytes(handle.goal_id.uuid)
        self._orders[goal] = handle.request.order
        self._stops[goal] = Future(executor=self._host.executor)
        note("started", order=handle.request.order, id=goal.hex())
        handle.execute()

    async def _execute_get_result_request(self, header_and_request):
        """rclpy has no callback for this request, which shows that the client knows of the goal."""
        note("awaited", order=self._orders.get(bytes(header_and_request[1].goal_id.uuid)))
        await super()._execute_get_result_request(header_and_request)

    def _answer_cancel(self, handle):
        if random.random() < self._refusals:
            return CancelResponse.REJECT
        stop = self._stops[bytes(handle.goal_id.uuid)]
        if not stop.done():
            note("told to stop", order=handle.request.order)
            stop.set_result(None)
        return CancelResponse.ACCEPT

    async def _work(self, handle):
        if order := handle.request.order:
            await self._stops[bytes(handle.goal_id.uuid)]
            await self._pause(self._stop_seconds)
        # Before the client can know, so that nothing it does in answer is earlier in the ledger.
        note("ended", order=order)
        (handle.canceled if order else handle.succeed)()
        return Fibonacci.Result()


def server(node, **options):
    Server(node, **options)
    note("ready")
    rclpy.spin(node)


def listener(node, topics):
    """Notes the first message on each of these topics, and goes on listening."""
    unheard = set(topics)

    def listen(topic):
        def hear(_):
            if topic in unheard:
                unheard.remove(topic)
                note("heard", topic=topic)

        node.create_subscription(DiagnosticArray, f"tickwood/{topic}", hear, 10, raw=True)

    for topic in topics:
        listen(topic)
    note("ready")
    rclpy.spin(node)


def operator(node, calls):
    """Makes the calls that it reads from the named pipe `calls`."""
    types = {"start": Trigger, "halt": Trigger, "set_parameters": SetParameters}
    clients = {name: node.create_client(kind, f"tickwood/{name}") for name, kind in types.items()}
    # Fast DDS drops a reply to a client that the server has yet to discover. It discovers clients
    # in the order in which they were made, so a reply to this one proves the way for the others.
    last = node.create_client(GetParameters, "tickwood/get_parameters")

    def call(client, request, seconds=None):
        client.wait_for_service()
        reply = client.call_async(request)
        rclpy.spin_until_future_complete(node, reply, timeout_sec=seconds)
        return reply.result()

    while not call(last, GetParameters.Request(), seconds=1):
        pass
    # Open for writing too, so that the pipe does not end with each caller.
    with Path(calls).open("r+b", buffering=0) as lines:
        note("ready")
        for number, wanted in enumerate(map(json.loads, lines)):
            client, sent = clients[wanted["service"]], time.time()
            if "key" in wanted:
                entry = Parameter(f"blackboard.{wanted['key']}", value=wanted["value"])
                request = SetParameters.Request(parameters=[entry.to_parameter_msg()])
                success = call(client, request).results[0].successful
            else:
                success = call(client, Trigger.Request()).success
            note("called", number=number, sent=sent, success=success)


if __name__ == "__main__":
    role = {role.__name__: role for role in (server, listener, operator)}[sys.argv[1]]
    rclpy.init(args=[])
    role(
        rclpy.create_node(role.__name__, start_parameter_services=False), **json.loads(sys.argv[2])
    )
