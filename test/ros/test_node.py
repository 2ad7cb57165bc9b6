"""The node's controls, its reports, its log and its clock."""

import signal
from xml.etree import ElementTree

import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import Log, ParameterEvent
from rclpy.logging import LoggingSeverity
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from harness import LATCHED, PROGRAMS, items
from harness.actions import IMPATIENT_TO_CANCEL, PATIENT, Worker, work
from harness.trees import FOREVER, run_tree, write_tree

FAULTY_NODES = [PROGRAMS / "examples/faulty_nodes"]


def test_each_control_works_or_says_why_not(ros):
    node = run_tree(ros, FOREVER, autostart=False)
    node.wait_for_status("IDLE")
    for order, status in [
        ("pause", None),
        ("start", "RUNNING"),
        ("start", None),
        ("resume", None),
        ("pause", "PAUSED"),
        ("resume", "RUNNING"),
        ("halt", "HALTED"),
    ]:
        response = node.order(order)
        assert response.success == bool(status), (order, response.message)
        if status:
            node.wait_for_status(status)
        else:
            assert response.message
    assert node.statuses == ["IDLE", "RUNNING", "PAUSED", "RUNNING", "HALTED"]


def test_a_reload_changes_the_description_unless_the_file_is_broken(ros):
    described = ros.listen(String, "/tickwood/description", LATCHED, lambda text: text.data)
    node = run_tree(ros, FOREVER)
    ros.wait_until(lambda: described, "the description")
    write_tree(ros, "<Slep/>", node.tree_file.name)
    refusal = node.order("reload")
    assert not refusal.success
    assert "Slep" in refusal.message

    write_tree(ros, '<AlwaysSuccess name="new"/>', node.tree_file.name)
    assert node.order("reload").success
    node.wait_for_node("new", "SUCCESS")
    ros.wait_until(lambda: len(described) == 2, "a second description")
    roots = [ElementTree.fromstring(text).find("BehaviorTree")[0] for text in described]
    assert [(root.get("name"), root.get("_uid")) for root in roots] == [
        ("forever", "1"),
        ("new", "1"),
    ]


def test_a_reload_keeps_the_blackboard_and_starts_only_a_tree_that_was_running(ros):
    tree = f'<Sequence><Script code="runs += 1"/>{FOREVER}</Sequence>'
    node = run_tree(ros, tree, config="blackboard: {runs: 0}")
    node.wait_for_status("RUNNING")
    ros.write("tree0.yaml", "blackboard: {runs: 100, added: true}")
    assert node.order("reload").success
    ros.wait_until(lambda: node.get("runs") == 2, "the second run")
    assert node.get("added") is True

    assert node.order("halt").success
    assert node.order("reload").success
    node.wait_for_node("forever", "IDLE")
    assert node.get("runs") == 2


def test_a_tree_repeats_on_the_same_blackboard_until_it_is_halted(ros):
    node = run_tree(ros, '<Script code="runs += 1"/>', blackboard={"runs": 0}, on_finish="repeat")
    ros.wait_until(lambda: node.get("runs") > 5, "several runs")
    assert node.order("halt").success
    node.wait_for_status("HALTED")
    assert not node.order("halt").success


def test_no_transition_is_lost_while_the_summary_is_throttled(ros):
    cycles = 400
    ticks = ros.listen(DiagnosticArray, "/tickwood/transitions", keep=items)
    summaries = ros.listen(DiagnosticArray, "/tickwood/nodes", LATCHED)
    tree = f'<Repeat name="loop" num_cycles="{cycles}"><Sleep name="nap" msec="2"/></Repeat>'
    node = run_tree(
        ros, f'<Precondition if="go" else="FAILURE">{tree}</Precondition>', blackboard={"go": False}
    )

    def naps():
        changes = [item for tick in ticks for item in tick if item["path"] == "nap"]
        return [(change["previous"], change["status"]) for change in changes]

    # The topic is volatile, so runs before discovery is done are not heard.
    ros.wait_until(lambda: node.order("start") and ticks, "a first transition")
    node.wait_for_status("FAILURE")
    node.set("go", True)
    assert node.order("start").success
    ros.wait_until(lambda: len(naps()) >= 3 * cycles, "every transition")
    assert naps() == [("IDLE", "RUNNING"), ("RUNNING", "SUCCESS"), ("SUCCESS", "IDLE")] * cycles

    node.wait_for_node("loop", "SUCCESS")
    stamps = [array.header.stamp for array in summaries if items(array)[1]["status"] == "RUNNING"]
    seconds = [stamp.sec + stamp.nanosec / 1e9 for stamp in stamps]
    assert len(seconds) <= 2 + 20 * (seconds[-1] - seconds[0])


