"""What a reload does to the node's actions, services and topics."""

from std_msgs.msg import Int32

from harness import LATCHED
from harness.actions import FIBONACCI, IMPATIENT_TO_CANCEL, PATIENT, Worker, work
from harness.trees import FOREVER, run_tree, write_tree

TEXT = 'type="std_msgs/msg/String"'
EVERY_KIND = (
    f'<RosSubscribe topic="in" {TEXT}/><RosPublish topic="out" {TEXT}/>'
    f'<RosService service="ask" type="std_srvs/srv/Trigger"/>{work()}'
)


def unused(nodes):
    return f"<Sequence>{FOREVER}{nodes}</Sequence>"


def endpoints(ros):
    """The names of those that the node has on the graph, less its own."""
    if "tickwood" not in ros.node.get_node_names():
        return None
    kinds = ("subscriber", "publisher", "client")
    queries = (getattr(ros.node, f"get_{kind}_names_and_types_by_node") for kind in kinds)
    names = {name.split("/")[1] for query in queries for name, _ in query("tickwood", "/")}
    return names - {"tickwood", "rosout", "parameter_events"}


def wait_for_endpoints(ros, *names):
    ros.wait_until(lambda: endpoints(ros) == set(names), f"the endpoints to be {names}")


def reload(ros, node, tree):
    write_tree(ros, tree, node.tree_file.name)
    return node.order("reload")


def test_what_a_reload_drops_is_closed_and_can_come_back(ros):
    node = run_tree(ros, unused(EVERY_KIND))
    wait_for_endpoints(ros, "in", "out", "ask", "work")
    assert reload(ros, node, FOREVER).success
    wait_for_endpoints(ros)

    Worker(ros, ending="succeed")
    assert reload(ros, node, work(PATIENT)).success
    node.wait_for_node("work", "SUCCESS")


def test_a_dropped_action_stays_open_until_its_goal_has_ended(ros):
    worker = Worker(ros, cancels="refuse")
    node = run_tree(ros, work(PATIENT))
    worker.wait_for_books(asked=1, active=1)
    assert reload(ros, node, FOREVER).success
    ros.wait_until(lambda: worker.books.get("refused", 0) > 1, "a repeated cancel")
    worker.tell(cancels="accept")
    ros.wait_until(lambda: worker.books.get("canceled") == 1, "the goal to be cancelled")
    wait_for_endpoints(ros)


def test_an_action_keeps_its_type_for_as_long_as_a_halted_goal_has_not_ended(ros):
    worker = Worker(ros, cancels="refuse")
    node = run_tree(ros, work(IMPATIENT_TO_CANCEL))
    worker.wait_for_books(asked=1, active=1)
    assert node.order("halt").success
    other_type = '<RosAction action="work" type="test_msgs/action/NestedMessage"/>'
    assert f"its type stays {FIBONACCI}" in reload(ros, node, other_type).message

    worker.tell(cancels="accept")
    node.wait_for_cancel("work", "canceled")
    assert reload(ros, node, other_type).success


def test_a_failed_reload_leaves_nothing_open(ros):
    node = run_tree(ros, unused(f'<RosSubscribe topic="kept" {TEXT}/>'))
    wait_for_endpoints(ros, "kept")
    unopenable = f'<RosPublish topic="{"long" * 70}" {TEXT}/>'
    for mistake in ("<Slep/>", unopenable):
        assert not reload(ros, node, unused(EVERY_KIND + mistake)).success

    # The graph tells of endpoints in order, so any that had been left would show before this one.
    tree = f'<RosSubscribe topic="kept" {TEXT}/><RosPublish topic="marker" {TEXT}/>'
    assert reload(ros, node, unused(tree)).success
    wait_for_endpoints(ros, "kept", "marker")


def test_a_reload_can_correct_a_type(ros):
    ros.node.create_publisher(Int32, "level", LATCHED).publish(Int32(data=7))
    listen = '<RosSubscribe topic="level" type="{}" message.data="{{level}}" wait="true"/>'
    node = run_tree(ros, listen.format("std_msgs/msg/String"))
    node.wait_for_output("cannot be heard")
    assert reload(ros, node, listen.format("std_msgs/msg/Int32")).success
    node.wait_for_status("SUCCESS")
    assert node.get("level") == 7
