"""A program that a test has started."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path


class Process:
    """Runs in a process group of its own, so that closing it ends its children too."""

    def __init__(self, graph, command, *, env=None, cwd=None):
        self.graph = graph
        self.command = [str(word) for word in command]
        self._log = graph.folder / f"process{len(graph.processes)}.log"
        with self._log.open("wb") as log:
            self._popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=graph.env | (env or {}),
                cwd=cwd or graph.folder,
                start_new_session=True,
            )
        graph.processes.append(self)

    @property
    def pid(self):
        return self._popen.pid

    @property
    def output(self):
        """Standard output and standard error so far."""
        return self._log.read_text(errors="replace")

    @property
    def running(self):
        return self._popen.poll() is None

    def signal(self, number):
        self._popen.send_signal(number)

    def wait(self, **deadline):
        """Returns the exit code, which is negative after death by a signal."""
        self.graph.wait_until(lambda: not self.running, f"{self.command[0]} to exit", **deadline)
        return self._popen.returncode

    def wait_for_output(self, text):
        self.graph.wait_until(lambda: not self.running or text in self.output, repr(text))
        assert text in self.output, f"{self.command[0]} exited without printing {text!r}"

    def close(self):
        # A killed process leaves its DDS shared memory behind, so ask first.
        self._signal_group(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout=10)
        self._signal_group(signal.SIGKILL)
        self._popen.wait()
        # A guardian has left the group, and the next test on this domain would meet it.
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "fd/2").readlink() == self._log.resolve():
                    os.kill(int(process.name), signal.SIGKILL)

    def _signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)
