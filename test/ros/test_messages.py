"""Messages of any type: through the blackboard, made from ports, and checked before a run."""

import math
import struct
import subprocess
from pathlib import Path

import pytest
from ament_index_python import get_package_prefix, get_package_share_directory
from rclpy.serialization import serialize_message
from sensor_msgs.msg import BatteryState, Image, LaserScan
from std_msgs.msg import Int8
from test_msgs import message_fixtures, msg
from trajectory_msgs.msg import MultiDOFJointTrajectory

from harness import LATCHED, PROGRAMS, ROOT, TREES, Tickwood
from harness.relays import Echo, relay
from harness.trees import run_tree, write_tree


@pytest.mark.parametrize("way", ["whole", "field by field"])
def test_every_test_message_passes_through_the_blackboard_unchanged(ros, way):
    definitions = Path(get_package_share_directory("test_msgs"), "msg").glob("*.msg")
    names = sorted({path.stem for path in definitions} - {"WStrings"})
    assert "MultiNested" in names
    echoes, relays = {}, ""
    for name in names:
        message_type, topics = getattr(msg, name), (f"in_{name}", f"out_{name}")
        fields = way != "whole" and message_type.get_fields_and_field_types()
        echoes[name] = Echo(ros, message_type, *topics)
        relays += relay(f"test_msgs/msg/{name}", *topics, fields)
    run_tree(ros, f"<Parallel>{relays}</Parallel>").wait_for_status("RUNNING")

    for name, echo in echoes.items():
        for message in message_fixtures.get_test_msg(name):
            assert echo.through(message) == message


def test_nan_infinities_and_a_megabyte_of_bytes_pass_through(ros):
    scans, images = Echo(ros, LaserScan), Echo(ros, Image, "camera", "screen")
    relays = relay("sensor_msgs/msg/LaserScan", fields=["ranges", "range_min", "range_max"])
    relays += relay("sensor_msgs/msg/Image", "camera", "screen", ["data"])
    run_tree(ros, f"<Parallel>{relays}</Parallel>").wait_for_status("RUNNING")

    ranges = [math.nan, math.inf, -math.inf, 1.5]
    scan = scans.through(LaserScan(ranges=ranges, range_min=math.nan, range_max=math.inf))
    numbers = [*scan.ranges, scan.range_min, scan.range_max]
    assert [str(number) for number in numbers] == ["nan", "inf", "-inf", "1.5", "nan", "inf"]
    image = Image(data=bytes(range(256)) * 4096)
    assert images.through(image) == image


