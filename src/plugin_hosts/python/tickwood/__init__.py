"""Behavior tree nodes in Python, for tickwood.

    @tickwood.condition
    def Even(n: int) -> bool:
        return n % 2 == 0

The function's name is the node's ID, and its parameters are the ports. A node with state is a class
whose `__call__` has the ports. The decorators give back what they got, so a test can call it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tickwood._ports import DECLARED, Failure, Halted, InOut, Out

if TYPE_CHECKING:
    from rclpy.node import Node

__all__ = ["Failure", "Halted", "InOut", "Out", "action", "condition", "node", "sync_action"]

_Code = TypeVar("_Code", bound=Callable[..., Any])


def condition(code: _Code) -> _Code:
    """Declares a node that only looks. `True` or `None` is SUCCESS, and `False` is FAILURE."""
    DECLARED.append(("condition", code))
    return code


def sync_action(code: _Code) -> _Code:
    """Declares a node that does its work within the tick."""
    DECLARED.append(("sync_action", code))
    return code


def action(code: _Code) -> _Code:
    """Declares a node that is RUNNING until it returns.

    A halt cancels an `async def`. A plain `def` runs in a thread, and may take a `Halted`.
    """
    DECLARED.append(("action", code))
    return code


def node() -> "Node":
    """A spinning rclpy node with tickwood's namespace, remappings and parameters."""
    from tickwood import _ros

    return _ros.node()
