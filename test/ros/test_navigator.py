"""What Nav2's clients and its lifecycle manager rely on in `bt_navigator`."""

import signal

import pytest
from geometry_msgs.msg import PoseStamped
from nav2_msgs.msg import BehaviorTreeLog

from harness import PROGRAMS
from harness.navigation import (
    FOLLOW,
    PLANNER_CODE,
    SPEED,
    TO_POSE,
    Navigator,
    Servers,
    needs_error_codes,
    pose,
)
from harness.trees import FOREVER, write_tree

PLAN = f'<ComputePathToPose goal="{{goal}}" {PLANNER_CODE}/>'
ONCE = f"<Sequence>{PLAN}{FOLLOW}</Sequence>"


@pytest.fixture
def servers(ros):
    return Servers(ros)


def seconds(duration):
    return duration.sec + duration.nanosec / 1e9


def test_goals_are_taken_and_hearts_beat_only_while_it_is_active(ros, servers):
    navigator = Navigator(ros)
    assert navigator.state == "unconfigured"
    assert not navigator.ask("activate")
    assert navigator.ask("configure")
    assert navigator.state == "inactive"
    navigator.connect()
    assert not navigator.go(4, 6).accepted
    assert not navigator.heartbeats

    assert navigator.ask("activate")
    assert navigator.state == "active"
    ros.wait_until(lambda: len(navigator.heartbeats) > 3, "heartbeats")
    assert {(beat.id, beat.active) for beat in navigator.heartbeats} == {("bt_navigator", True)}
    goal = navigator.go(4, 6)
    servers.wait_for_drive()

    assert navigator.ask("deactivate")
    assert navigator.state == "inactive"
    assert servers.cancels
    assert not servers.drives
    assert navigator.end(goal) == ("ABORTED", 0)
    ros.wait_until(lambda: not navigator.heartbeats[-1].active, "the bond to be broken")

    assert navigator.ask("cleanup")
    assert navigator.state == "unconfigured"
    ros.wait_until(lambda: not navigator.to_pose.client.server_is_ready(), "the action to go")
    assert navigator.start().go(4, 6).accepted
    ros.wait_until(lambda: navigator.heartbeats[-1].active, "a new bond")
    assert len({beat.instance_id for beat in navigator.heartbeats}) == 2
    assert navigator.ask("shutdown")
    assert navigator.state == "finalized"


def test_it_stays_inactive_without_a_server_or_a_tree_and_says_which(ros):
    navigator = Navigator(ros, wait_for_service_timeout=100)
    assert navigator.ask("configure")
    assert not navigator.ask("activate")
    navigator.process.wait_for_output("`follow_path`")
    write_tree(ros, "<Fly/>", "to_pose.xml")
    assert not navigator.ask("cleanup", "configure", "activate")
    navigator.process.wait_for_output("to_pose.xml:1")
    assert navigator.state != "active"
    assert not navigator.heartbeats


def test_a_tree_that_lacked_a_server_is_read_again_at_the_next_activation(ros):
    navigator = Navigator(ros, navigators=["navigate_to_pose"], wait_for_service_timeout=100)
    assert navigator.ask("configure")
    assert not navigator.ask("activate")
    write_tree(ros, "<AlwaysSuccess/>", "to_pose.xml")
    assert navigator.ask("activate")


def test_a_parameter_counts_from_the_next_configure_and_a_wrong_one_fails_it(ros, servers):
    navigator = Navigator(ros, to_pose=ONCE, transform_tolerance="soon")
    assert not navigator.ask("configure")
    assert navigator.state == "unconfigured"
    navigator.process.wait_for_output("`transform_tolerance` takes")
    assert ros.set_parameter(navigator.name, "transform_tolerance", 60.0).successful
    assert ros.set_parameter(navigator.name, "global_frame", "base_link").successful

    navigator.start().go(4, 6)

    assert ros.wait_until(lambda: servers.plans, "a plan") == [[("base_link", 3.0, 4.0)]]


def test_feedback_has_the_pose_and_what_is_left_of_the_path(ros):
    servers, navigator = Servers(ros, "/r1"), Navigator(ros, namespace="/r1", to_pose=ONCE).start()
    log = ros.listen(BehaviorTreeLog, "/r1/behavior_tree_log")
    goal, heard = navigator.go(4, 6), navigator.to_pose.feedback
    ros.wait_until(lambda: heard and seconds(heard[-1].estimated_time_remaining), "an estimate")

    assert heard[-1].current_pose.pose.position == pose(1, 2).pose.position
    assert heard[-1].distance_remaining == pytest.approx(5.0)
    assert seconds(heard[-1].estimated_time_remaining) == pytest.approx(5.0 / SPEED)
    assert seconds(heard[-1].navigation_time) > 0
    servers.arrive()
    assert navigator.end(goal) == ("SUCCEEDED", 0)
    events = lambda: {(it.node_name, it.current_status) for m in log for it in m.event_log}  # noqa: E731
    ros.wait_until(lambda: ("drive", "SUCCESS") in events(), "the drive in the log")


def test_goals_are_fixed_in_the_global_frame_and_goal_pose_is_a_goal(ros, servers):
    navigator = Navigator(ros).start()
    through = navigator.go_through((1, 0, "base_link"), (7, 8))
    heard = ros.wait_until(lambda: navigator.through_poses.feedback, "feedback")
    assert heard[0].number_of_poses_remaining == 2
    assert ros.wait_until(lambda: servers.plans, "a plan")[0] == [("map", 2, 2), ("map", 7, 8)]
    navigator.through_poses.cancel(through)
    assert navigator.end(through) == ("CANCELED", 0)

    rviz = ros.node.create_publisher(PoseStamped, "goal_pose", 10)
    ros.node.create_timer(0.1, lambda: rviz.publish(pose(0, 1, "base_link")))
    ros.wait_until(lambda: [("map", 1, 3)] in servers.plans, "a plan to the clicked pose")


