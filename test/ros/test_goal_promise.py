"""Every goal that the node sends ends or is cancelled. The server's own books are the judge."""

import random
import signal
import time

import pytest
from std_srvs.srv import Trigger

from harness import PROGRAMS
from harness.actions import IMPATIENT_TO_CANCEL, PATIENT, Worker, work
from harness.trees import FOREVER, run_tree, write_tree

FAULTY_NODES = [PROGRAMS / "examples/faulty_nodes"]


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
    node.wait_for_cancel("work", "canceled")
    node.wait_for_output("on `work` was cancelled")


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
    node.wait_for_cancel("work", "canceled")
    assert "never_set" in node.nodes["Script"]["reason"]


def test_an_error_during_a_halt_does_not_spare_the_goal(ros):
    worker, node = start_goal(ros, work(f'_onHalted="x := never_set" {PATIENT}'))
    assert node.order("halt").success
    worker.wait_for_books(asked=1, canceled=1)
    node.wait_for_status("ERROR")
    node.wait_for_cancel("work", "canceled")
    assert "never_set" in node.nodes["work"]["reason"]


def test_a_panic_in_a_users_node_cancels_the_goal_before_the_exit(ros):
    worker, node = start_goal(
        ros,
        beside_work("<Panic/>"),
        blackboard={"go": False},
        on_finish="exit",
        program=FAULTY_NODES,
    )
    node.set("go", True)
    assert node.wait() == 3
    assert worker.books == {"asked": 1, "canceled": 1}
    node.wait_for_output("the gripper fell off")


def test_a_panic_while_a_reload_builds_a_users_node_only_refuses_the_reload(ros):
    worker, node = start_goal(ros, program=FAULTY_NODES)
    write_tree(ros, "<PanicWhenBuilt/>", node.tree_file.name)
    assert "panicked: no gripper" in node.order("reload").message
    worker.tell(ending="succeed")
    node.wait_for_status("SUCCESS")


def test_a_panic_while_a_reload_drops_a_users_node_cancels_the_goal(ros):
    tree = f"<Sequence><PanicWhenDropped/>{work(PATIENT)}</Sequence>"
    worker, node = start_goal(ros, tree, program=FAULTY_NODES)
    write_tree(ros, FOREVER, node.tree_file.name)
    reload = ros.node.create_client(Trigger, f"{node.name}/reload")
    ros.wait_until(reload.service_is_ready, "the service")
    reload.call_async(Trigger.Request())
    assert node.wait() == 3
    worker.wait_for_books(asked=1, canceled=1)


def test_a_pause_cancels_the_goal_and_a_resume_sends_it_again(ros):
    tree = work(f'_onHalted="halted := true" {PATIENT}')
    worker, node = start_goal(ros, tree, blackboard={"halted": False})
    assert node.order("pause").success
    node.wait_for_status("PAUSED")
    worker.wait_for_books(asked=1, canceled=1)

    worker.tell(ending="succeed")
    assert node.order("resume").success
    node.wait_for_status("SUCCESS")
    assert worker.books == {"asked": 2, "canceled": 1, "succeeded": 1}
    assert node.get("halted") is False


def test_a_goal_that_succeeds_despite_a_pause_is_not_sent_again(ros):
    worker, node = start_goal(ros)
    worker.tell(cancels="wait")
    assert node.order("pause").success
    worker.tell(ending="succeed")
    node.wait_for_cancel("work", "succeeded")

    assert node.order("resume").success
    node.wait_for_status("SUCCESS")
    assert worker.books == {"asked": 1, "succeeded": 1}


def test_a_reload_cancels_the_goal_of_the_old_tree(ros):
    worker, node = start_goal(ros)
    write_tree(ros, FOREVER, node.tree_file.name)
    assert node.order("reload").success
    worker.wait_for_books(asked=1, canceled=1)
    node.wait_for_node("forever", "RUNNING")


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name
)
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


