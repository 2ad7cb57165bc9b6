"""The sample plugins, and running the command line with them."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from harness.offline import TICKWOOD
from harness.programs import ROOT, TARGET
from harness.trees import run_tree, write_tree

SAMPLES = ROOT / "test/ros/plugins"
PREFIXES = ":".join(os.environ.get(name, "") for name in ("CMAKE_PREFIX_PATH", "AMENT_PREFIX_PATH"))
#: The C++ samples and their host, which are kept from run to run.
BUILD = TARGET / "plugins" / hashlib.sha256(PREFIXES.encode()).hexdigest()[:12]
CACHE = {"XDG_CACHE_HOME": str(BUILD)}


@cache
def _build():
    BUILD.mkdir(parents=True, exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        env = os.environ | CACHE | {"CMAKE_PREFIX_PATH": PREFIXES}
        for arguments in (["-S", SAMPLES, "-B", BUILD, "-Wno-dev"], ["--build", BUILD, "-j2"]):
            subprocess.run(["cmake", *arguments], env=env, check=True)
        if not (BUILD / "version.txt").exists():
            return None
        # The host too, so that no test waits for it.
        (BUILD / "config.yaml").write_text("plugins: [{cpp: sample_nodes}]")
        model = [TICKWOOD, "model", "--config", BUILD / "config.yaml"]
        subprocess.run(model, env=os.environ | CACHE, check=True, stdout=subprocess.DEVNULL)
        return int((BUILD / "version.txt").read_text())


def btcpp_version():
    """Builds the C++ samples, or skips the test."""
    return _build() or pytest.skip("needs BehaviorTree.CPP, which the set-up cannot install")


class Plugin:
    """A copy of one language's sample plugin, in the test's folder."""

    def __init__(self, graph, language):
        self.graph, self.language = graph, language
        self.version = btcpp_version() if language == "cpp" else None
        source = (
            SAMPLES / "sample_nodes.py" if language == "python" else BUILD / "libsample_nodes.so"
        )
        self.file = Path(shutil.copy(source, graph.folder))
        graph.env |= CACHE

    def config(self, more="", **options):
        return f"plugins: [{json.dumps({self.language: self.file.name} | options)}]\n{more}"

    def run(self, main, *arguments, more="", timeout_ms=0, **options):
        """Starts the node."""
        return run_tree(
            self.graph, main, *arguments, config=self.config(more, timeout_ms=timeout_ms), **options
        )

    def simulate(self, main, more="", scenario="{}", trees=None, **options):
        return simulate(self.graph, main, self.config(more, **options), scenario, trees)


class Finished:
    def __init__(self, graph, *arguments, env=None):
        command = [TICKWOOD, *arguments]
        done = subprocess.run(
            command,
            env=graph.env | (env or {}),
            cwd=graph.folder,
            capture_output=True,
            text=True,
            check=False,
            timeout=300,
        )
        self.code, self.out, self.log = done.returncode, done.stdout, done.stderr

    def gives(self, code, *parts):
        """Asserts the exit code, and that each of `parts` was printed."""
        assert self.code == code, self.out + self.log
        for part in parts:
            assert part in self.out + self.log
        return self

    @property
    def ticks(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def entries(self):
        return self.ticks[-1]["blackboard"]


def simulate(graph, main, config, scenario="{}", trees=None):
    write_tree(graph, main, **(trees or {}))
    graph.write("config.yaml", config)
    graph.write("scenario.yaml", scenario)
    files = ["tree.xml", "--config", "config.yaml", "--scenario", "scenario.yaml"]
    return Finished(graph, "simulate", *files, "--format", "jsonl")


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
