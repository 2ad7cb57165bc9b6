"""What only a plugin in Python has."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from std_srvs.srv import Trigger

from harness import ROOT
from harness.pages import Page
from harness.plugins import Finished, simulate
from harness.trees import run_tree, write_tree

CONFIG = "plugins: [{python: nodes.py}]"
PACKAGE = ROOT / "src/plugin_hosts/python"


def write_nodes(ros, code):
    """The code begins on line 3."""
    header = "import asyncio, time, typing, tickwood\nfrom tickwood import Halted, InOut, Out\n"
    return ros.write("nodes.py", header + textwrap.dedent(code).lstrip("\n"))


def run(ros, code, main, config=CONFIG, scenario="{}"):
    write_nodes(ros, code)
    return simulate(ros, main, config, scenario)


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        ("x = 1\nimport absent_module", 4, "No module named 'absent_module'"),
        ("\nx = 1\ndef broken(:\n    pass", 4, "SyntaxError"),
        ("import json\njson.loads('{')", 4, "JSONDecodeError"),
        ("raise SystemExit(1)", 3, "SystemExit"),
        ("@tickwood.condition\ndef A(n): ...", 4, "parameter `n`: a port needs one of these types"),
        ("@tickwood.condition\ndef A(n: set[int]): ...", 4, "parameter `n`: a port needs"),
        ("@tickwood.sync_action\ndef A(n: Out): ...", 4, "parameter `n`: a port needs"),
        ("@tickwood.condition\ndef A(n: 'Absent'): ...", 4, "NameError"),
        ("@tickwood.condition\ndef A(n: int = 1.5): ...", 4, "takes int, not float"),
        ("@tickwood.condition\ndef A(name: str): ...", 4, "give the port another name"),
        ("@tickwood.condition\ndef A(*ports: int): ...", 4, "given by its name"),
        ("@tickwood.condition\ndef A(n: Out[int]): ...", 4, "a condition cannot write"),
        ("@tickwood.condition\nasync def A(): ...", 4, "cannot be `async`"),
        ("@tickwood.sync_action\ndef A(h: Halted): ...", 4, "only an `action` can be halted"),
        ("@tickwood.action\ndef A():\n    yield", 4, "cannot `yield`"),
        ("@tickwood.action\nclass A:\n    pass", 4, "a class with a `__call__` method"),
        (
            "@tickwood.action\nclass A:\n  def __init__(s, n): ...\n  def __call__(s): ...",
            4,
            "no arguments",
        ),
        ("@tickwood.action\ndef A(): ...\n@tickwood.action\ndef A(): ...", 6, "a node `A` already"),
    ],
)
def test_a_mistake_in_the_module_is_a_load_error_at_its_line(ros, code, line, cause):
    run(ros, code, "<A/>").gives(2, f"nodes.py:{line}:", cause)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{python: absent.py}", "cannot read `./absent.py`"),
        ("{python: absent}", "No module named 'absent'"),
        ("{python: empty.py}", "it has no node"),
        ("{python: exits.py}", "process has ended (exit status: 7)"),
        ("{python: nodes.py, interpreter: python0}", "cannot start `python0`"),
        ("{python: nodes.py, interpreter: 'false'}", "process has ended"),
        ("{python: nodes.py, cpp: nodes.so}", "either `python`"),
        ("{python: nodes.py, host: here}", "either `python`"),
        ("{python: nodes.py}, {python: nodes.py}", "listed twice"),
        ("{python: ' '}", "cannot be blank"),
    ],
)
def test_a_bad_entry_is_an_error_in_the_config_file(ros, entry, cause):
    ros.write("empty.py", "")
    ros.write("exits.py", "import os; os._exit(7)")
    run(ros, "@tickwood.action\ndef A(): ...", "<A/>", f"\nplugins: [{entry}]").gives(
        2, "config.yaml:2", cause
    )


def test_a_file_as_people_save_it_loads_with_no_ros(ros):
    ros.write("helper.py", "LIMIT = 3")
    code = (
        "\ufeffimport tickwood, helper\r\n@tickwood.condition\r\ndef Groß(größe: int):\r\n    "
        "return größe > helper.LIMIT\r\n"
    )
    ros.write("types.py", code)
    ros.env = {"PATH": os.environ["PATH"]}
    simulate(ros, '<Groß größe="4"/>', "plugins: [{python: types.py}]").gives(0)
    assert not list(ros.folder.rglob("__pycache__"))


def test_modules_share_a_process(ros):
    (ros.folder / "skills").mkdir()
    ros.write(
        "skills/look.py",
        "import tickwood\nseen = []\n@tickwood.sync_action\ndef Look(): seen.append(1)",
    )
    code = "from skills import look\n@tickwood.condition\ndef Saw(): return look.seen == [1]"
    config = "plugins: [{python: nodes.py}, {python: skills.look}]"
    run(ros, code, "<Sequence><Look/><Saw/></Sequence>", config).gives(0)


def test_values_of_each_type_go_both_ways(ros):
    code = """
        @tickwood.sync_action
        def Show(flag: bool, real: float, words: list[str], table: dict, anything: typing.Any,
                 shown: Out[dict], absent: int | None, rows: list[list[int]] = [[1]]):
            shown.set({"all": repr([flag, real, words, table, anything, absent, rows])})
            words.append("changed")
            table.clear()
    """
    show = """<Show flag="true" real="{n}" words="a;b" table='{"k": [-70000, 0.5]}' anything="{big}"
                    absent="{unset}" shown="{shown}"/>"""
    config = f"{CONFIG}\nblackboard: {{n: 2, big: 18446744073709551615}}"
    done = run(ros, code, f'<Repeat num_cycles="2">{show}</Repeat>', config).gives(0)
    wanted = [True, 2.0, ["a", "b"], {"k": [-70000, 0.5]}, 2**64 - 1, None, [[1]]]
    assert done.entries["shown"] == {"all": repr(wanted)}


@pytest.mark.parametrize(("kind", "default"), [("int", 2), ("bool", True), ("str", "a")])
def test_an_optional_input_has_its_default_if_omitted_and_is_none_if_unset(ros, kind, default):
    code = f"""
        @tickwood.sync_action
        def Show(shown: Out[str], omitted: {kind} | None = {default!r},
                 unset: {kind} | None = {default!r}):
            shown.set(repr([omitted, unset]))
    """
    done = run(ros, code, '<Show unset="{nothing}" shown="{shown}"/>').gives(0)
    assert done.entries["shown"] == repr([default, None])


@pytest.mark.parametrize(
    ("body", "ports", "code", "cause"),
    [
        ("raise tickwood.Failure('too far')", 'n="1"', 1, "too far"),
        ("return 1 / 0", 'n="1"', 3, 'nodes.py", line 5, in A'),
        ("return 'yes'", 'n="1"', 3, "returns True, False or None, not str"),
        ("raise SystemExit", 'n="1"', 3, "SystemExit"),
        ("out.set(1.5)", 'n="1"', 3, "the port takes int, not float"),
        ("out.set(2**64)", 'n="1"', 3, "64 bits"),
        ("pass", 'n="{unset}"', 3, "entry `unset` is not set"),
        ("pass", "", 2, "needs its port `n`"),
    ],
)
@pytest.mark.parametrize("kind", ["sync_action", "action"])
def test_each_way_to_end_badly_has_its_cause(ros, kind, body, ports, code, cause):
    write_nodes(ros, f"@tickwood.{kind}\ndef A(n: int, out: Out[int]):\n    {body}")
    write_tree(ros, f"<A {ports}/>")
    ros.write("config.yaml", CONFIG)
    Finished(ros, "simulate", "tree.xml", "--config", "config.yaml").gives(code, cause)


def test_a_bad_literal_for_a_list_or_a_message_is_a_load_error(ros):
    code = """
        from geometry_msgs.msg import Point
        @tickwood.condition
        def A(ns: list[int], at: list[Point]): return (ns, at[0].y) == ([1, 2], 3)
    """
    run(ros, code, """<A ns="1;2" at='json:[{"y": 3}]'/>""").gives(0)
    run(ros, code, """<A ns="1;x" at='json:[{"w": 3}]'/>""").gives(
        2, "port `ns` takes list[int]", "port `at` takes"
    )


def test_virtual_time_stands_still_while_an_action_runs(ros):
    code = "@tickwood.action\ndef Slow(): time.sleep(0.3)"
    done = run(ros, code, '<Timeout msec="1"><Slow/></Timeout>', scenario="servers: {}").gives(0)
    assert done.ticks[-1]["time_ms"] == 0


def test_a_thread_hears_its_halt_and_its_next_run_waits_for_it(ros):
    code = """
        @tickwood.action
        class Stir:
            runs = 0

            def __call__(self, halted: Halted, late: Out[int]):
                self.runs += 1
                print("began", self.runs)
                if self.runs == 1:
                    halted.wait()
                    time.sleep(0.3)
                    late.set(1)
                print("ended", self.runs)
    """
    write_nodes(ros, code)
    node = run_tree(ros, '<Stir late="{late}"/>', config=CONFIG)
    node.wait_for_output("began 1")
    assert node.order("halt").success
    assert node.order("start").success
    node.wait_for_status("SUCCESS")
    node.wait_for_output("ended 2")
    assert node.output.index("ended 1") < node.output.index("began 2")
    assert node.get("late") is None


def test_an_action_that_freezes_python_holds_up_no_tick(ros):
    write_nodes(
        ros,
        "import ctypes\n@tickwood.action\ndef Busy(): print('busy'); ctypes.PyDLL(None).pause()",
    )
    node = run_tree(
        ros,
        '<Parallel success_count="1"><Busy/><Sequence><Sleep msec="300"/>'
        '<Script code="ticked := true"/><Sleep msec="1000000"/></Sequence></Parallel>',
        config=CONFIG,
    )
    node.wait_for_output("busy")
    ros.wait_until(lambda: node.get("ticked"), "the other branch to go on")


def test_a_running_action_writes_and_reads_as_it_goes(ros):
    code = """
        @tickwood.action
        async def Ask(question: Out[str], answer: InOut[int]):
            question.set("how many?")
            while answer.get() == 0:
                await asyncio.sleep(0.01)
            answer.set(answer.get() + 1)
    """
    write_nodes(ros, code)
    node = run_tree(ros, '<Ask question="{q}" answer="{a}"/>', config=CONFIG, blackboard={"a": 0})
    ros.wait_until(lambda: node.get("q") == "how many?", "the question")
    node.set("a", 6)
    node.wait_for_status("SUCCESS")
    assert node.get("a") == 7


def test_a_reload_loads_it_afresh_and_a_broken_edit_changes_nothing(ros):
    code = "@tickwood.sync_action\ndef Version(n: Out[int]): n.set({})"
    write_nodes(ros, code.format(1))
    node = run_tree(ros, '<Version n="{n}"/>', config=CONFIG)
    node.wait_for_status("SUCCESS")
    write_nodes(ros, code.format("("))
    assert "nodes.py:4" in node.order("reload").message
    write_nodes(ros, code.format(2))
    assert node.order("reload").success
    assert node.order("start").success
    ros.wait_until(lambda: node.get("n") == 2, "the new code to run")


def test_after_a_reload_the_old_nodes_have_cleaned_up_before_the_new_start(ros):
    code = """
        @tickwood.action
        async def Hold():
            try:
                print("opened", file=open("port", "a"), flush=True)
                await asyncio.sleep(1000)
            finally:
                time.sleep(0.5)
                print("closed", file=open("port", "a"), flush=True)
    """
    write_nodes(ros, code)
    port, node = ros.write("port", ""), run_tree(ros, "<Hold/>", config=CONFIG)
    ros.wait_until(port.read_text, "the first run")
    assert node.order("reload").success
    ros.wait_until(lambda: len(port.read_text().split()) == 3, "the second run")
    assert port.read_text().split() == ["opened", "closed", "opened"]


def test_a_fork_does_not_hide_a_crash(ros):
    code = (
        "import os\n@tickwood.sync_action\ndef A(): os._exit(7) if os.fork() else time.sleep(1000)"
    )
    run(ros, code, "<A/>").gives(3, "7")


@pytest.mark.parametrize(
    ("distribution", "before", "after"), [("humble", "0", "OFF 1"), ("jazzy", "1", "OFF unset")]
)
def test_offline_it_is_kept_off_the_graph(ros, distribution, before, after):
    code = """
        import os
        @tickwood.sync_action
        def A(it: Out[str]):
            names = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
            it.set(" ".join(os.environ.get(name, "unset") for name in names))
    """
    ros.env |= {"ROS_DISTRO": distribution, "ROS_LOCALHOST_ONLY": before}
    assert run(ros, code, '<A it="{range}"/>').gives(0).entries["range"] == after


def test_two_enums_may_not_disagree_about_a_name(ros):
    code = """
        import enum
        class Arm(enum.IntEnum):
            LEFT = 1
        class Turn(enum.IntEnum):
            LEFT = 2
        @tickwood.condition
        def A(arm: Arm = Arm.LEFT, turn: Turn = Turn.LEFT): ...
    """
    run(ros, code, "<A/>").gives(2, "another enum has `LEFT`")


def test_sigint_does_not_wait_for_an_import(ros):
    write_nodes(ros, "print('importing')\ntime.sleep(1000)")
    node = run_tree(ros, "<A/>", config=CONFIG)
    node.wait_for_output("importing")
    node.signal(signal.SIGINT)
    assert node.wait() == 0


def test_its_ros_node_has_our_namespace_remappings_and_parameters(ros):
    code = """
        from std_srvs.srv import Trigger

        @tickwood.action
        async def Ask():
            node = tickwood.node()
            client = node.create_client(Trigger, "ask")
            while True:
                try:
                    reply = await asyncio.wait_for(client.call_async(Trigger.Request()), 1)
                    break
                except asyncio.TimeoutError:
                    pass
            gain = node.declare_parameter("gain", 1.0).value
            name = node.get_fully_qualified_name()
            node.get_logger().warning(f"{name} heard {reply.message}, gain {gain}")
    """
    write_nodes(ros, code)
    ros.node.create_service(Trigger, "/r2/oracle", lambda *_: Trigger.Response(message="yes"))
    node = run_tree(
        ros,
        "<Ask/>",
        "-r",
        "ask:=oracle",
        config=CONFIG,
        namespace="/r2",
        gain=2.5,
        on_finish="exit",
    )
    assert node.wait() == 0
    [line] = [line for line in node.output.splitlines() if "heard yes" in line]
    assert line.startswith("[WARN]")
    assert line.endswith("/r2/tickwood_python heard yes, gain 2.5")


def test_the_manuals_unit_test_passes_and_the_package_is_typed(ros):
    [test] = Page("python.md").open_in(ros)
    ros.run(*test, env={"PYTHONPATH": str(PACKAGE), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    ros.write(
        "wrong.py",
        "import tickwood\n@tickwood.sync_action\ndef A(n: tickwood.Out[int]) -> None: n.set('a')",
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "wrong.py"]
    found = subprocess.run(
        mypy, cwd=ros.folder, env={"MYPYPATH": PACKAGE}, capture_output=True, text=True, check=False
    )
    assert 'wrong.py:3: error: Argument 1 to "set"' in found.stdout
    assert "Found 1 error" in found.stdout
