"""What a lifecycle manager does with a node."""

from bond.msg import Status
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState


class Manager:
    def __init__(self, graph, name):
        self.graph, self.name = graph, name
        self.heartbeats = graph.listen(Status, f"{name.rpartition('/')[0]}/bond")

    @property
    def state(self):
        reply = self.graph.call(GetState, f"{self.name}/get_state", repeatable=True)
        return reply.current_state.label

    def ask(self, *labels):
        """Whether each of these transitions succeeds."""
        # One that does not exist is harmless to repeat, and proves that replies arrive.
        change = f"{self.name}/change_state"
        assert not self.graph.call(
            ChangeState, change, repeatable=True, transition=Transition(id=99)
        ).success
        return all(
            self.graph.call(ChangeState, change, transition=Transition(label=label)).success
            for label in labels
        )