@pytest.mark.parametrize(
    ("level", "shown"),
    [(None, ["info", "warn"]), ("tickwood:=debug", ["debug", "info", "warn"]), ("warn", ["warn"])],
)
def test_the_log_level_filters_the_console_and_rosout(ros, level, shown):
    levels = {
        "debug": LoggingSeverity.DEBUG,
        "info": LoggingSeverity.INFO,
        "warn": LoggingSeverity.WARN,
    }
    entries = ros.listen(Log, "/rosout", LATCHED)
    logs = "".join(f'<RosLog level="{name}" text="100%s {name}"/>' for name in levels)
    node = run_tree(ros, f"<Sequence>{logs}</Sequence>", *(["--log-level", level] if level else []))

    def heard():
        return [(entry.name, entry.level) for entry in entries if "100%s" in entry.msg]

    ros.wait_until(lambda: ("tickwood", LoggingSeverity.WARN) in heard(), "the warning on /rosout")
    assert heard() == [("tickwood", levels[name]) for name in shown]
    node.wait_for_output("100%s warn")
    assert [name for name in levels if f"100%s {name}" in node.output] == shown


class Simulator:
    """Publishes `/clock`, which stands still between moves."""

    def __init__(self, ros, seconds=0):
        self.ros = ros
        self.seconds = seconds
        publisher = ros.node.create_publisher(Clock, "/clock", 1)
        ros.node.create_timer(0.01, lambda: publisher.publish(Clock(clock=Time(sec=self.seconds))))
        self._events = ros.listen(ParameterEvent, "/parameter_events")

    def move(self, node, seconds):
        """Returns once the node stamps what it sends with the new time."""
        self.seconds = seconds

        def has_followed():
            node.set("probe", 0)
            stamps = [event.stamp.sec for event in self._events if event.node == node.name]
            return stamps[-1:] == [seconds]

        self.ros.wait_until(has_followed, f"the node's clock to read {seconds}")


def test_timers_follow_a_simulated_clock_that_pauses_and_jumps_back(ros):
    tree = '<Sequence><Sleep name="short" msec="1"/><Sleep name="hour" msec="3600000"/></Sequence>'
    simulator = Simulator(ros)
    node = run_tree(ros, tree, use_sim_time=True, autostart=False, blackboard={"probe": 0})
    simulator.move(node, 5000)
    assert node.order("start").success
    node.wait_for_node("short", "RUNNING")
    simulator.move(node, 5000)
    assert node.nodes["short"]["status"] == "RUNNING"

    simulator.move(node, 5001)
    node.wait_for_node("hour", "RUNNING")
    simulator.move(node, 8001)
    # 3,000 of the 3,600 seconds have passed, and the jump neither ends nor restarts the rest.
    simulator.move(node, 10)
    simulator.move(node, 600)
    assert node.statuses[-1] == "RUNNING"
    simulator.move(node, 611)
    node.wait_for_status("SUCCESS")


def test_a_pause_freezes_timers_but_not_the_age_of_a_message(ros):
    simulator = Simulator(ros, 100)
    ros.node.create_publisher(String, "news", LATCHED).publish(String(data="old"))
    config = "topics: {news: {topic: news, type: std_msgs/msg/String, max_age_ms: 50000}}"
    hear = '<RosSubscribe name="hear" topic="news" type="std_msgs/msg/String" max_age_ms="50000"/>'
    tree = f'<Sequence><Sleep name="nap" msec="10000"/>{hear}</Sequence>'
    node = run_tree(ros, tree, config=config, use_sim_time=True, blackboard={"probe": 0})
    # The first time on /clock is no time that has passed.
    simulator.move(node, 100)
    ros.wait_until(lambda: node.get("news.data") == "old", "the message")
    node.wait_for_node("nap", "RUNNING")

    assert node.order("pause").success
    simulator.move(node, 200)
    assert node.order("resume").success
    simulator.move(node, 209)
    assert node.nodes["nap"]["status"] == "RUNNING"
    assert node.get("news.data") is None
    simulator.move(node, 211)
    assert "older than 50000 ms" in node.wait_for_node("hear", "FAILURE")["reason"]


