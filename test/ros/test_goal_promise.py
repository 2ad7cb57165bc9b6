"""Every goal that the node sends ends or is cancelled. The server's own books are the judge."""

import random
import signal
import time

import pytest
from std_srvs.srv import Trigger

from harness import PROGRAMS
from harness.actions import Worker, work
from harness.trees import FOREVER, run_tree, write_tree

# So long that only a test which asks for a time-out gets one, however busy the machine is.
PATIENT = 'server_timeout_ms="60000" cancel_timeout_ms="60000"'


def start_goal(ros, tree=None, **options):
    """Returns the server and the node, with one goal under way."""
    worker = Worker(ros)
    node = run_tree(ros, tree or work(PATIENT), **options)
    worker.wait_for_books(asked=1, active=1)
    return worker, node


def beside_work(node):
    """A tree that ticks `node` once `go` is true, while a goal is under way."""
    return (
        f'<Parallel>{work(PATIENT)}<Precondition if="go" else="RUNNING">{node}</Precondition>'
        "</Parallel>"
    )


def test_a_halt_before_there_is_a_server_sends_nothing_later(ros):
    node = run_tree(ros, work(PATIENT))
    node.wait_for_status("RUNNING")
    assert node.order("halt").success
    worker = Worker(ros, ending="succeed")

    assert node.order("start").success
    node.wait_for_status("SUCCESS")
    assert worker.books == {"asked": 1, "succeeded": 1}


def test_a_halt_during_acceptance_cancels_the_goal_once_it_is_accepted(ros):
    worker = Worker(ros, goals="wait")
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1)
    assert node.order("halt").success
    node.wait_for_status("HALTED")

    worker.tell(goals="accept")
    worker.wait_for_books(asked=1, canceled=1)


def test_a_halt_after_acceptance_cancels_the_goal(ros):
    worker, node = start_goal(ros)
    assert node.order("halt").success
    worker.wait_for_books(asked=1, canceled=1)
    node.wait_for_node("work", "HALTED")


def run_once(ros, attributes):
    """Returns the server and the node after a first goal, so that discovery takes no more time."""
    worker = Worker(ros, ending="succeed")
    node = run_tree(ros, work(attributes), blackboard={"patience": 60000})
    node.wait_for_status("SUCCESS")
    return worker, node


def test_an_acceptance_after_every_time_out_is_still_cancelled(ros):
    worker, node = run_once(ros, 'server_timeout_ms="{patience}" cancel_timeout_ms="100"')
    worker.tell(goals="wait", ending="wait")
    node.set("patience", 500)
    assert node.order("start").success
    node.wait_for_output("did not end within 100 ms")
    assert node.get("outcome") == "no_server"

    worker.tell(goals="accept")
    worker.wait_for_books(asked=2, succeeded=1, canceled=1)


def test_a_time_out_cancels_the_goal(ros):
    worker, node = run_once(ros, f'timeout_ms="{{patience}}" {PATIENT}')
    worker.tell(ending="wait")
    node.set("patience", 500)
    assert node.order("start").success
    assert node.wait_for_node("work", "FAILURE")["reason"]
    assert node.get("outcome") == "timeout"
    worker.wait_for_books(asked=2, succeeded=1, canceled=1)


def test_a_tick_error_cancels_the_goal_before_the_exit(ros):
    tree = beside_work('<Script code="x := never_set + 1"/>')
    worker, node = start_goal(ros, tree, blackboard={"go": False}, on_finish="exit")
    node.set("go", True)
    assert node.wait() == 3
    assert worker.books == {"asked": 1, "canceled": 1}
    node.wait_for_status("ERROR")


def test_a_panic_in_a_users_node_cancels_the_goal_before_the_exit(ros):
    program = [PROGRAMS / "examples/faulty_nodes"]
    worker, node = start_goal(
        ros, beside_work("<Panic/>"), blackboard={"go": False}, on_finish="exit", program=program
    )
    node.set("go", True)
    assert node.wait() == 3
    assert worker.books == {"asked": 1, "canceled": 1}
    assert "the gripper fell off" in node.output


def test_a_panic_while_a_reload_builds_a_users_node_cancels_the_goal(ros):
    worker, node = start_goal(ros, program=[PROGRAMS / "examples/faulty_nodes"])
    write_tree(ros, "<PanicWhenBuilt/>", node.tree_file.name)
    reload = ros.node.create_client(Trigger, f"{node.name}/reload")
    ros.wait_until(reload.service_is_ready, "the service")
    reload.call_async(Trigger.Request())
    assert node.wait() == 3
    worker.wait_for_books(asked=1, canceled=1)


def test_a_pause_cancels_the_goal_and_a_resume_sends_it_again(ros):
    worker, node = start_goal(ros)
    assert node.order("pause").success
    node.wait_for_status("PAUSED")
    worker.wait_for_books(asked=1, canceled=1)

    worker.tell(ending="succeed")
    assert node.order("resume").success
    node.wait_for_status("SUCCESS")
    assert worker.books == {"asked": 2, "canceled": 1, "succeeded": 1}


def test_a_reload_cancels_the_goal_of_the_old_tree(ros):
    worker, node = start_goal(ros)
    write_tree(ros, FOREVER, node.tree_file.name)
    assert node.order("reload").success
    worker.wait_for_books(asked=1, canceled=1)
    node.wait_for_node("forever", "RUNNING")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_signal_waits_until_the_goal_has_stopped(ros, stop):
    worker, node = start_goal(ros)
    worker.tell(cancels="wait")
    node.signal(stop)
    node.wait_for_status("HALTED")
    assert not node.order("start").success

    worker.tell(cancels="accept")
    assert node.wait() == 0
    assert worker.books == {"asked": 1, "canceled": 1}


def test_a_signal_waits_for_a_goal_that_is_not_yet_accepted(ros):
    worker = Worker(ros, goals="wait")
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1)
    node.signal(signal.SIGTERM)
    node.wait_for_status("HALTED")

    worker.tell(goals="accept")
    assert node.wait() == 0
    assert worker.books == {"asked": 1, "canceled": 1}


def test_a_thousand_halts_at_random_moments_leave_no_goal_active(ros):
    worker = Worker(ros, jitter_ms=6)
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1, active=1)
    moments = random.Random(4)
    for cycle in range(1000):
        # In every other hundred, goals end by themselves, so that cancels race results.
        if cycle % 100 == 0:
            worker.tell(ending="succeed" if cycle % 200 == 0 else "wait")
        node.order("halt")
        assert node.order("start").success
        time.sleep(moments.uniform(0, 0.025))
    assert node.order("halt").success

    def all_have_ended():
        books = worker.books
        return books["asked"] == books["canceled"] + books["succeeded"]

    ros.wait_until(all_have_ended, "every goal to end")
    assert set(worker.books) == {"asked", "canceled", "succeeded"}
    assert node.running
