"""A tree that publishes what it hears, and the other end of it."""

from harness.graph import RELIABLE


def relay(type_name, source="in", sink="out", fields=None):
    """A branch that publishes each message that arrives: whole, or made anew from its `fields`."""
    paths = [f".{field}" for field in fields] if fields else [""]
    ports = " ".join(f'message{path}="{{{sink}{path.replace(".", "_")}}}"' for path in paths)
    entry = f'type="{type_name}" {ports}'
    return (
        f'<Repeat num_cycles="-1"><Sequence>'
        f'<RosSubscribe topic="{source}" {entry} fresh="true"/>'
        f'<RosPublish topic="{sink}" {entry}/></Sequence></Repeat>'
    )


class Echo:
    """The test's end of a `relay`."""

    def __init__(self, ros, message_type, source="in", sink="out", qos=RELIABLE):
        self.ros = ros
        self.sink = sink
        self.heard = ros.listen(message_type, sink)
        self.publisher = ros.node.create_publisher(message_type, source, qos)

    def through(self, message):
        self.ros.wait_until(self.publisher.get_subscription_count, "a subscription")
        self.ros.wait_until(lambda: self.ros.node.count_publishers(self.sink), "a publisher")
        self.heard.clear()
        self.publisher.publish(message)
        return self.ros.wait_until(lambda: self.heard, f"a message on {self.sink}")[0]
