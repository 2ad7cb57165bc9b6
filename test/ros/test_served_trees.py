"""Trees as action servers, called by a stock client and by another node."""

import signal

import pytest
from action_msgs.msg import GoalInfo, GoalStatusArray
from action_msgs.srv import CancelGoal
from btcpp_ros2_interfaces.action import ExecuteTree
from btcpp_ros2_interfaces.msg import NodeStatus
from btcpp_ros2_interfaces.srv import GetTrees
from builtin_interfaces.msg import Time
from test_msgs.action import Fibonacci
from unique_identifier_msgs.msg import UUID

from harness import CRAWL, LATCHED, Robot
from harness.actions import FIBONACCI, IMPATIENT_TO_CANCEL, PATIENT, Caller, Worker, work
from harness.programs import GOAL_STATES
from harness.trees import FOREVER, run_tree, write_tree

RELAY = (
    f'<RosAction action="work" type="{FIBONACCI}" goal="{{goal}}" feedback="{{feedback}}"'
    f' result="{{result}}" {PATIENT}/>'
)


def serve(ros, tree, on_busy="reject", **options):
    config = f"serve: {{job: {{type: {FIBONACCI}, tree: Main, on_busy: {on_busy}}}}}"
    node = run_tree(ros, tree, config=config, **options)
    return node, Caller(ros, Fibonacci, f"{options.get('namespace', '')}/job")


def test_a_served_tree_reads_the_goal_and_writes_feedback_and_the_result(ros):
    worker = Worker(ros)
    _, caller = serve(ros, RELAY)
    goal = caller.send(order=3)
    assert list(ros.wait_until(lambda: caller.feedback, "feedback")[0].sequence) == [3]
    worker.tell(ending="succeed")
    assert caller.end(goal) == ("SUCCEEDED", Fibonacci.Result(sequence=[3, 4]))


def test_runs_share_the_root_blackboard_and_a_failure_or_an_error_only_aborts(ros):
    count = '<Script code="total += 12 / goal.order; result.sequence[0] := total"/>'
    check = (
        '<ScriptCondition code="total &lt; 8"/><Script code="x := y" _skipIf="goal.order != 4"/>'
    )
    node, caller = serve(ros, f"<Sequence>{count}{check}</Sequence>", blackboard={"total": 0})

    def run(order):
        state, result = caller.end(caller.send(order=order))
        return state, list(result.sequence)

    assert run(12) == ("SUCCEEDED", [1])
    assert run(4) == ("ABORTED", [4])
    node.wait_for_status("ERROR")
    assert run(6) == ("SUCCEEDED", [6])
    assert run(1) == ("ABORTED", [18])
    assert (node.get("total"), node.get("goal.order")) == (18, None)


def test_a_cancel_of_a_served_goal_reaches_the_goal_that_it_sent(ros):
    worker = Worker(ros)
    node, caller = serve(ros, RELAY)
    goal = caller.send()
    worker.wait_for_books(asked=1, active=1)
    assert not caller.send().accepted

    worker.tell(cancels="wait")
    end = goal.get_result_async()
    assert [info.goal_id for info in caller.cancel(goal).goals_canceling] == [goal.goal_id]
    node.wait_for_cancel("RosAction", "pending")
    assert worker.books == {"asked": 1, "active": 1}
    assert not end.done()

    worker.tell(cancels="accept")
    assert GOAL_STATES[ros.result(end, "the result").status] == "CANCELED"
    assert worker.books == {"asked": 1, "canceled": 1}


@pytest.mark.parametrize("end", ["cancel", "success"])
def test_a_served_goal_is_aborted_if_a_goal_that_it_sent_will_not_stop(ros, end):
    worker = Worker(ros, cancels="refuse")
    done = '<Precondition if="done" else="RUNNING"><AlwaysSuccess/></Precondition>'
    tree = f'<Parallel success_count="1">{done}{work(IMPATIENT_TO_CANCEL)}</Parallel>'
    node, caller = serve(ros, tree, blackboard={"done": False})
    goal = caller.send()
    worker.wait_for_books(asked=1, active=1)

    if end == "cancel":
        caller.cancel(goal)
    else:
        node.set("done", True)
    assert caller.end(goal)[0] == "ABORTED"

    # That goal is still running, but it is not the next run's.
    node.set("done", True)
    assert caller.end(caller.send())[0] == "SUCCEEDED"


