"""What a tree makes of servers that misbehave."""

import signal

import pytest
from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_action_status_default
from rclpy.task import Future
from test_msgs.action import Fibonacci

from harness.actions import IMPATIENT_TO_CANCEL, PATIENT, Worker, work
from harness.trees import run_tree


def assert_fails_with(node, outcome):
    node.wait_for_output(node.wait_for_node("work", "FAILURE")["reason"])
    assert node.get("outcome") == outcome


def test_feedback_and_the_result_reach_the_blackboard(ros):
    worker = Worker(ros)
    node = run_tree(ros, work(f'feedback.sequence="{{so_far}}" result="{{result}}" {PATIENT}'))
    ros.wait_until(lambda: node.get("so_far") == [7], "the feedback")
    worker.tell(ending="succeed")
    node.wait_for_status("SUCCESS")
    assert node.get("result.sequence") == [7, 8]
    assert node.get("outcome") == "succeeded"


@pytest.mark.parametrize(
    ("habit", "outcome"), [({"goals": "reject"}, "rejected"), ({"ending": "abort"}, "aborted")]
)
def test_a_goal_that_the_server_turns_down_fails_with_the_reason(ros, habit, outcome):
    worker = Worker(ros, **habit)
    assert_fails_with(run_tree(ros, work(PATIENT)), outcome)
    assert worker.books == {"asked": 1, outcome: 1}


def test_accept_and_succeed_if_judge_a_result_which_is_written_whatever_the_outcome(ros):
    worker = Worker(ros, ending="abort")
    judged = 'accept="{accept}" succeed_if="result.sequence[1] == wanted" result.sequence="{got}"'
    node = run_tree(
        ros, work(f"{judged} {PATIENT}"), blackboard={"accept": "succeeded", "wanted": 8}
    )
    assert_fails_with(node, "aborted")
    assert node.get("got") == [7, 8]

    node.set("accept", "succeeded;aborted")
    assert node.order("start").success
    node.wait_for_status("SUCCESS")
    assert node.get("outcome") == "aborted"

    node.set("wanted", 9)
    worker.tell(ending="wait")
    assert node.order("start").success
    worker.wait_for_books(asked=3, aborted=2, active=1)
    assert (node.get("got"), node.get("outcome")) == (None, None)
    worker.tell(ending="succeed")
    assert_fails_with(node, "check_failed")


def test_a_result_is_awaited_while_the_server_tidies_up_after_its_success(ros):
    async def execute(goal):
        goal.succeed()
        tidy = Future()
        timer = ros.node.create_timer(3, lambda: tidy.set_result(None))
        await tidy
        timer.cancel()
        return Fibonacci.Result(sequence=[1])

    ActionServer(ros.node, Fibonacci, "work", execute, callback_group=ReentrantCallbackGroup())
    node = run_tree(ros, work(f'result.sequence="{{got}}" {PATIENT}'))
    node.wait_for_status("SUCCESS")
    assert node.get("got") == [1]


def test_a_goal_that_someone_else_cancels_fails(ros):
    worker = Worker(ros)
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1, active=1)
    ros.call(CancelGoal, "work/_action/cancel_goal", repeatable=True)
    assert_fails_with(node, "canceled")


def test_a_missing_server_fails_only_the_node_that_needs_it(ros):
    missing = work('server_timeout_ms="100"')
    node = run_tree(ros, f"<Fallback>{missing}<AlwaysSuccess/></Fallback>")
    node.wait_for_status("SUCCESS")
    assert_fails_with(node, "no_server")


def test_a_server_may_start_after_the_tree(ros):
    node = run_tree(ros, work(PATIENT))
    node.wait_for_status("RUNNING")
    worker = Worker(ros, goals="wait")
    worker.wait_for_books(asked=1)
    worker.tell(ending="succeed", goals="accept")
    node.wait_for_status("SUCCESS")


def test_a_refused_cancel_keeps_the_next_goal_back_and_is_repeated(ros):
    worker = Worker(ros, cancels="refuse")
    node = run_tree(ros, work(IMPATIENT_TO_CANCEL))
    worker.wait_for_books(asked=1, active=1)
    assert node.order("halt").success
    assert node.order("start").success
    assert_fails_with(node, "cancel_failed")
    node.wait_for_output("refused")
    node.wait_for_cancel("work", "cancel_failed")
    assert node.nodes["work"]["level"] == DiagnosticStatus.ERROR

    worker.tell(cancels="accept")
    node.wait_for_cancel("work", "canceled")
    assert worker.books["asked"] == 1


def test_a_server_that_refuses_to_cancel_does_not_keep_the_node_from_exiting(ros):
    worker = Worker(ros, cancels="refuse")
    node = run_tree(ros, work(IMPATIENT_TO_CANCEL))
    worker.wait_for_books(asked=1, active=1)
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    ros.wait_until(lambda: "refused" in worker.books, "the cancel")


@pytest.mark.parametrize("death", [signal.SIGINT, signal.SIGKILL], ids=lambda death: death.name)
def test_a_server_that_dies_fails_its_goal(ros, death):
    worker = Worker(ros)
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1, active=1)
    worker.signal(death)
    assert_fails_with(node, "server_lost")


def test_a_restarted_server_fails_the_old_goal_and_gets_the_next(ros):
    first = Worker(ros)
    node = run_tree(ros, work(PATIENT))
    first.wait_for_books(asked=1, active=1)
    first.signal(signal.SIGKILL)
    second = Worker(ros, name="second", ending="succeed")
    assert_fails_with(node, "server_lost")

    assert node.order("start").success
    node.wait_for_status("SUCCESS")
    assert second.books == {"asked": 1, "succeeded": 1}


