"""Runs real programs on a ROS graph of their own. Tests get one from the `ros` fixture."""

from harness.graph import LATCHED, RELIABLE, Graph
from harness.process import Process
from harness.programs import CRAWL, FAST, PROGRAMS, ROOT, TARGET, TREES, Robot, Tickwood, items

__all__ = [
    "CRAWL",
    "FAST",
    "LATCHED",
    "PROGRAMS",
    "RELIABLE",
    "ROOT",
    "TARGET",
    "TREES",
    "Graph",
    "Process",
    "Robot",
    "Tickwood",
    "items",
]
