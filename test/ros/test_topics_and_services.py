"""Quality of service, service calls and names."""

from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Int32, String
from std_srvs.srv import SetBool

from harness import RELIABLE
from harness.actions import Worker, work
from harness.relays import Echo, relay
from harness.trees import FOREVER, run_tree, write_tree

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TEXT = 'type="std_msgs/msg/String"'
SET_BOOL = 'type="std_srvs/srv/SetBool" server_timeout_ms="60000"'


def publish_until_heard(ros, node, topic, qos, word):
    """For a topic that is kept in the entry of its name. The publisher then leaves."""
    publisher = ros.node.create_publisher(String, topic, qos)

    def is_heard():
        publisher.publish(String(data=word))
        return node.get(f"{topic}.data") == word

    ros.wait_until(is_heard, f"{word!r} to be heard")
    ros.node.destroy_publisher(publisher)


def test_auto_qos_follows_publishers_that_appear_later(ros):
    config = "topics: {news: {topic: news, type: std_msgs/msg/String, wait_ms: 0}}"
    node = run_tree(ros, FOREVER, config=config)
    node.wait_for_status("RUNNING")

    publish_until_heard(ros, node, "news", qos_profile_sensor_data, "sensor")
    publish_until_heard(ros, node, "news", RELIABLE, "plain")

    # Published before the node can know of this publisher.
    ros.node.create_publisher(String, "news", LATCHED).publish(String(data="latched"))
    ros.wait_until(lambda: node.get("news.data") == "latched", "the latched message")


@pytest.mark.parametrize("newcomer", [False, True], ids=["alone", "with a newcomer"])
def test_an_old_latched_message_does_not_return_when_a_plain_publisher_leaves(ros, newcomer):
    ros.node.create_publisher(String, "mode", LATCHED).publish(String(data="drive"))
    config = "topics:" + "".join(
        f"\n  {topic}: {{topic: {topic}, type: std_msgs/msg/String, wait_ms: 0}}"
        for topic in ("mode", "first", "second")
    )
    node = run_tree(ros, FOREVER, config=config)
    ros.wait_until(lambda: node.get("mode.data") == "drive", "the latched message")
    publish_until_heard(ros, node, "mode", RELIABLE, "stop")
    if newcomer:
        ros.node.create_publisher(String, "mode", LATCHED)

    # Each takes a look at the graph and a new subscription, as the old message would.
    for topic in ("first", "second"):
        publish_until_heard(ros, node, topic, qos_profile_sensor_data, "later")
    assert node.get("mode.data") == "stop"

    ros.node.create_publisher(String, "mode", LATCHED).publish(String(data="dock"))
    ros.wait_until(lambda: node.get("mode.data") == "dock", "a newcomer's message")


@pytest.mark.parametrize("plain", [False, True], ids=["alone", "beside a plain publisher"])
def test_auto_qos_gets_a_message_latched_before_the_start(ros, plain):
    if plain:
        ros.node.create_publisher(String, "map", RELIABLE)
    ros.node.create_publisher(String, "map", LATCHED).publish(String(data="old"))
    node = run_tree(ros, f'<RosSubscribe topic="map" {TEXT} message.data="{{map}}" wait="true"/>')
    node.wait_for_status("SUCCESS")
    assert node.get("map") == "old"


def test_a_publisher_that_cannot_be_heard_gets_a_warning(ros):
    ros.node.create_publisher(String, "fast", qos_profile_sensor_data)
    ros.node.create_publisher(Int32, "number", RELIABLE)
    ros.node.create_publisher(String, "plain", RELIABLE)
    fast = f'<RosSubscribe topic="fast" {TEXT} qos="reliable" wait="true"/>'
    number = f'<RosSubscribe topic="number" {TEXT} wait="true"/>'
    plain = f'<RosSubscribe topic="plain" {TEXT} qos="latched" wait="true"/>'
    node = run_tree(ros, f"<Parallel>{fast}{number}{plain}</Parallel>")
    node.wait_for_output("a publisher of `/plain` cannot be heard: its QoS is not latched")
    node.wait_for_output("a publisher of `/fast` cannot be heard: its QoS is best effort")
    node.wait_for_output("a publisher of `/number` cannot be heard: it sends `std_msgs/msg/Int32`")


