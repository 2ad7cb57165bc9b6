"""The goals of a node that dies are cancelled by its guardian. The server's books are the judge."""

import os
import signal
from pathlib import Path

import pytest

from harness.actions import PATIENT, Worker, work
from harness.guardian import guardian_of, has_ended
from harness.trees import run_tree


def start_goal(ros, *arguments, worker=None, **options):
    worker = worker or Worker(ros)
    node = run_tree(ros, work(PATIENT), *arguments, **options)
    worker.wait_for_books(asked=1, active=1)
    return worker, node


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGABRT], ids=["kill", "abort"])
def test_the_guardian_cancels_the_goal_of_a_process_group_that_dies_and_then_ends(ros, death):
    worker, node = start_goal(ros)
    guardian = guardian_of(node)
    os.killpg(node.pid, death)

    worker.wait_for_books(asked=1, canceled=1)
    ros.wait_until(lambda: has_ended(guardian), "the guardian to end")
    node.wait_for_output("on `/work` has ended")


def test_a_goal_that_is_accepted_only_after_the_death_is_cancelled_too(ros):
    worker = Worker(ros, goals="wait")
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1)
    node.signal(signal.SIGKILL)
    ros.wait_until(lambda: "tickwood_guardian" in ros.node.get_node_names(), "the guardian")

    worker.tell(goals="accept")
    worker.wait_for_books(asked=1, canceled=1)


def test_the_guardian_follows_a_remapping_and_takes_a_name_of_its_own(ros):
    worker = Worker(ros, namespace="/far", cancels="wait")
    _, node = start_goal(ros, "-r", "work:=/far/work", "-r", "__node:=patrol", worker=worker)
    node.signal(signal.SIGKILL)
    ros.wait_until(lambda: "tickwood_guardian" in ros.node.get_node_names(), "the guardian")
    worker.tell(cancels="accept")
    worker.wait_for_books(asked=1, canceled=1)


def test_until_then_it_sleeps_off_the_graph_under_another_name_and_ignores_a_stop(ros):
    worker, node = start_goal(ros)
    guardian = Path(f"/proc/{guardian_of(node)}")

    def wake_ups():
        return [line for line in (guardian / "status").read_text().splitlines() if "ctxt" in line]

    before = wake_ups()
    os.kill(int(guardian.name), signal.SIGTERM)
    assert node.order("halt").success
    assert node.order("start").success
    worker.wait_for_books(asked=2, canceled=1, active=1)

    assert wake_ups() == before
    assert len(list((guardian / "task").iterdir())) == 1
    assert (guardian / "cmdline").read_text().rstrip("\0") == "tickwood_guardian"
    assert sorted(ros.node.get_node_names()) == ["test", "tickwood", "worker"]


def test_an_exit_takes_the_guardian_along(ros):
    _, node = start_goal(ros)
    guardian = guardian_of(node)
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    assert not Path(f"/proc/{guardian}").exists()
    assert "left behind" not in node.output


def test_the_harness_leaves_no_guardian_for_the_next_test(ros):
    _, node = start_goal(ros, worker=Worker(ros, cancels="wait"))
    guardian = guardian_of(node)
    node.signal(signal.SIGKILL)
    ros.wait_until(lambda: "tickwood_guardian" in ros.node.get_node_names(), "the guardian")
    node.close()
    ros.wait_until(lambda: has_ended(guardian), "the guardian to end")
    assert "has not ended" not in node.output


def test_it_can_be_turned_off(ros):
    _, node = start_goal(ros, guardian=False)
    assert guardian_of(node) is None


def test_a_node_whose_guardian_is_killed_says_so_and_goes_on(ros):
    worker, node = start_goal(ros)
    guardian = guardian_of(node)
    os.kill(guardian, signal.SIGKILL)
    ros.wait_until(lambda: has_ended(guardian), "the guardian to die")
    assert node.order("halt").success
    assert node.order("start").success
    worker.wait_for_books(asked=2, canceled=1, active=1)
    node.wait_for_output("the guardian is lost")


def test_it_gives_up_on_a_goal_that_will_not_stop(ros):
    worker = Worker(ros, cancels="refuse")
    node = run_tree(ros, work('server_timeout_ms="60000" cancel_timeout_ms="300"'))
    worker.wait_for_books(asked=1, active=1)
    guardian = guardian_of(node)
    node.signal(signal.SIGKILL)
    ros.wait_until(lambda: has_ended(guardian), "the guardian to end")
    node.wait_for_output("a goal on `/work` has not ended")
    assert worker.books["refused"] > 1
