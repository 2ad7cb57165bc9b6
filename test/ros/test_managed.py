"""`tickwood_node` as a lifecycle node, and a tree that is named while it runs."""

from lifecycle_msgs.msg import TransitionEvent
from lifecycle_msgs.srv import GetAvailableStates, GetAvailableTransitions

from harness.actions import PATIENT, Worker, work
from harness.lifecycle import Manager
from harness.trees import FOREVER, run_tree, write_tree


def test_the_tree_runs_only_while_the_node_is_active(ros):
    worker = Worker(ros)
    node = run_tree(ros, work(PATIENT), managed=True)
    manager = Manager(ros, node.name)
    assert manager.ask("configure")
    assert not node.order("start").success
    assert worker.books == {}

    assert manager.ask("activate")
    worker.wait_for_books(asked=1, active=1)
    ros.wait_until(lambda: manager.heartbeats, "a heartbeat")
    assert manager.heartbeats[0].id == "tickwood"

    assert manager.ask("deactivate")
    assert worker.books.get("canceled") == 1
    assert "active" not in worker.books
    assert manager.ask("activate")
    ros.wait_until(lambda: worker.books.get("active") == 1, "a second goal")


def test_a_bad_tree_fails_the_configure_and_can_be_mended(ros):
    node = run_tree(ros, "<Fly/>", managed=True)
    manager = Manager(ros, node.name)
    assert not manager.ask("configure")
    assert manager.state == "unconfigured"
    node.wait_for_output("`Fly`")
    write_tree(ros, FOREVER, node.tree_file.name)
    assert manager.ask("configure", "activate")
    node.wait_for_status("RUNNING")


def test_it_lists_and_announces_its_transitions(ros):
    node = run_tree(ros, FOREVER, managed=True)
    manager, topic = Manager(ros, node.name), f"{node.name}/transition_event"
    events = ros.listen(TransitionEvent, topic, keep=lambda event: event.goal_state.label)
    ros.wait_until(lambda: manager.ask("configure", "cleanup") and events, "an event")
    events.clear()
    assert manager.ask("configure")
    ros.wait_until(lambda: events[-2:] == ["configuring", "inactive"], "both steps")

    listed = ros.call(
        GetAvailableTransitions, f"{node.name}/get_available_transitions", repeatable=True
    )
    labels = {each.transition.label for each in listed.available_transitions}
    assert labels == {"cleanup", "activate", "shutdown"}
    states = ros.call(GetAvailableStates, f"{node.name}/get_available_states", repeatable=True)
    assert {"finalized", "activating"} <= {state.label for state in states.available_states}


def test_kept_entries_outlast_a_cleanup(ros):
    count, file = '<Script code="runs += 1"/>', ros.folder / "state.json"
    config = "blackboard: {runs: 0}\nkeep: [runs]"
    node = run_tree(ros, count, config=config, managed=True, state_file=file)
    manager = Manager(ros, node.name)
    for runs in (1, 2):
        assert manager.ask("configure", "activate")
        ros.wait_until(lambda runs=runs: node.get("runs") == runs, f"run {runs}")
        assert manager.ask("deactivate", "cleanup")


def test_setting_tree_file_loads_that_tree_unless_it_is_bad(ros):
    node = run_tree(ros, FOREVER)
    node.wait_for_status("RUNNING")
    refused = ros.set_parameter(node.name, "tree_file", str(write_tree(ros, "<Fly/>", "bad.xml")))
    assert not refused.successful
    assert "`Fly`" in refused.reason
    assert ros.get_parameter(node.name, "tree_file") == str(node.tree_file)

    good = write_tree(ros, '<Sleep name="other" msec="1000000"/>', "good.xml")
    assert ros.set_parameter(node.name, "tree_file", str(good)).successful
    node.wait_for_node("other", "RUNNING")
