"""Runs real programs on a ROS graph of their own. Tests get one from the `ros` fixture."""

from harness.graph import LATCHED, RELIABLE, Graph
from harness.process import Process
from harness.programs import PROGRAMS, ROOT, TREES, Robot, Tickwood

__all__ = [
    "LATCHED",
    "PROGRAMS",
    "RELIABLE",
    "ROOT",
    "TREES",
    "Graph",
    "Process",
    "Robot",
    "Tickwood",
]