def test_the_first_tick_waits_for_the_topics_of_the_config_file_and_names_silent_ones(ros):
    config = """topics:
      late: {topic: late, type: std_msgs/msg/String, wait_ms: 60000}
      mute: {topic: mute, type: std_msgs/msg/String, wait_ms: 1}"""
    tree = (
        """<Sequence><ScriptCondition code="late.data == 'here'"/>"""
        f'<RosSubscribe name="hear" topic="mute" {TEXT}/></Sequence>'
    )
    node = run_tree(ros, tree, config=config)
    node.wait_for_status("RUNNING")
    ros.node.create_publisher(String, "late", LATCHED).publish(String(data="here"))
    assert node.wait_for_node("hear", "FAILURE")["reason"] == "no message has come on `mute`"
    node.wait_for_output("starting, though no message has come on `mute`")


def test_a_latched_publisher_reaches_a_later_subscriber(ros):
    node = run_tree(ros, f'<RosPublish topic="say" {TEXT} message.data="hello" qos="latched"/>')
    node.wait_for_status("SUCCESS")
    heard = ros.listen(String, "say", LATCHED)
    assert ros.wait_until(lambda: heard, "the message") == [String(data="hello")]


def test_what_looks_like_a_number_in_the_config_file_reaches_a_text_field_as_written(ros):
    config = """nodes:
      Say:
        description: Größe
        publish: say
        type: sensor_msgs/msg/JointState
        set:
          qos: latched
          message.name.0: &room 007 # A comment.
          message.name.1: *room
          message.name.2: 0x1F
          message.position.0: 1.50
          message.position.1: -.inf
        ports: {version: {field: message.name.3, default: 1.10}}"""
    run_tree(ros, "<Say/>", config=config).wait_for_status("SUCCESS")
    heard = ros.listen(JointState, "say", LATCHED)
    [message] = ros.wait_until(lambda: heard, "the message")
    assert message.name == ["007", "007", "0x1F", "1.10"]
    assert list(message.position) == [1.5, float("-inf")]


def test_a_service_that_starts_late_is_called_and_its_response_judged(ros):
    call = (
        f'<RosService name="call" service="grip" {SET_BOOL} request.data="{{close}}"'
        ' response.message="{said}" succeed_if="response.success" outcome="{outcome}"/>'
    )
    node = run_tree(ros, call, blackboard={"close": True})
    node.wait_for_status("RUNNING")
    ros.node.create_service(
        SetBool, "grip", lambda request, _: SetBool.Response(success=request.data, message="done")
    )
    node.wait_for_status("SUCCESS")
    assert node.get("said") == "done"

    node.set("close", False)
    assert node.order("start").success
    node.wait_for_status("FAILURE")
    assert node.get("outcome") == "check_failed"


def test_a_service_that_never_replies_times_out_and_one_that_leaves_is_lost(ros):
    requests = []

    async def never_answer(request, _response):
        requests.append(request)
        await Future()

    group = ReentrantCallbackGroup()
    service = ros.node.create_service(SetBool, "grip", never_answer, callback_group=group)
    call = f'<RosService service="grip" {SET_BOOL} timeout_ms="{{limit}}" outcome="{{outcome}}"/>'
    node = run_tree(ros, call, blackboard={"limit": 200})
    ros.wait_until(lambda: node.get("outcome") == "timeout", "the time-out")

    node.set("limit", 60000)
    assert node.order("start").success
    ros.wait_until(lambda: len(requests) == 2, "the second request")
    ros.node.destroy_service(service)
    ros.wait_until(lambda: node.get("outcome") == "server_lost", "the loss")


def test_names_take_the_namespace_and_remapping_rules(ros):
    worker = Worker(ros, namespace="/elsewhere", ending="succeed")
    echo = Echo(ros, String, "/robot/renamed", "/robot/tickwood/said", qos_profile_sensor_data)
    ros.node.create_service(SetBool, "/gripper", lambda _, response: response)
    goal = work('server_timeout_ms="60000"')
    tree = (
        f'<Sequence>{goal}<RosService service="grip" {SET_BOOL}/>'
        f'<RosSubscribe name="hear" topic="in" {TEXT} message="{{text}}" wait="true"/>'
        f'<RosPublish topic="~/said" {TEXT} message="{{text}}"/></Sequence>'
    )
    rules = ["-r", "work:=/elsewhere/work", "-r", "grip:=/gripper", "-r", "in:=renamed"]
    node = run_tree(ros, tree, *rules, namespace="/robot")
    node.wait_for_node("hear", "RUNNING")

    ros.node.create_timer(0.02, lambda: echo.publisher.publish(String(data="hi")))
    assert ros.wait_until(lambda: echo.heard, "the message") == [String(data="hi")]
    assert worker.books == {"asked": 1, "succeeded": 1}