def test_the_log_keeps_system_time_as_other_nodes_logs_do(ros):
    entries = ros.listen(Log, "/rosout", LATCHED)
    run_tree(ros, '<RosLog text="hello"/>', use_sim_time=True)
    Simulator(ros, 7)
    [entry] = ros.wait_until(lambda: [it for it in entries if it.msg == "hello"], "the entry")
    assert entry.stamp.sec > 7


def test_a_missing_server_is_noticed_while_the_simulated_clock_stands_still(ros):
    simulator = Simulator(ros)
    tree = work('server_timeout_ms="200"')
    node = run_tree(ros, tree, use_sim_time=True, autostart=False, blackboard={"probe": 0})
    simulator.move(node, 7)
    assert node.order("start").success
    node.wait_for_status("FAILURE")
    assert node.get("outcome") == "no_server"


@pytest.mark.parametrize("cancels", ["accept", "refuse"])
def test_a_signal_cancels_and_exits_while_the_simulated_clock_stands_still(ros, cancels):
    Simulator(ros, 7)
    worker = Worker(ros, cancels=cancels)
    node = run_tree(ros, work(IMPATIENT_TO_CANCEL), use_sim_time=True)
    worker.wait_for_books(asked=1, active=1)
    node.signal(signal.SIGTERM)
    assert node.wait() == 0
    ros.wait_until(lambda: worker.books.keys() & {"canceled", "refused"}, "the cancel")


def test_a_goals_time_out_follows_the_simulated_clock(ros):
    simulator, worker = Simulator(ros), Worker(ros)
    tree = work(f'timeout_ms="1" {PATIENT}')
    node = run_tree(ros, tree, use_sim_time=True, autostart=False, blackboard={"probe": 0})
    simulator.move(node, 50)
    assert node.order("start").success
    worker.wait_for_books(asked=1, active=1)
    simulator.move(node, 20)
    assert node.statuses[-1] == "RUNNING"

    simulator.move(node, 21)
    worker.wait_for_books(asked=1, canceled=1)
    assert node.get("outcome") == "timeout"


def test_a_set_a_message_a_reply_and_a_result_each_tick_at_once(ros):
    worker = Worker(ros)
    tree = f"""<Sequence>
      <Precondition name="gate" if="go" else="RUNNING"><AlwaysSuccess/></Precondition>
      <RosSubscribe name="hear" topic="news" type="std_msgs/msg/String" wait="true"/>
      <RosService service="worker/books" type="std_srvs/srv/Trigger"
                  server_timeout_ms="0" timeout_ms="0"/>
      {work('server_timeout_ms="0"')}
    </Sequence>"""
    # No tick is due within the test's life.
    node = run_tree(ros, tree, tick_hz=0.001, blackboard={"go": False})
    node.wait_for_node("gate", "RUNNING")
    node.set("go", True)
    node.wait_for_node("hear", "RUNNING")
    ros.node.create_publisher(String, "news", LATCHED).publish(String())
    worker.wait_for_books(asked=1, active=1)
    worker.tell(ending="succeed")
    node.wait_for_status("SUCCESS")


def test_a_users_async_node_has_tokios_timers_and_wakes_the_tree(ros):
    # Only a wake-up can bring the second tick within the test's life.
    node = run_tree(ros, "<TokioNap/>", program=FAULTY_NODES, tick_hz=0.001, on_finish="exit")
    assert node.wait() == 0


def test_a_tree_that_never_rests_still_hears_requests_and_signals(ros):
    tree = "<KeepRunningUntilFailure><Dawdle/></KeepRunningUntilFailure>"
    node = run_tree(ros, tree, program=FAULTY_NODES, tick_hz=1000)
    node.wait_for_status("RUNNING")
    assert node.order("pause").success
    assert node.order("resume").success
    node.signal(signal.SIGINT)
    assert node.wait() == 0
