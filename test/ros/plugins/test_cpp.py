"""What only a plugin in C++ has."""

import signal

import pytest
from geometry_msgs.msg import TransformStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from harness import LATCHED
from harness.actions import PATIENT, Worker, work
from harness.pages import Page, put_on_path
from harness.plugins import BUILD, PREFIXES, Finished, Plugin, simulate
from harness.trees import FOREVER, run_tree, write_tree


@pytest.fixture
def plugin(ros):
    return Plugin(ros, "cpp")


def check(ros, config, **env):
    write_tree(ros, "<AlwaysSuccess/>")
    ros.write("config.yaml", config)
    return Finished(ros, "check", "tree.xml", "--config", "config.yaml", env=env)


def test_a_control_ticks_our_nodes_and_its_own(plugin):
    turns = """<TakeTurns><Script code="log += 'a'"/><Double n="2" twice="{four}"/>
               <Sequence><Sleep msec="150"/><Script code="log += 'c'"/></Sequence></TakeTurns>"""
    run = plugin.simulate(f'<Repeat num_cycles="5">{turns}</Repeat>', "blackboard: {log: '>'}")
    assert run.gives(0).entries == {"log": ">aca", "four": 4}


def test_a_decorator_halts_our_goal(plugin):
    run = plugin.simulate(
        f'<Impatient ticks="5">{work()}</Impatient>', scenario="servers: {work: [{run_ms: 60000}]}"
    )
    assert [one["kind"] for tick in run.gives(1).ticks for one in tick.get("commands", [])] == [
        "goal",
        "cancel",
    ]


def test_a_halt_from_above_goes_through_its_parents(plugin):
    run = plugin.simulate(
        '<Timeout msec="100"><TakeTurns><Impatient ticks="99"><Work msec="1000000"/>'
        "</Impatient></TakeTurns></Timeout>"
    )
    assert run.gives(1).log.count("work was halted") == 1


def test_a_childs_error_is_the_one_reported(plugin):
    run = plugin.simulate(
        '<TakeTurns><Impatient ticks="1"><Script name="culprit" code="a := b"/></Impatient>'
        "</TakeTurns>"
    )
    run.gives(3, "in `culprit`: entry `b` is not set")


def test_an_idle_parent_forgets_its_turn_when_the_tree_is_halted(plugin):
    turns = """<TakeTurns><Script code="log += 'a'"/><Script code="log += 'b'"/></TakeTurns>"""
    events = "events: [{at_ms: 50, halt: true}, {at_ms: 150, start: true}]\nlimit_ms: 400"
    run = plugin.simulate(
        f"<Sequence>{turns}{FOREVER}</Sequence>", "blackboard: {log: '>'}", events
    )
    assert run.entries == {"log": ">aa"}


def test_a_literal_goes_through_its_own_parser(plugin):
    assert plugin.simulate('<Turn size="3x4" width="{w}"/>').gives(0).entries == {"w": 3}
    plugin.simulate('<Turn size="big"/>').gives(
        2, "port `size` takes Size", "a size is WIDTHxHEIGHT"
    )
    assert (
        plugin.simulate('<Turn size="{s}" width="{w}"/>', "blackboard: {s: 5x6}").entries["w"] == 5
    )


def test_a_type_with_a_json_converter_crosses(plugin):
    if plugin.version == 3:
        pytest.skip("needs BehaviorTree.CPP 4, which the set-up cannot install")
    run = plugin.simulate(
        """<Sequence><Turn size="3x4" turned="{a}"/><Script code="a.width += 1; all := [a]"/>
           <Turn size="{a}" turned="{b}"/><Sizes sizes="{all}" more="{more}"/></Sequence>"""
    )
    assert run.gives(0).entries["b"] == {"width": 3, "height": 5}
    assert run.entries["more"] == [{"width": 5, "height": 3}, {"width": 1, "height": 1}]


def test_any_other_object_passes_between_nodes_and_is_freed_when_unused(plugin):
    run = plugin.simulate(
        """<Sequence><Scan points="1" cloud="{cloud}"/><Script code="copy := cloud"/>
           <Scan points="2" cloud="{cloud}"/><Scan points="3" cloud="{cloud}"/>
           <SubTree ID="Inner" given="{copy}" points="{a}"/>
           <SubTree ID="Inner" given="{cloud}" points="{b}"/>
           <Say text="the end"/></Sequence>""",
        trees={"Inner": '<Measure cloud="{given}" points="{points}"/>'},
    )
    assert (run.gives(0).entries["a"], run.entries["b"]) == (1, 3)
    assert "Cloud" in run.entries["cloud"]["type"]
    assert [line[10:] for line in run.log.splitlines()[:2]] == ["cloud 2 is freed", "the end"]


def test_a_node_reads_and_writes_by_key_in_its_own_subtree(plugin):
    run = plugin.simulate(
        """<Sequence><Shift pose="{start}" shifted="{goal}"/><ByKey/>
           <SubTree ID="Inner" speed="{other}" sum="{inner}" _autoremap="true"/></Sequence>""",
        "blackboard: {speed: 0.5, other: 10, start: {pose: {position: {x: 1}}}}",
        trees={"Inner": "<ByKey/>"},
    )
    assert (run.gives(0).entries["sum"], run.entries["inner"]) == (2.5, 12)