@pytest.fixture
def unbuilt_package(tmp_path, ros):
    """The environment in which `unbuilt_msgs` has its definitions but no libraries."""
    prefix = tmp_path / "prefix"
    (prefix / "share/unbuilt_msgs/msg").mkdir(parents=True)
    (prefix / "share/unbuilt_msgs/msg/Note.msg").write_text("string text\n")
    return {"AMENT_PREFIX_PATH": f"{prefix}:{ros.env['AMENT_PREFIX_PATH']}"}


UNOPENABLE = [
    (f'<RosPublish topic="{"long" * 70}" {TEXT}/>', "cannot open `longlong"),
    ('<RosPublish topic="note" type="unbuilt_msgs/msg/Note"/>', "libunbuilt_msgs__"),
]


@pytest.mark.parametrize(("tree", "cause"), UNOPENABLE, ids=["name", "library"])
def test_an_endpoint_that_cannot_be_opened_stops_the_start(ros, unbuilt_package, tree, cause):
    node = run_tree(ros, tree, env=unbuilt_package)
    assert node.wait() == 2
    node.wait_for_output(cause)


def test_an_endpoint_that_cannot_be_opened_refuses_the_reload(ros, unbuilt_package):
    node = run_tree(ros, FOREVER, env=unbuilt_package)
    node.wait_for_status("RUNNING")
    for tree, cause in UNOPENABLE:
        write_tree(ros, tree, node.tree_file.name)
        refusal = node.order("reload")
        assert not refusal.success
        assert cause in refusal.message
    assert node.statuses[-1] == "RUNNING"

    write_tree(ros, relay("std_msgs/msg/String"), node.tree_file.name)
    echo = Echo(ros, String)
    assert node.order("reload").success
    assert echo.through(String(data="new")).data == "new"


def interfaces(kind, *packages):
    folders = {package: Path(get_package_share_directory(package), kind) for package in packages}
    return [
        f"{package}/{kind}/{path.stem}"
        for package, folder in folders.items()
        for path in sorted(folder.glob(f"*.{kind}"))
    ]


def test_a_node_can_use_any_number_of_types(ros):
    packages = "std_msgs", "geometry_msgs", "sensor_msgs", "rcl_interfaces", "lifecycle_msgs"
    names = interfaces("msg", *packages)
    assert len(names) > 100
    unused = "".join(f'<RosSubscribe topic="t{i}" type="{name}"/>' for i, name in enumerate(names))
    last = f'<RosSubscribe topic="last" {TEXT} message.data="{{last}}" wait="true"/>'
    ros.node.create_publisher(String, "last", LATCHED).publish(String(data="heard"))
    node = run_tree(
        ros,
        f"<Sequence><ForceSuccess><Fallback>{unused}</Fallback></ForceSuccess>{last}</Sequence>",
    )
    node.wait_for_status("SUCCESS")
    assert node.get("last") == "heard"


def test_equal_messages_of_a_latched_publisher_each_count(ros):
    publisher = ros.node.create_publisher(String, "bell", LATCHED)
    publisher.publish(String(data="ring"))
    hear = f'<RosSubscribe topic="bell" {TEXT} wait="true" fresh="{{fresh}}"/>'
    count = f'<Sequence>{hear}<Script code="rings += 1; fresh = true"/></Sequence>'
    node = run_tree(
        ros, f'<Repeat num_cycles="-1">{count}</Repeat>', blackboard={"rings": 0, "fresh": False}
    )
    for rings in (1, 2, 3):
        ros.wait_until(lambda rings=rings: node.get("rings") >= rings, f"ring {rings}")
        assert node.get("rings") == rings
        publisher.publish(String(data="ring"))
