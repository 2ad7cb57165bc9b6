"""The library `nav2` and tf, over DDS."""

from geometry_msgs.msg import TransformStamped
from nav2_msgs.msg import BehaviorTreeLog
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from harness import CRAWL, FAST, Robot, Tickwood
from harness.navigation import needs_error_codes

LAST_ONLY = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def tree(ros, nodes):
    xml = f'<root BTCPP_format="4"><BehaviorTree ID="Main">{nodes}</BehaviorTree></root>'
    return ros.write("tree.xml", xml)


def link(parent, child, x):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id = parent
    stamped.transform.translation.x = x
    return TFMessage(transforms=[stamped])


@needs_error_codes
def test_the_example_recovers_from_a_blocked_planner_and_arrives(ros):
    robot = Robot(ros, speed=FAST, stale_obstacles=2)

    assert Tickwood.example(ros, "navigate").wait() == 0

    robot.wait_until_at(2.0, 1.0)
    assert robot.output.count("Found no path") == 3
    assert robot.output.count("Cleared the costmap") == 2


def test_new_paths_goals_and_controllers_take_over_without_a_cancel(ros):
    robot = Robot(ros, speed=CRAWL)
    log = ros.listen(BehaviorTreeLog, "behavior_tree_log")
    node = Tickwood.example(ros, "navigate")
    robot.wait_for_output("Replaced by a newer goal")

    ros.node.create_publisher(String, "controller_selector", LAST_ONLY).publish(String(data="Shy"))
    robot.wait_for_output("Following a path with Shy")
    ros.wait_until(
        lambda: any(
            (event.node_name, event.previous_status, event.current_status)
            == ("plan", "RUNNING", "SUCCESS")
            for message in log
            for event in message.event_log
        ),
        "a plan in the log",
    )
    node.set("goal.pose.position.x", -1.0)
    ros.wait_until(lambda: node.get("path.poses.1.pose.position.x") < 0, "a path to the new goal")
    assert "Cancelled" not in robot.output

    robot.set_speed(FAST)
    assert node.wait() == 0
    robot.wait_until_at(-1.0, 1.0)


def test_a_halt_mid_drive_stops_the_robot(ros):
    robot = Robot(ros, speed=CRAWL)
    node = Tickwood.example(ros, "navigate")
    robot.wait_for_output("Replaced by a newer goal")

    assert node.order("halt").success

    robot.wait_for_output("Cancelled")
    robot.wait_until_stopped()


def test_cancel_control_cancels_the_goal_of_another_node(ros):
    robot = Robot(ros, speed=CRAWL)
    driver = Tickwood.example(ros, "navigate")
    robot.wait_until_moving()

    # A goal of the last 10 ms is spared, so one try may miss.
    cancel = '<Delay delay_msec="50"><CancelControl server_name="/follow_path"/></Delay>'
    cancels = tree(ros, f"<KeepRunningUntilFailure>{cancel}</KeepRunningUntilFailure>")
    config = ros.write("config.yaml", "libraries: [nav2]")
    Tickwood(ros, cancels, namespace="/other", config_file=config)

    assert driver.wait() == 0
    robot.wait_for_output("Cancelled")


def test_a_transform_joins_a_moving_link_and_those_of_many_static_publishers(ros):
    frames = ["base_link", *(f"mount{number}" for number in range(8))]
    for number in range(8):
        publisher = ros.node.create_publisher(TFMessage, "/tf_static", LAST_ONLY)
        publisher.publish(link(frames[number], frames[number + 1], 0.25))
    moving = ros.node.create_publisher(TFMessage, "/tf", 10)
    ros.node.create_timer(0.05, lambda: moving.publish(link("map", "base_link", 1.0)))

    where = tree(ros, '<RosTransform frame="mount7" pose="{pose}" wait="true"/>')
    node = Tickwood(ros, where, on_finish="idle")

    node.wait_for_status("SUCCESS")
    assert node.get("pose.pose.position.x") == 3.0