def test_new_goals_take_over_and_the_robot_never_stops(ros, servers):
    navigator = Navigator(ros).start()
    goal = navigator.go(4, 6)
    for x in range(5, 10):
        servers.wait_for_drive()
        old, goal = goal, navigator.go(x, 0)
        assert navigator.end(old) == ("ABORTED", 0)
        ros.wait_until(lambda x=x: servers.plans[-1] == [("map", x, 0)], "a plan to the new goal")
    assert servers.cancels == 0

    navigator.to_pose.cancel(goal)
    assert navigator.end(goal) == ("CANCELED", 0)
    assert servers.cancels
    assert not servers.drives


@needs_error_codes
def test_a_goal_that_cannot_start_is_aborted_with_the_reason_and_the_running_one_goes_on(
    ros, servers
):
    navigator = Navigator(ros, to_pose=ONCE, transform_tolerance=0.2).start()
    other = write_tree(ros, FOREVER, "other.xml")

    def start():
        """It is aborted until tf has been discovered."""
        goal = navigator.go(4, 6)
        end = goal.get_result_async()
        ros.wait_until(lambda: end.done() or servers.drives, "the drive")
        return servers.drives and goal

    assert navigator.end(navigator.go(4, 6, tree="/nowhere.xml")) == ("ABORTED", 0)
    assert "/nowhere.xml" in navigator.reason
    running = ros.wait_until(start, "a goal that starts")
    for send, reason in (
        (lambda: navigator.go_through((1, 1)), "another action"),
        (lambda: navigator.go(1, 1, tree=other), "another tree"),
        (lambda: navigator.go(1, 1, "moon"), "moon"),
        (lambda: navigator.go(1, 1, ""), "frame_id"),
    ):
        assert navigator.end(send()) == ("ABORTED", 0)
        assert reason in navigator.reason

    servers.arrive()
    assert (navigator.end(running), servers.cancels) == (("SUCCEEDED", 0), 0)


@pytest.mark.parametrize("always_reloads", [False, True])
def test_a_goal_names_its_tree_which_is_read_again_only_on_request(ros, servers, always_reloads):
    navigator = Navigator(ros, always_reload_bt_xml=always_reloads).start()
    own = write_tree(ros, "<AlwaysSuccess/>", "own.xml")
    assert navigator.end(navigator.go(4, 6, tree=own)) == ("SUCCEEDED", 0)
    write_tree(ros, "<AlwaysFailure/>", "own.xml")
    state, _ = navigator.end(navigator.go(4, 6, tree=own))
    assert (state, servers.plans) == ("ABORTED" if always_reloads else "SUCCEEDED", [])


@needs_error_codes
def test_an_error_code_is_the_result_of_its_own_goal_alone(ros, servers):
    helps = '<WouldAControllerRecoveryHelp error_code="{follow_path_error_code}"/>'
    navigator = Navigator(ros, to_pose=f"<Fallback>{helps}{ONCE}</Fallback>").start()
    goal = navigator.go(4, 6)
    servers.arrive(105)
    assert navigator.end(goal) == ("ABORTED", 105)
    assert "drive" in navigator.reason
    servers.planner_code = 208
    assert navigator.end(navigator.go(4, 6)) == ("ABORTED", 208)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_drive_outlives_the_navigator(ros, servers, number):
    navigator = Navigator(ros, to_pose=ONCE).start()
    navigator.go(4, 6)
    servers.wait_for_drive()
    navigator.process.signal(number)
    servers.wait_for_stop()


def test_a_recording_replays_with_its_trees_deleted(ros, servers):
    navigator = Navigator(ros, record=str(ros.folder / "run.mcap"))
    assert navigator.ask("configure", "activate", "deactivate", "cleanup")
    navigator.start()
    own = write_tree(ros, TO_POSE, "own.xml")
    navigator.go(1, 0, "base_link", own)
    servers.wait_for_drive()
    second = navigator.go(7, 8, tree=own)
    ros.wait_until(lambda: servers.plans[-1] == [("map", 7, 8)], "the second plan")
    assert navigator.ask("deactivate")
    assert navigator.end(second) == ("ABORTED", 0)
    assert navigator.ask("cleanup")
    navigator.process.signal(signal.SIGINT)
    assert navigator.process.wait() == 0
    ros.run(PROGRAMS / "tickwood", "replay", "run.mcap", "--test", "run.test.yaml")
    for tree in ros.folder.glob("*.xml"):
        tree.unlink()

    assert "is as recorded" in ros.run(PROGRAMS / "tickwood", "replay", "run.mcap")


def test_plugin_lib_names_loads_all_but_nav2s_own_libraries(ros, servers):
    stock = ["nav2_follow_path_action_bt_node", "nav2_rate_controller_bt_node"]
    navigator = Navigator(ros, plugin_lib_names=stock)
    assert navigator.ask("configure", "cleanup")
    assert ros.set_parameter(navigator.name, "plugin_lib_names", [*stock, "our_nodes"]).successful
    assert not navigator.ask("configure")
    navigator.process.wait_for_output("our_nodes")