def test_an_exit_asks_once_more_for_a_goal_whose_cancel_was_refused(ros):
    worker, node = start_goal(ros, work(IMPATIENT_TO_CANCEL))
    worker.tell(cancels="refuse")
    assert node.order("halt").success
    node.wait_for_cancel("work", "cancel_failed")
    # The last cancel may be the only one that the server would heed.
    node.signal(signal.SIGSTOP)
    worker.tell(cancels="accept")
    node.signal(signal.SIGINT)
    node.signal(signal.SIGCONT)
    assert node.wait() == 0
    ros.wait_until(lambda: worker.books.get("canceled") == 1, "the goal to be cancelled")


def test_a_signal_ends_more_goals_than_the_servers_queue_holds(ros):
    worker = Worker(ros)
    node = run_tree(ros, f"<Parallel>{work(PATIENT) * 60}</Parallel>")
    worker.wait_for_books(asked=60, active=60, overlapping=59)
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    assert worker.books == {"asked": 60, "canceled": 60, "overlapping": 59}


def test_under_nohup_a_hang_up_leaves_the_goal_alone(ros):
    worker, node = start_goal(ros, program=["nohup", PROGRAMS / "tickwood_node"])
    node.signal(signal.SIGHUP)
    worker.tell(ending="succeed")
    node.wait_for_status("SUCCESS")


def test_wait_for_cancels_runs_until_the_goal_has_stopped_and_fails_if_it_does_not(ros):
    drive = work('server_timeout_ms="60000" cancel_timeout_ms="{patience}"')
    stop = '<Sequence _skipIf="go"><WaitForCancels name="wait"/></Sequence>'
    tree = f'<ReactiveFallback><ScriptCondition code="false"/>{stop}{drive}</ReactiveFallback>'
    worker, node = start_goal(ros, tree, blackboard={"go": True, "patience": 60000})
    worker.tell(cancels="wait")
    node.set("go", False)
    node.wait_for_cancel("work", "pending")
    node.wait_for_node("wait", "RUNNING")
    worker.tell(cancels="accept")
    node.wait_for_status("SUCCESS")
    assert worker.books == {"asked": 1, "canceled": 1}

    worker.tell(cancels="wait")
    node.set("patience", 100)
    node.set("go", True)
    assert node.order("start").success
    worker.wait_for_books(asked=2, canceled=1, active=1)
    node.set("go", False)
    node.wait_for_output("`wait` failed: a halted goal did not end")


def test_a_branch_that_takes_over_sends_its_goal_once_the_halted_one_has_ended(ros):
    urgent = work(f'_skipIf="!urgent" {PATIENT}', name="urgent")
    tree = f"<ReactiveSequence>{urgent}{work(PATIENT)}</ReactiveSequence>"
    worker, node = start_goal(ros, tree, blackboard={"urgent": False})
    worker.tell(cancels="wait")
    node.set("urgent", True)
    node.wait_for_node("urgent", "RUNNING")
    assert worker.books == {"asked": 1, "active": 1}

    worker.tell(cancels="accept")
    worker.wait_for_books(asked=2, canceled=1, active=1)


def test_a_thousand_halts_at_random_moments_leave_no_goal_active(ros):
    node = run_tree(ros, work('server_timeout_ms="60000" cancel_timeout_ms="5000"'))
    node.wait_for_status("RUNNING")
    moments = random.Random(4)

    def cycle(times):
        for _ in range(times):
            node.order("halt")
            assert node.order("start").success
            time.sleep(moments.uniform(0, 0.02))

    # The server starts late, is slow, rejects, aborts and refuses, and is killed and restarted.
    cycle(20)
    first = Worker(ros, jitter_ms=4, fickle=True)
    ros.wait_until(lambda: first.books, "a first goal")
    cycle(380)
    assert "overlapping" not in first.books
    first.signal(signal.SIGKILL)
    cycle(20)
    second = Worker(ros, name="second", jitter_ms=4, fickle=True)
    ros.wait_until(lambda: cycle(1) or second.books, "a goal for the new server")
    cycle(580)
    node.order("halt")

    endings = {"canceled", "succeeded", "aborted", "rejected"}

    def all_have_ended():
        books = second.books
        return books["asked"] == sum(books.get(ending, 0) for ending in endings)

    ros.wait_until(all_have_ended, "every goal to end")
    print(second.books)
    assert set(second.books) == {"asked", "refused", *endings}
    assert node.running
