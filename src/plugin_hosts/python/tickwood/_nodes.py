"""A node in the tree: its inputs, its outputs and its runs."""

import functools
import traceback
from collections.abc import Callable
from typing import Any

from tickwood._actions import Run
from tickwood._loading import NodeType, Port
from tickwood._ports import Failure, InOut
from tickwood._wire import frame

IDLE, RUNNING, SUCCESS, FAILURE = range(4)

# Most answers are one of these.
DONE = [frame("done", status) for status in range(4)]

# How long a halt waits for a task to take its cancel, so that what it does then comes first.
_CANCEL_SECONDS = 0.05


def describe(error: BaseException) -> str:
    """The exception, then its traceback without the host's own frames."""
    found = traceback.TracebackException.from_exception(error)
    found.stack[:] = [it for it in found.stack if not it.filename.startswith("<tickwood>")]
    return "".join([list(found.format_exception_only())[-1], *found.format()]).strip()


class _LivePort(InOut[Any]):
    def __init__(self, node: "Node", port: Port) -> None:
        self._node, self._port, self._run = node, port, node.run

    def get(self) -> Any:
        value = self._node.inputs.get(self._port.name)
        return None if value is None else self._port.type.to_python(value)

    def set(self, value: Any) -> None:
        try:
            value = None if value is None else self._port.type.to_wire(value)
        except TypeError as error:
            raise TypeError(f"`{self._port.name}`: {error}") from None
        if self._run and self._run.halted:
            return
        self._node.inputs[self._port.name] = self._node.outputs[self._port.name] = value
        if self._run:
            self._node.wake()

    value = property(get, set)


class Node:
    def __init__(self, kind: NodeType, path: str, wake: Callable[[], None]) -> None:
        self.kind, self.path, self.wake = kind, path, wake
        self.code = kind.code
        # By port, as they are on the wire.
        self.inputs: dict[str, Any] = {}
        self.outputs: dict[str, Any] = {}
        self.run: Run | None = None
        self.to_start: Callable[[], Any] | None = None

    def create(self) -> bytes:
        code: Any = self.kind.code
        self.code = code() if isinstance(self.kind.code, type) else code
        return DONE[IDLE]

    def tick(self, status: int, changes: list[Any]) -> bytes:
        for _, name, value in changes:
            # A write that is still on its way is newer.
            if name not in self.outputs:
                self.inputs[name] = value
        if self.kind.kind != "action":
            try:
                result = self.code(**self._arguments())
            except BaseException as error:
                return self._answer(None, error)
            return (
                DONE[FAILURE - result]
                if type(result) is bool and not self.outputs
                else self._answer(result, None)
            )
        if status != RUNNING or self.run is None:
            previous = self.run
            self.run = Run(self.path, self.kind.is_async, previous, self.wake)
            try:
                self.to_start = functools.partial(self.code, **self._arguments())
            except BaseException:
                self.run = previous
                raise
            return DONE[RUNNING]
        if self.run.ended.is_set():
            return self._answer(self.run.result, self.run.error)
        return frame("done", RUNNING, self._take_outputs())

    def start(self) -> None:
        """After the tick's answer has gone, which the action could otherwise hold up."""
        if self.run and self.to_start:
            self.run.start(self.to_start)
        self.to_start = None

    def halt(self) -> bytes:
        if self.run and not self.run.halted and not self.run.ended.is_set():
            self.run.halt()
            self.run.ended.wait(_CANCEL_SECONDS if self.run.is_async else 0)
        return frame("done", IDLE, self._take_outputs())

    def _arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        for port in self.kind.ports:
            if port.direction != "input":
                arguments[port.name] = _LivePort(self, port)
            elif (value := self.inputs.get(port.name)) is not None:
                arguments[port.name] = port.type.to_python(value)
            elif port.is_none_when_unset:
                arguments[port.name] = None
        if self.kind.halted and self.run:
            arguments[self.kind.halted] = self.run.halted
        return arguments

    def _take_outputs(self) -> list[Any]:
        # One at a time, since an action's thread may be adding to them.
        return [[False, name, self.outputs.pop(name)] for name in list(self.outputs)]

    def _answer(self, result: Any, error: BaseException | None) -> bytes:
        outputs = self._take_outputs()
        if isinstance(error, Failure):
            return (
                frame("failed", str(error), outputs)
                if str(error)
                else frame("done", FAILURE, outputs)
            )
        if error is not None:
            return frame("error", describe(error), outputs)
        if getattr(result, "shape", None) == ():
            result = result.item()  # NumPy's comparisons give a boolean of its own.
        if result is not None and not isinstance(result, bool):
            return frame(
                "error", f"a node returns True, False or None, not {type(result).__name__}", outputs
            )
        return frame("done", FAILURE if result is False else SUCCESS, outputs)
