"""Nodes that `sample_nodes.cpp` has too."""

import asyncio
import ctypes
import enum
import os

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid

import tickwood
from tickwood import InOut, Out


class Colour(enum.IntEnum):
    RED = 1
    GREEN = 2


@tickwood.condition
def Even(n: int) -> bool:
    """Succeeds for an even number."""
    return n % 2 == 0


@tickwood.condition
def IsGreen(colour: Colour) -> bool:
    return colour is Colour.GREEN


@tickwood.sync_action
def Double(n: int, twice: Out[int], by: int = 2) -> None:
    twice.set(n * by)


@tickwood.sync_action
def Append(items: InOut[list[float]], item: float) -> None:
    items.set([*items.get(), item])


@tickwood.sync_action
class Count:
    def __init__(self):
        self.calls = 0

    def __call__(self, calls: Out[int]) -> None:
        self.calls += 1
        calls.set(self.calls)


@tickwood.sync_action
def Say(text: str, pid: Out[int]) -> None:
    print(text)
    pid.set(os.getpid())


@tickwood.action
async def Work(msec: int, done: Out[bool]) -> None:
    print("work began")
    try:
        await asyncio.sleep(msec / 1000)
    except asyncio.CancelledError:
        print("work was halted")
        raise
    done.set(True)


@tickwood.sync_action
def Throw() -> None:
    raise RuntimeError("the gripper is on fire")


@tickwood.sync_action
def Crash() -> None:
    ctypes.string_at(0)


@tickwood.sync_action
def Hang(freeze: bool = False) -> None:
    print(f"hanging in {os.getpid()}")
    # `PyDLL` keeps the interpreter's lock, so no other thread runs either.
    while True:
        (ctypes.PyDLL if freeze else ctypes.CDLL)(None).pause()


@tickwood.sync_action
def Shift(pose: PoseStamped, shifted: Out[PoseStamped]) -> None:
    pose.pose.position.x += 1
    shifted.set(pose)


@tickwood.sync_action
def MarkLastCell(map: OccupancyGrid, marked: Out[OccupancyGrid]) -> None:
    map.data[-1] = 100
    marked.set(map)