def test_a_pause_cannot_be_preempted_and_a_reload_aborts_the_served_goal(ros):
    worker = Worker(ros)
    node, caller = serve(ros, RELAY, "preempt")
    goal = caller.send()
    worker.wait_for_books(asked=1, active=1)
    assert node.order("pause").success
    assert not caller.send().accepted
    assert node.order("resume").success
    worker.wait_for_books(asked=2, canceled=1, active=1)

    write_tree(ros, "<AlwaysSuccess/>", node.tree_file.name)
    assert node.order("reload").success
    assert caller.end(goal)[0] == "ABORTED"
    assert worker.books == {"asked": 2, "canceled": 2}
    assert caller.end(caller.send())[0] == "SUCCEEDED"


def test_a_served_action_is_remapped_and_queues_a_thousand_goals(ros):
    config = f"serve: {{job: {{type: {FIBONACCI}, tree: Main, on_busy: queue}}}}"
    node = run_tree(ros, FOREVER, "-r", "job:=/errand", config=config, namespace="/robot")

    def is_accepted(number):
        # A stock client would spend the test decoding ever longer lists of statuses.
        goal_id = UUID(uuid=list(number.to_bytes(16, "big")))
        service = Fibonacci.Impl.SendGoalService
        return ros.call(service, "/errand/_action/send_goal", goal_id=goal_id).accepted

    assert all(is_accepted(number) for number in range(1, 1002))
    assert not is_accepted(1002)
    node.wait_for_output("1,000 goals are waiting")


def test_a_preempted_goal_stops_before_the_next_one_starts(ros):
    worker = Worker(ros)
    _, caller = serve(ros, RELAY, "preempt")
    first = caller.send(order=1)
    worker.wait_for_books(asked=1, active=1)
    second = caller.send(order=2)
    assert caller.end(first)[0] == "ABORTED"
    worker.wait_for_books(asked=2, canceled=1, active=1)

    worker.tell(ending="succeed")
    assert caller.end(second) == ("SUCCEEDED", Fibonacci.Result(sequence=[2, 3]))


def test_a_signal_ends_the_served_goals_before_the_exit(ros):
    worker = Worker(ros)
    node, caller = serve(ros, RELAY, "queue")
    running, queued = caller.send(), caller.send()
    results = [goal.get_result_async() for goal in (running, queued)]
    worker.wait_for_books(asked=1, active=1)
    node.signal(signal.SIGTERM)
    assert [GOAL_STATES[ros.result(end, "a result").status] for end in results] == ["ABORTED"] * 2
    assert node.wait() == 0
    assert worker.books == {"asked": 1, "canceled": 1}


def test_a_goal_that_is_halted_in_the_queue_ends_by_transitions_that_the_protocol_allows(ros):
    node, caller = serve(ros, FOREVER, "queue")
    lists = ros.listen(GoalStatusArray, "job/_action/status", LATCHED, lambda m: m.status_list)
    caller.send()
    ros.wait_until(lambda: lists, "the status topic")
    caller.send()

    def states():
        all_states = (GOAL_STATES[goals[1].status] for goals in lists if len(goals) == 2)
        return list(dict.fromkeys(all_states))

    ros.wait_until(states, "the queued goal")
    assert node.order("halt").success
    ros.wait_until(lambda: "ABORTED" in states(), "its end")
    assert states() == ["ACCEPTED", "EXECUTING", "ABORTED"]


def test_cancel_requests_follow_the_rules_of_the_protocol(ros):
    _, caller = serve(ros, FOREVER, "queue")
    statuses = ros.listen(GoalStatusArray, "job/_action/status", LATCHED)
    goals = [caller.send() for _ in range(4)]

    def wait_for_states(*states):
        def listed():
            return [GOAL_STATES[goal.status] for goal in statuses[-1].status_list]

        ros.wait_until(lambda: statuses and listed() == list(states), f"the states {states}")

    def cancel(**fields):
        answer = ros.call(CancelGoal, "job/_action/cancel_goal", goal_info=GoalInfo(**fields))
        return answer.return_code, [info.goal_id for info in answer.goals_canceling]

    wait_for_states("EXECUTING", "ACCEPTED", "ACCEPTED", "ACCEPTED")
    ids = [goal.goal_id for goal in goals]
    assert cancel(goal_id=UUID(uuid=[9] * 16)) == (CancelGoal.Response.ERROR_UNKNOWN_GOAL_ID, [])
    assert cancel(stamp=Time(sec=-1)) == (CancelGoal.Response.ERROR_NONE, [])
    assert cancel(stamp=goals[1].stamp) == (CancelGoal.Response.ERROR_NONE, ids[:2])
    wait_for_states("CANCELED", "CANCELED", "EXECUTING", "ACCEPTED")
    assert cancel(goal_id=ids[0]) == (CancelGoal.Response.ERROR_GOAL_TERMINATED, [])
    assert cancel() == (CancelGoal.Response.ERROR_NONE, ids[2:])
    wait_for_states(*["CANCELED"] * 4)


