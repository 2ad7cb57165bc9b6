"""What the node does with files that it cannot use, and with a tree that errs."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PROGRAMS, Tickwood


def tree(body):
    return f'<root BTCPP_format="4">\n<BehaviorTree ID="Main">\n{body}\n</BehaviorTree>\n</root>\n'


@pytest.fixture
def good_tree(ros):
    return ros.write("good.xml", tree("<AlwaysSuccess/>"))


def assert_refused(node, *facts):
    assert node.wait() == 2
    assert "panicked" not in node.output
    for fact in facts:
        node.wait_for_output(fact)


@pytest.mark.parametrize(
    ("body", "code"),
    [("<AlwaysSuccess/>", 0), ("<AlwaysFailure/>", 1), ('<Script code="x := missing"/>', 3)],
)
def test_the_exit_code_tells_how_the_tree_ended(ros, body, code):
    assert Tickwood(ros, ros.write("tree.xml", tree(body))).wait() == code


@pytest.mark.parametrize("body", ["<AlwaysSuccess/>", "<Unknown/>", '<Sleep msec="600000"/>'])
def test_ros_is_shut_down_before_the_exit(ros, body):
    """Zenoh can panic in a process that exits with its context open."""
    node = Tickwood(ros, ros.write("tree.xml", tree(body)), "--log-level", "rcl:=debug")
    if "Sleep" in body:
        node.wait_for_status("RUNNING")
        assert node.order("pause").success
        node.signal(signal.SIGINT)
    node.wait()
    assert "Shutting down ROS client library" in node.output


def test_a_tree_file_is_required(ros):
    assert_refused(ros.start(PROGRAMS / "tickwood_node"), "tree_file")


@pytest.mark.parametrize(
    ("flag", "text"), [("--help", "[default: exit]"), ("-h", "Examples:"), ("-V", "tickwood 0.")]
)
def test_help_and_version_need_no_tree(ros, flag, text):
    program = ros.start(PROGRAMS / "tickwood_node", flag)
    assert program.wait() == 0
    assert text in program.output


def test_a_parameter_that_is_misplaced_or_shortened_is_named(ros):
    words = ["-p", "tick_hz:=5", "--ros-args", "-p", "tree:=good.xml"]
    node = ros.start(PROGRAMS / "tickwood_node", *words)
    assert_refused(node, "`tick_hz:=5` sets no parameter", "did you mean `tree_file`?")


def test_a_missing_tree_file_is_named(ros):
    assert_refused(Tickwood(ros, "absent.xml"), "absent.xml", "No such file")


def test_a_missing_package_is_named(ros):
    assert_refused(Tickwood(ros, "package://absent_package/tree.xml"), "absent_package")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<Sequence></Fallback>", "Fallback"),
        ("<Fly/>", "Fly"),
        ('<Sleep msec="soon"/>', "soon"),
        ('<RosAction action="go" type="absent_msgs/action/Go"/>', "absent_msgs"),
    ],
)
def test_a_broken_tree_is_refused_with_its_line_and_cause(ros, body, cause):
    assert_refused(Tickwood(ros, ros.write("broken.xml", tree(body))), "broken.xml:3", cause)


def test_a_missing_config_file_is_named(ros, good_tree):
    node = Tickwood(ros, good_tree, config_file="absent.yaml")

    assert_refused(node, "absent.yaml", "No such file")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("blackboard: {}\nnodes: {Go: [}\n", "Go"), ("blackboard: {}\nnoodles: {}\n", "noodles")],
    ids=["syntax", "unknown key"],
)
def test_a_broken_config_file_is_refused_with_its_line_and_cause(ros, good_tree, text, cause):
    node = Tickwood(ros, good_tree, config_file=ros.write("broken.yaml", text))

    assert_refused(node, "broken.yaml:2", cause)


def test_a_missing_parameter_file_is_named(ros, good_tree):
    assert_refused(Tickwood(ros, good_tree, "--params-file", "absent.yaml"), "absent.yaml")


SECTION = "/**:\n  ros__parameters:\n"
RUNAWAY = "".join(f"    a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
BROKEN_PARAMETERS = {
    "syntax": (f"{SECTION}    a: [}}\n", "broken.yaml:3"),
    "no ros__parameters": ("/**:\n  tick_hz: 10.0\n", "broken.yaml:2"),
    "no value": (f"{SECTION}    tick_hz:\n", "a value is missing"),
    "tab": (f"{SECTION}\ttick_hz: 1.0\n", "tab"),
    "repeated key": (f"{SECTION}    tick_hz: 1.0\n    tick_hz: 2.0\n", "broken.yaml:4"),
    "deep": (f"{SECTION}    a: {'{a: ' * 100_000}1{'}' * 100_000}\n", "more than 64 deep"),
    "aliases": (f"{SECTION}    a0: &a0 x\n{RUNAWAY}", "does not read aliases"),
}


@pytest.mark.parametrize(("text", "cause"), BROKEN_PARAMETERS.values(), ids=BROKEN_PARAMETERS)
def test_a_broken_parameter_file_is_refused_with_the_cause(ros, good_tree, text, cause):
    node = Tickwood(ros, good_tree, "--params-file", ros.write("broken.yaml", text))

    assert_refused(node, "broken.yaml", cause)


def test_a_parameter_file_is_read_only_once_so_a_pipe_will_do(ros):
    os.mkfifo(pipe := ros.folder / "pipe")
    checks = ros.write("tree.xml", tree('<ScriptCondition code="laps == 2"/>'))
    node = Tickwood(ros, checks, "--params-file", pipe)
    with ThreadPoolExecutor() as writer:
        writer.submit(pipe.write_text, f"{SECTION}    blackboard.laps: 2\n")
        assert node.wait() == 0


def test_a_bad_parameter_value_is_refused_with_its_name(ros, good_tree):
    assert_refused(Tickwood(ros, good_tree, on_finish="explode"), "on_finish", "explode")
