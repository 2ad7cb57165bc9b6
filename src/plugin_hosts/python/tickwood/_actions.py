"""Actions under way, each in a thread or as a task."""

import functools
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tickwood._ports import Failure, Halted

if TYPE_CHECKING:
    import asyncio


@functools.cache
def _event_loop() -> "asyncio.AbstractEventLoop":
    # Only now, since importing it takes longer than all the rest of a start.
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="actions", daemon=True).start()
    return loop


class Run:
    """One run of an action. It begins once the node's last has ended, so that two never overlap."""

    def __init__(
        self, name: str, is_async: bool, previous: "Run | None", wake: Callable[[], None]
    ) -> None:
        self.halted = Halted()
        self.ended = threading.Event()
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_async = is_async
        self.name, self._previous, self._wake = name, previous, wake
        self._task: asyncio.Task[None] | None = None

    def start(self, code: Callable[[], Any]) -> None:
        if self.is_async and (self._previous is None or self._previous.ended.is_set()):
            self._start_task(code)
        else:
            threading.Thread(target=self._run, args=(code,), name=self.name, daemon=True).start()

    def halt(self) -> None:
        self.halted.set()
        if self.is_async:
            _event_loop().call_soon_threadsafe(self._cancel)

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _run(self, code: Callable[[], Any]) -> None:
        if self._previous and not self._previous.ended.wait(1):
            logging.warning("`%s` waits for its last run, which goes on after its halt", self.name)
            self._previous.ended.wait()
        if self.is_async:
            return self._start_task(code)
        self._previous = None
        try:
            self.result = None if self.halted else code()
        except BaseException as error:
            self.error = error
        self._end()

    def _start_task(self, code: Callable[[], Any]) -> None:
        async def run() -> None:
            import asyncio

            self._task = asyncio.current_task()
            try:
                self.result = None if self.halted else await code()
            except BaseException as error:
                if not (self.halted and isinstance(error, asyncio.CancelledError)):
                    self.error = error
            self._end()

        self._previous = None
        _event_loop().call_soon_threadsafe(lambda: _event_loop().create_task(run()))

    def _end(self) -> None:
        if self.halted and self.error and not isinstance(self.error, Failure):
            logging.error("`%s` raised after its halt", self.name, exc_info=self.error)
        self.ended.set()
        self._wake()
