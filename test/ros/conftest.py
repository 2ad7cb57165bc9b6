import fcntl
import os
import random
import signal
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, Graph
from harness.distribution import THIS_MACHINE_ONLY
from harness.pages import not_run_by

# The upper of Linux's two usable ranges, which robots seldom take.
DOMAINS = range(215, 233)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fails a test that an example in the docs names, unless it ran that example."""
    result = yield
    test = f"{item.path.relative_to(ROOT)}::{item.originalname}"
    if left_out := not_run_by(test, item.funcargs.get("ros")):
        pytest.fail("\n".join(["the docs say that this test runs:", *left_out]), pytrace=False)
    return result


@pytest.fixture(scope="session", autouse=True)
def stay_on_this_machine(tmp_path_factory):
    os.environ.update(THIS_MACHINE_ONLY)
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("log"))
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def let_programs_hear_signals():
    """A program inherits an ignored signal, as under `nohup`, but not a handler."""
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def domain():
    """A ROS domain that no other test of this user holds, in this run or another."""
    for number in random.SystemRandom().sample(DOMAINS, len(DOMAINS)):
        path = Path(tempfile.gettempdir(), f"tickwood-{os.getuid()}-domain-{number}.lock")
        with path.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield number
            return
    pytest.fail(f"all {len(DOMAINS)} test domains are in use")


@pytest.fixture
def ros(domain, tmp_path):
    graph = Graph(domain, tmp_path)
    yield graph
    graph.close()
