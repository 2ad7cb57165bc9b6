"""What the config file declares, on the live graph."""

import shutil
import signal

from geometry_msgs.msg import Twist
from std_msgs.msg import Int32, String
from std_srvs.srv import Trigger

from harness import RELIABLE
from harness.actions import PATIENT, Worker, work
from harness.offline import succeeds
from harness.trees import FOREVER, run_tree, write_tree


def test_an_exit_sends_the_last_message_of_a_node_that_keeps_publishing(ros):
    speeds = ros.listen(Twist, "cmd_vel", keep=lambda twist: twist.linear.x)
    drive = 'topic="cmd_vel" type="geometry_msgs/msg/Twist" message.linear.x="0.5"'
    node = run_tree(ros, f'<RosPublish {drive} every_ms="20" last.linear.x="0"/>')
    ros.wait_until(lambda: len(speeds) > 3, "the repeats")
    node.signal(signal.SIGTERM)
    assert node.wait() == 0
    ros.wait_until(lambda: speeds[-1] == 0.0, "the last message")
    assert set(speeds[:-1]) == {0.5}


def test_names_from_entries_reach_their_servers_and_topics_and_the_run_replays_alone(ros):
    workers = [Worker(ros, namespace=f"/arm{n}", ending="succeed") for n in (1, 2)]
    heard = ros.listen(String, "arm2/say", keep=lambda message: message.data)
    (ros.folder / "skills").mkdir()
    say = '<RosPublish topic="arm{@n}/say" type="std_msgs/msg/String" message.data="{word}"/>'
    use = work(PATIENT).replace('action="work"', 'action="arm{@n}/work"')
    luck = """<Script code="word := format('{} {}', random(), now())"/>"""
    write_tree(ros, FOREVER, "skills/use.xml", Use=f"<Sequence>{use}{luck}{say}</Sequence>")
    config = """
trees: [skills]
nodes: {EachArm: {tree: '<ForEach items="1;2" item="{@n}"><Children/></ForEach>'}}"""
    tree = '<EachArm><SubTree ID="Use"/></EachArm>'
    node = run_tree(ros, tree, config=config, record="run.mcap", on_finish="exit", autostart=False)
    node.wait_for_status("IDLE")
    assert node.order("start").success  # By now it knows this process, and its subscription.

    assert node.wait() == 0, node.output
    assert [worker.books for worker in workers] == [{"asked": 1, "succeeded": 1}] * 2
    ros.wait_until(lambda: heard, "the one message on a topic that was named just then")
    shutil.rmtree(ros.folder / "skills")
    assert heard[0] in succeeds("replay", ros.folder / "run.mcap")
    succeeds("replay", ros.folder / "run.mcap", "--tree", node.tree_file)


def test_a_guard_that_polls_lets_one_goal_run_until_it_says_no(ros):
    worker, answers = Worker(ros), []

    def answer(_request, _response):
        answers.append(len(answers) < 5 or not is_blocked)
        return Trigger.Response(success=answers[-1])

    is_blocked = False
    ros.node.create_service(Trigger, "clear", answer)
    guard = 'service="clear" type="std_srvs/srv/Trigger" succeed_if="response.success"'
    guard = f'<RosService {guard} poll_ms="20" server_timeout_ms="0" timeout_ms="0"/>'
    node = run_tree(ros, f"<ReactiveSequence>{guard}{work(PATIENT)}</ReactiveSequence>")
    worker.wait_for_books(asked=1, active=1)
    is_blocked = True
    node.wait_for_status("FAILURE")
    worker.wait_for_books(asked=1, canceled=1)


def test_on_message_hears_every_message_though_no_tree_runs(ros):
    config = """
blackboard: {all: []}
topics: {n: {topic: n, type: std_msgs/msg/Int32, on_message: 'all += [message.data]'}}"""
    node = run_tree(ros, FOREVER, config=config, autostart=False)
    publisher = ros.node.create_publisher(Int32, "n", RELIABLE)

    def probe():
        publisher.publish(Int32(data=0))
        return node.get("all")

    ros.wait_until(probe, "a first message")
    for number in range(1, 9):
        publisher.publish(Int32(data=number))
    ros.wait_until(lambda: node.get("all")[-1] == 8, "the last message")
    assert node.get("all")[-8:] == list(range(1, 9))