def test_constructors_run_before_the_first_node_and_not_in_a_check(plugin, ros):
    run = plugin.simulate('<Sequence><Say text="moving"/><Unbuildable name="eye"/></Sequence>')
    assert "moving" not in run.gives(3, "in `eye`: there is no camera").log
    Finished(ros, "check", "tree.xml", "--config", "config.yaml").gives(0)


def test_a_halt_that_hangs_holds_up_no_cancel(plugin, ros):
    server = Worker(ros)
    node = plugin.run(
        f'<Parallel><HangInHalt/><Work msec="1000000"/>{work(PATIENT)}</Parallel>',
        timeout_ms=1_000_000,
    )
    server.wait_for_books(asked=1, active=1)
    node.signal(signal.SIGINT)
    assert node.wait() == 0
    assert server.books["canceled"] == 1
    assert "work was halted" in node.output


def test_the_ros_node_has_our_namespace_remappings_parameters_and_clock(plugin, ros):
    if not (BUILD / "libros_nodes.so").exists():
        pytest.skip("needs rclcpp and tf2_ros, which the set-up cannot install")
    from tf2_msgs.msg import TFMessage

    fixed = TransformStamped(header=Header(frame_id="map"), child_frame_id="dock")
    ros.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[fixed])
    )
    headers, clock = (
        ros.node.create_publisher(Header, "/r2/said", 1),
        ros.node.create_publisher(Clock, "/clock", 1),
    )
    now = Clock()
    now.clock.sec = 77
    ros.node.create_timer(
        0.05, lambda: (headers.publish(Header(frame_id="dock")), clock.publish(now))
    )
    config = f"plugins: [{{cpp: {BUILD}/libros_nodes.so}}]"
    options = {"namespace": "/r2", "use_sim_time": True, "gain": 2.5, "default_server_timeout": 300}
    node = run_tree(
        ros, "<Describe/>", "-r", "tickwood:heard:=said", config=config, tick_hz=10000.0, **options
    )
    ros.node.create_timer(0.05, lambda: setattr(now.clock, "nanosec", now.clock.nanosec + 200_000))
    node.wait_for_output("/r2/tickwood_cpp heard dock on /r2/said at 77 s, gain 2.5, timeout 300")
    assert "there is no parameter" not in node.output


def test_a_library_that_is_no_plugin_says_what_to_do(plugin, ros):
    check(ros, f"plugins: [{{cpp: {BUILD}/libnot_exported.so}}]").gives(2, "-DBT_PLUGIN_EXPORT")
    check(ros, f"plugins: [{{cpp: {BUILD}/libmissing_symbol.so}}]").gives(
        2, "undefined symbol", "defined_nowhere"
    )
    check(
        ros,
        "plugins: [{cpp: sample_nodes}]",
        LD_LIBRARY_PATH=f"{BUILD}:{ros.env['LD_LIBRARY_PATH']}",
    ).gives(0)


def test_a_host_that_was_built_beforehand_needs_no_compiler(plugin, ros):
    Finished(ros, "plugin-host", "host").gives(
        0, f"found BehaviorTree.CPP {plugin.version}", "[100%]"
    )
    ros.env |= {"PATH": "", "XDG_CACHE_HOME": str(ros.folder / "empty")}
    assert simulate(ros, '<Double n="1" twice="{a}"/>', plugin.config(host="host")).gives(
        0
    ).entries == {"a": 2}


def test_what_is_missing_is_a_load_error_that_says_what_to_install(ros):
    ros.write("libnodes.so", "it names libbehaviortree_cpp_v3.so")
    ros.env["XDG_CACHE_HOME"] = str(ros.folder / "cache")
    config = "plugins:\n  - {cpp: libnodes.so}"
    check(ros, "plugins: [{cpp: absent}]").gives(2, "cannot load `absent`", "source the workspace")
    check(ros, "plugins: [{cpp: libnodes.so, host: none}]").gives(2, "tickwood plugin-host none")
    check(ros, config, PATH="").gives(2, "config.yaml:2", "install `cmake` and `g++`")
    check(ros, config, CXX="/absent/c++").gives(2, "there is no C++ compiler: install `g++`")
    ros.write("toolchain.cmake", "set(CMAKE_DISABLE_FIND_PACKAGE_behaviortree_cpp_v3 ON)")
    hidden = {"CMAKE_TOOLCHAIN_FILE": str(ros.folder / "toolchain.cmake")}
    check(ros, config, **hidden).gives(2, "install `ros-$ROS_DISTRO-behaviortree-cpp-v3`")


def test_a_host_that_does_not_build_gives_the_cause_and_keeps_the_log(ros):
    said = "seq 100; echo 'make: *** No rule to make target x'; echo 'make: *** [all] Error 2'"
    put_on_path(ros.env, ros.folder, cmake=f"{said}; exit 2")
    failed = Finished(ros, "plugin-host", "host")
    failed.gives(2, "No rule to make target x", "host/tickwood_plugin_host.log")
    assert (ros.folder / "host/tickwood_plugin_host.log").read_text().startswith("1\n2\n")


def test_the_manuals_plugin_builds_and_runs(plugin, ros):
    if plugin.version == 3:
        pytest.skip("needs BehaviorTree.CPP 4, which the set-up cannot install")
    page = Page("cpp.md")
    *build, run = page.open_in(ros)
    for command in build:
        ros.run(*command, env={"CMAKE_PREFIX_PATH": PREFIXES}, seconds=600)
    ros.run(*run)