def test_a_cut_or_oversized_message_is_dropped_and_the_next_one_heard(ros):
    echo = Echo(ros, Image)
    node = run_tree(ros, relay("sensor_msgs/msg/Image"))
    node.wait_for_status("RUNNING")
    image = Image(data=bytes(64))
    assert echo.through(image) == image

    cdr = serialize_message(image)
    oversized = cdr.replace(struct.pack("<I", 64), struct.pack("<I", 0xFFFFFFF0))
    for count, damaged in enumerate((cdr[:10], cdr[:-32], oversized), start=1):
        echo.publisher.publish(damaged)
        ros.wait_until(lambda n=count: node.output.count("cannot read a message") == n, "an error")
        assert echo.through(image) == image
    peak_kb = Path(f"/proc/{node.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    assert int(peak_kb) < 500_000


def test_literals_of_every_kind_make_a_message(ros):
    batteries = ros.listen(BatteryState, "battery", LATCHED)
    trajectories = ros.listen(MultiDOFJointTrajectory, "moves", LATCHED)
    tree = """<Sequence>
      <RosPublish topic="battery" type="sensor_msgs/msg/BatteryState" qos="latched"
                  message.header.stamp="now" message__header__frame_id="map" message.present="true"
                  message.power_supply_status="POWER_SUPPLY_STATUS_FULL" message.voltage="nan"
                  message.current="-inf" message.cell_voltage="1;2;3"/>
      <RosPublish topic="moves" type="trajectory_msgs/msg/MultiDOFJointTrajectory" qos="latched"
                  message.header.stamp="2.5" message.points.1.time_from_start="1.5"
                  message.points.1.transforms.0.translation.y="{dock.y}"
                  message.points.1.transforms.0.translation='json:{"x": 1, "y": 2}'
                  message.points.1.transforms.1.rotation.yaw="3.141592653589793"/>
    </Sequence>"""
    before = ros.node.get_clock().now().to_msg()
    run_tree(ros, tree, blackboard={"dock.y": 7})
    ros.wait_until(lambda: batteries and trajectories, "both messages")

    [battery], [trajectory] = batteries, trajectories
    assert before.sec <= battery.header.stamp.sec <= ros.node.get_clock().now().to_msg().sec
    assert (battery.header.frame_id, battery.present) == ("map", True)
    assert battery.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_FULL
    assert (str(battery.voltage), battery.current) == ("nan", -math.inf)
    assert list(battery.cell_voltage) == [1, 2, 3]
    _, point = trajectory.points
    stamp, duration = trajectory.header.stamp, point.time_from_start
    assert (stamp.sec, stamp.nanosec, duration.sec, duration.nanosec) == (2, 5e8, 1, 5e8)
    shift, turn = point.transforms
    assert (shift.translation.x, shift.translation.y, shift.rotation.w) == (1, 7, 1)
    assert (turn.rotation.z, turn.rotation.w) == pytest.approx((1, 0))


def test_an_input_that_cannot_be_read_or_does_not_fit_fails_and_sends_nothing(ros):
    heard = ros.listen(Int8, "number", LATCHED, lambda message: message.data)
    inputs = {"unset": "{nothing}", "past": "{list.2}", "large": "{list.1}", "fine": "{list.0}"}
    nodes = "".join(
        f'<RosPublish name="{name}" topic="number" type="std_msgs/msg/Int8" qos="latched"'
        f' message.data="{value}"/>'
        for name, value in inputs.items()
    )
    tree = f"<Fallback>{nodes}</Fallback>"
    node = run_tree(ros, tree, blackboard={"list": [1, 300]}, autostart=False)
    ros.wait_until(lambda: ros.node.count_publishers("number"), "the publisher")
    assert node.order("start").success
    node.wait_for_node("fine", "SUCCESS")
    assert ros.wait_until(lambda: heard, "the message") == [1]
    for name, cause in {"unset": "nothing", "past": "2", "large": "300"}.items():
        assert cause in node.nodes[name]["reason"]


def test_a_package_that_tickwood_was_not_built_with_needs_only_to_be_sourced(ros):
    package = "tickwood_example_interfaces"
    assert package.encode() not in (PROGRAMS / "tickwood_node").read_bytes()
    prefixes = ros.env["AMENT_PREFIX_PATH"].split(":")
    prefixes.remove(get_package_prefix(package))

    unsourced = Tickwood.example(ros, "pick", env={"AMENT_PREFIX_PATH": ":".join(prefixes)})
    assert unsourced.wait() == 2
    assert package in unsourced.output
    Tickwood.example(ros, "pick").wait_for_node("attempt", "RUNNING")


def check_without_ros(*arguments):
    """Runs `tickwood check` with an empty environment, so with no ROS library in reach."""
    share = Path(get_package_share_directory("geometry_msgs")).parent
    folders = ["--interfaces", ROOT / "test/interfaces", "--interfaces", share]
    command = [PROGRAMS / "tickwood", "check", *arguments, *folders]
    return subprocess.run(command, env={}, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["mission", "patrol", "pick", "navigate"])
def test_check_finds_nothing_in_the_examples(name):
    stem = TREES / name
    files = [f"{stem}.xml", "--config", f"{stem}.yaml", "--params", f"{stem}.params.yaml"]
    assert "0 errors, 0 warnings" in check_without_ros(*files).stdout


def test_check_finds_every_wrong_path_literal_name_and_type_with_no_ros(ros):
    drive = '<RosAction action="go" type="nav2_msgs/action/NavigateToPose"'
    mistakes = {
        f'{drive} goal.pose.pose.positon.x="1"/>': "did you mean `position`",
        f'{drive} goal.pose.pose.position.x="far"/>': "far",
        f'{drive} feedback.distance_remainig="{{left}}"/>': "mean `distance_remaining`",
        f'{drive} succeed_if="result.eror_code == 0"/>': "did you mean `error_code`",
        f'{drive} accept="suceeded"/>': "the outcomes are",
        f'{drive} result="{{r}}" _onSuccess="code := r.error_cod"/>': "error_cod",
        '<RosPublish topic="n" type="std_msgs/msg/Int8" message.data="300"/>': "127",
        '<RosPublish topic="two words" type="std_msgs/msg/Int8"/>': "no ROS name",
        '<RosPublish topic="w" type="test_msgs/msg/WStrings"/>': "wstring",
        '<RosService service="s" type="std_srvs/srv/Triger"/>': "Trigger",
    }
    tree = write_tree(ros, "<Sequence>\n{}\n</Sequence>".format("\n".join(mistakes)))
    checked = check_without_ros(tree)
    assert checked.returncode == 2
    errors = (checked.stdout + checked.stderr).split("error[")[1:]
    assert len(errors) == len(mistakes), checked.stderr
    for line, (error, cause) in enumerate(zip(errors, mistakes.values(), strict=True), start=2):
        assert f"tree.xml:{line}:" in error
        assert cause in error
