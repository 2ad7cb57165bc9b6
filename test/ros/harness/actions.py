"""The other end of an action: a server in a process of its own, and a client in the test's."""

import json
import sys
from pathlib import Path

from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from harness.process import Process
from harness.programs import GOAL_STATES, ros_arguments

FIBONACCI = "test_msgs/action/Fibonacci"
# So long that only a test which asks for a time-out gets one, however busy the machine is.
PATIENT = 'server_timeout_ms="60000" cancel_timeout_ms="60000"'
IMPATIENT_TO_CANCEL = 'server_timeout_ms="60000" cancel_timeout_ms="300"'


def work(attributes="", name="work"):
    """The XML of a node that sends a goal to the `Worker`."""
    return (
        f'<RosAction name="{name}" action="work" type="{FIBONACCI}" goal.order="7"'
        f' outcome="{{outcome}}" {attributes}/>'
    )


class Worker(Process):
    """The server of `worker.py`. Keywords are its parameters."""

    def __init__(self, graph, *, name="worker", namespace="", **parameters):
        self.name = f"{namespace}/{name}"
        program = (sys.executable, Path(__file__).with_name("worker.py"))
        renamed = ("-r", f"__node:={name}")
        command = [*program, *ros_arguments(namespace, parameters), *renamed]
        super().__init__(graph, command)
        assert graph.call(Trigger, f"{self.name}/books", repeatable=True).success

    @property
    def books(self):
        """The server's own counts, without the zeros: asked, active, canceled and so on."""
        return json.loads(self.graph.call(Trigger, f"{self.name}/books", repeatable=True).message)

    def wait_for_books(self, **counts):
        """Waits until these are all the counts."""
        self.graph.wait_until(lambda: self.books == counts, f"the server to count {counts}")

    def tell(self, **parameters):
        for name, value in parameters.items():
            assert self.graph.set_parameter(self.name, name, value).successful


class Caller:
    """A stock rclpy client of an action."""

    def __init__(self, graph, action_type, name):
        self.graph = graph
        self.type = action_type
        self.feedback = []
        self.client = ActionClient(graph.node, action_type, name)
        graph.wait_until(self.client.server_is_ready, f"the action {name}")
        # Fast DDS drops a reply to a client that the server has yet to discover. It discovers
        # clients in the order in which they were made, so a reply to a later one proves the way.
        results = f"{name}/_action/get_result"
        graph.call(action_type.Impl.GetResultService, results, repeatable=True, new_client=True)

    def send(self, goal_uuid=None, **fields):
        """Returns the goal's handle, accepted or not."""
        answer = self.client.send_goal_async(
            self.type.Goal(**fields), lambda m: self.feedback.append(m.feedback), goal_uuid
        )
        return self.graph.result(answer, "an answer to the goal")

    def cancel(self, handle):
        return self.graph.result(handle.cancel_goal_async(), "an answer to the cancel")

    def end(self, handle):
        """Returns how the goal ended, such as `SUCCEEDED`, and its result."""
        response = self.graph.result(handle.get_result_async(), "the result")
        return GOAL_STATES[response.status], response.result
