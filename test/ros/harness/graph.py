"""The test's own node, and waiting."""

import os
import time
from contextlib import ExitStack

import rclpy
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile

from harness.process import Process

# Only a failing test waits this long, so it can be generous to a loaded machine.
DEADLINE_SECONDS = 60
RESEND_SECONDS = 5

RELIABLE = QoSProfile(depth=1000)
LATCHED = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Graph:
    """One ROS domain, with an rclpy `node` on it and the processes started in it.

    There are no threads: the node's callbacks run while the test waits, and only then.
    """

    def __init__(self, domain, folder):
        self.folder = folder
        self.processes = []
        self.env = os.environ | {
            "ROS_DOMAIN_ID": str(domain),
            "ROS_LOG_DIR": str(folder / "log"),
            "PYTHONUNBUFFERED": "1",
        }
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain)
        self.node = rclpy.create_node("test", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients = {}

    def close(self):
        """Ends the processes, newest first, and prints what they said, for a failure's report."""
        with ExitStack() as cleanup:
            cleanup.callback(self._context.shutdown)
            cleanup.callback(self.node.destroy_node)
            # The node leaves these alive, and a later test on this domain would find them.
            for server_or_client in list(self.node.waitables):
                if isinstance(server_or_client, ActionServer | ActionClient):
                    cleanup.callback(server_or_client.destroy)
            # Humble would wait for good for a callback that a test has left suspended.
            cleanup.callback(self._executor.shutdown, timeout_sec=0)
            for process in self.processes:
                print("$", *process.command, f"\n{process.output}")
                cleanup.callback(process.close)

    def write(self, name, text):
        """Writes a file in the test's folder, and returns its path."""
        path = self.folder / name
        path.write_text(text)
        return path

    def start(self, *command, **options):
        return Process(self, command, **options)

    def run(self, *command, seconds=DEADLINE_SECONDS, **options):
        """Runs a command that must succeed, and returns its output."""
        process = self.start(*command, **options)
        assert process.wait(seconds=seconds) == 0, process.output
        return process.output

    def wait_until(self, condition, what, seconds=DEADLINE_SECONDS):
        """Spins until `condition()` is true, and returns its value."""
        __tracebackhide__ = True
        value = self._spin_until(condition, seconds)
        assert value, f"waited {seconds} s for {what}"
        return value

    def _spin_until(self, condition, seconds):
        deadline = time.monotonic() + seconds
        while not (value := condition()) and time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.02)
        return value

    def result(self, future, what):
        self.wait_until(future.done, what)
        return future.result()

    def listen(self, message_type, topic, qos=RELIABLE, keep=lambda message: message):
        """Returns a list that grows by `keep(message)` for each message on the topic."""
        heard = []
        self.node.create_subscription(message_type, topic, lambda m: heard.append(keep(m)), qos)
        return heard

    def call(self, service_type, name, *, repeatable=False, new_client=False, **fields):
        """Calls a service, and returns the response.

        Fast DDS can lose its first reply to a new client, so a `repeatable` request is sent again.
        """
        if new_client or name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        client = self._clients[name]
        self.wait_until(client.service_is_ready, f"the service {name}")
        request = service_type.Request(**fields)
        reply = client.call_async(request)
        if repeatable and not self._spin_until(reply.done, RESEND_SECONDS):
            reply = client.call_async(request)
        return self.result(reply, f"a reply from {name}")

    def get_parameter(self, node, name):
        """Returns the value, or None if it is not set."""
        reply = self.call(GetParameters, f"{node}/get_parameters", repeatable=True, names=[name])
        return parameter_value_to_python(reply.values[0])

    def set_parameter(self, node, name, value):
        """Returns the `SetParametersResult`."""
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        service = f"{node}/set_parameters"
        return self.call(SetParameters, service, repeatable=True, parameters=parameters).results[0]
