"""What a node's code is handed, and what it may raise."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# Each node's kind and code, in the order declared.
DECLARED: list[tuple[str, Callable[..., Any]]] = []

# For `node()`. The host puts tickwood's own here.
ROS_SETTINGS: dict[str, Any] = {
    "name": "tickwood_python",
    "namespace": "",
    "remappings": [],
    "parameters": {},
}


class Failure(Exception):
    """Ends a node with FAILURE. Its text is the reason that the log and the page show."""

    __module__ = "tickwood"


class Out(Generic[T]):
    """An output port. In a test, pass `Out()` and look at its `value`."""

    __module__ = "tickwood"

    def __init__(self) -> None:
        self.value: T | None = None

    def set(self, value: T) -> None:
        """Writes the port's entry. `None` unsets it."""
        self.value = value


class InOut(Out[T]):
    """A port that is read and written. In a test, pass `InOut(value)`."""

    __module__ = "tickwood"

    def __init__(self, value: T | None = None) -> None:
        self.value = value

    def get(self) -> T:
        """The entry's value, as of the latest tick or `set`."""
        return self.value  # type: ignore[return-value]


class Halted(threading.Event):
    """Tells an action in a thread to stop. `wait(seconds)` sleeps no longer than until then."""

    __module__ = "tickwood"

    def __bool__(self) -> bool:
        return self.is_set()