def test_a_goal_id_is_taken_once_and_only_the_latest_results_are_kept(ros):
    _, caller = serve(ros, "<AlwaysSuccess/>")
    first = caller.send()
    assert caller.end(first)[0] == "SUCCEEDED"
    assert not caller.send(goal_uuid=first.goal_id).accepted
    assert caller.end(first)[0] == "SUCCEEDED"

    for _ in range(100):
        assert caller.end(caller.send())[0] == "SUCCEEDED"
    assert caller.end(first)[0] == "UNKNOWN"


def test_a_result_makes_room_even_if_all_the_others_are_unclaimed(ros):
    wait = '<Precondition if="goal.order == 0" else="RUNNING"><AlwaysSuccess/></Precondition>'
    _, caller = serve(ros, wait, "queue")
    unclaimed = [caller.send() for _ in range(100)]
    last = caller.send(order=1)
    end = last.get_result_async()
    # Requests for results are served in order, so the one above is now waiting.
    ros.call(Fibonacci.Impl.GetResultService, "/job/_action/get_result")
    caller.cancel(last)
    ros.result(end, "the result")
    assert caller.end(unclaimed[0])[0] == "UNKNOWN"


def test_a_halt_of_one_node_passes_through_another_to_the_robot(ros):
    robot = Robot(ros, namespace="/robot", speed=CRAWL)
    drive = (
        '<RosAction action="navigate_to_pose" type="nav2_msgs/action/NavigateToPose"'
        f' goal.pose.header.frame_id="map" goal.pose.pose.position.x="{{goal.order}}" {PATIENT}/>'
    )
    served, _ = serve(ros, drive, namespace="/robot")
    call = f'<RosAction action="/robot/job" type="{FIBONACCI}" goal.order="2" {PATIENT}/>'
    fleet = run_tree(ros, call, namespace="/fleet")
    robot.wait_for_goals("EXECUTING")

    assert fleet.order("halt").success
    robot.wait_for_goals("CANCELED")
    robot.wait_until_stopped()
    served.wait_for_status("HALTED")

    robot.set_speed(5.0)
    assert fleet.order("start").success
    fleet.wait_for_status("SUCCESS")
    robot.wait_until_at(2.0, 0.0)


def test_execute_tree_runs_the_tree_that_the_goal_names(ros):
    config = "serve: {bt_execution: {type: btcpp_ros2_interfaces/action/ExecuteTree}}"
    trees = {"Fail": "<AlwaysFailure/>", "Wait": FOREVER}
    node = run_tree(ros, "<AlwaysSuccess/>", config=config, trees=trees)
    caller = Caller(ros, ExecuteTree, "bt_execution")

    def end(goal):
        state, result = caller.end(goal)
        return state, result.node_status.status

    assert sorted(ros.call(GetTrees, "get_loaded_trees").tree_ids) == ["Fail", "Main", "Wait"]
    assert end(caller.send(target_tree="Main")) == ("SUCCEEDED", NodeStatus.SUCCESS)
    assert end(caller.send(target_tree="Fail")) == ("ABORTED", NodeStatus.FAILURE)
    unknown = caller.send(target_tree="Nowhere")
    assert end(unknown) == ("ABORTED", NodeStatus.IDLE)
    assert "Nowhere" in caller.end(unknown)[1].return_message

    waiting, queued = caller.send(target_tree="Wait"), caller.send(target_tree="Main")
    node.wait_for_node("forever", "RUNNING")
    caller.cancel(waiting)
    assert end(waiting) == ("CANCELED", NodeStatus.RUNNING)
    assert end(queued) == ("SUCCEEDED", NodeStatus.SUCCESS)


def test_execute_tree_gives_the_payload_and_sends_the_trees_own_words(ros):
    config = "serve: {bt_execution: {type: btcpp_ros2_interfaces/action/ExecuteTree}}"
    say = """<Script code="feedback.message := 'got ' .. goal.payload"/>"""
    answer = """<Script code="result.return_message := 'done'"/>"""
    wait = f'<Precondition if="go" else="RUNNING">{answer}</Precondition>'
    node = run_tree(
        ros, f"<Sequence>{say}{wait}</Sequence>", config=config, blackboard={"go": False}
    )
    caller = Caller(ros, ExecuteTree, "bt_execution")

    goal = caller.send(target_tree="Main", payload="milk")
    assert ros.wait_until(lambda: caller.feedback, "feedback")[0].message == "got milk"
    node.set("go", True)
    assert caller.end(goal)[1].return_message == "done"