def test_a_goal_waits_for_a_server_that_has_only_just_left(ros):
    first = Worker(ros, ending="succeed")
    node = run_tree(ros, work(PATIENT))
    node.wait_for_status("SUCCESS")
    first.signal(signal.SIGINT)
    first.wait()
    assert node.order("start").success
    node.wait_for_status("RUNNING")

    second = Worker(ros, name="second", ending="succeed")
    node.wait_for_status("SUCCESS")
    assert second.books == {"asked": 1, "succeeded": 1}


class MuteServer:
    """Speaks the action protocol by hand. The status topic is right, but no reply ever comes,
    unless it is to say that a goal is unknown."""

    def __init__(self, ros, knows_its_goals=True):
        self._knows_its_goals = knows_its_goals
        #: The ID in each request, by service.
        self.heard = {"send_goal": [], "get_result": [], "cancel_goal": []}
        self.status = self.open_status(ros)
        self._serve(ros, Fibonacci.Impl.SendGoalService, "send_goal")
        self._serve(ros, Fibonacci.Impl.GetResultService, "get_result")
        self.cancel_service = self._serve(ros, CancelGoal, "cancel_goal")

    @staticmethod
    def open_status(ros):
        qos = qos_profile_action_status_default
        return ros.node.create_publisher(GoalStatusArray, "work/_action/status", qos)

    def _serve(self, ros, service_type, name):
        async def answer(request, response):
            self.heard[name].append(getattr(request, "goal_info", request).goal_id)
            if name != "get_result" or self._knows_its_goals:
                await Future()
            return response

        group = ReentrantCallbackGroup()
        path = f"work/_action/{name}"
        return ros.node.create_service(service_type, path, answer, callback_group=group)

    def show(self, goal_id, status):
        listed = GoalStatus(goal_info=GoalInfo(goal_id=goal_id), status=status)
        self.status.publish(GoalStatusArray(status_list=[listed]))


def test_the_status_topic_stands_in_for_lost_replies(ros):
    server = MuteServer(ros)
    node = run_tree(ros, work(PATIENT))
    [goal_id] = ros.wait_until(lambda: server.heard["send_goal"], "the goal")
    server.show(goal_id, GoalStatus.STATUS_EXECUTING)
    ros.wait_until(lambda: goal_id in server.heard["get_result"], "a request for the result")

    server.show(goal_id, GoalStatus.STATUS_SUCCEEDED)
    node.wait_for_status("SUCCESS")
    node.wait_for_output("its result did not come")


def test_a_server_is_not_lost_while_its_status_topic_stays(ros):
    server = MuteServer(ros)
    node = run_tree(ros, work(PATIENT))
    [goal_id] = ros.wait_until(lambda: server.heard["send_goal"], "the goal")
    ros.node.destroy_service(server.cancel_service)

    # With no reply to come, this end takes many looks at the graph.
    server.show(goal_id, GoalStatus.STATUS_SUCCEEDED)
    node.wait_for_status("SUCCESS")


def test_a_halted_goal_whose_acceptance_was_lost_is_cancelled_by_its_id(ros):
    server = MuteServer(ros)
    node = run_tree(ros, work(PATIENT))
    [goal_id] = ros.wait_until(lambda: server.heard["send_goal"], "the goal")
    assert node.order("halt").success
    node.wait_for_status("HALTED")

    server.show(goal_id, GoalStatus.STATUS_EXECUTING)
    ros.wait_until(lambda: server.heard["get_result"], "the acceptance to be seen")
    ros.wait_until(lambda: goal_id in server.heard["cancel_goal"], "the cancel")

    server.show(goal_id, GoalStatus.STATUS_CANCELED)
    node.wait_for_cancel("work", "canceled")


def test_a_goal_that_its_server_twice_disowns_fails_and_is_cancelled_all_the_same(ros):
    server = MuteServer(ros, knows_its_goals=False)
    node = run_tree(ros, work(PATIENT))
    [goal_id] = ros.wait_until(lambda: server.heard["send_goal"], "the goal")
    server.show(goal_id, GoalStatus.STATUS_EXECUTING)

    assert_fails_with(node, "server_lost")
    assert server.heard["get_result"] == [goal_id] * 2
    ros.wait_until(lambda: goal_id in server.heard["cancel_goal"], "the cancel")


def test_a_goal_is_cancelled_when_its_server_only_seems_lost(ros):
    server = MuteServer(ros)
    node = run_tree(ros, work(PATIENT))
    [goal_id] = ros.wait_until(lambda: server.heard["send_goal"], "the goal")
    ros.node.destroy_publisher(server.status)

    assert_fails_with(node, "server_lost")
    ros.wait_until(lambda: goal_id in server.heard["cancel_goal"], "the cancel")


def test_a_second_server_of_the_same_name_is_named_and_the_goal_cancelled(ros):
    first = Worker(ros)
    node = run_tree(ros, work(PATIENT), on_finish="exit")
    first.wait_for_books(asked=1, active=1)
    # All that shows of a second server, until its services are discovered.
    MuteServer.open_status(ros)

    assert node.wait() == 1
    node.wait_for_output("a new server of `/work` has appeared")
    first.wait_for_books(asked=1, canceled=1)


def test_two_names_for_one_action_get_a_warning(ros):
    absolute = work(name="other").replace('action="work"', 'action="/work"')
    node = run_tree(ros, f"<Sequence>{work()}{absolute}</Sequence>")
    node.wait_for_output("`work` and `/work` are one action")
