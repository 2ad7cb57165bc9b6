"""The node's second process."""

from contextlib import suppress
from pathlib import Path


def stat(pid):
    """The fields from the state on, or None if there is no such process."""
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return None


def guardian_of(node):
    """The ID of the node's one child, or None."""
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return next((pid for pid in pids if (stat(pid) or "??")[1] == str(node.pid)), None)


def has_ended(pid):
    """Nobody may reap an orphan."""
    return (stat(pid) or "Z")[0] == "Z"
