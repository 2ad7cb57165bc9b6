"""The six parameter services, their events, and the parameters given at start."""

import pytest
import yaml
from rcl_interfaces.msg import ParameterEvent, ParameterType
from rcl_interfaces.srv import (
    DescribeParameters,
    GetParameters,
    GetParameterTypes,
    ListParameters,
    SetParameters,
    SetParametersAtomically,
)
from rclpy.parameter import Parameter, parameter_value_to_python
from std_srvs.srv import Trigger

from harness.trees import FOREVER, run_tree

VALUES = {
    "flag": True,
    "count": 3,
    "speed": 0.5,
    "place": "Übergabe 倉庫",
    "flags": [True, False],
    "counts": [1, 2],
    "speeds": [0.5, 1.0],
    "places": ["a", "b"],
    "dock.x": 1.5,
    "dock.y": 2.5,
}


def ask(node, service_type, service, **fields):
    return node.graph.call(service_type, f"{node.name}/{service}", repeatable=True, **fields)


def parameters(values):
    return [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]


def test_blackboard_parameters_keep_their_types_and_a_get_sees_the_trees_writes(ros):
    script = '<Script code="count += 1; dock.x = dock.x + dock.y; made := flag"/>'
    node = run_tree(ros, script, blackboard=VALUES)
    node.wait_for_status("SUCCESS")
    for key, value in (VALUES | {"count": 4, "dock.x": 4.0}).items():
        assert repr(node.get(key)) == repr(value)
    assert node.get("made")
    assert node.get("nothing") is None


def test_parameters_are_listed_typed_and_described(ros):
    node = run_tree(ros, FOREVER, blackboard={"speed": 0.5, "dock.x": 1}, tick_hz=50)

    def listed(**fields):
        return ask(node, ListParameters, "list_parameters", **fields).result

    assert {"tree_file", "use_sim_time", "blackboard.dock.x"} <= set(listed().names)
    assert listed().prefixes == ["blackboard", "blackboard.dock"]
    assert listed(prefixes=["blackboard"], depth=1).names == ["blackboard.speed"]
    assert listed(prefixes=["blackboard.dock", "tick"]).names == ["blackboard.dock.x"]

    names = ["tick_hz", "blackboard.dock.x", "nothing"]
    kinds = ["DOUBLE", "INTEGER", "NOT_SET"]
    types = [getattr(ParameterType, f"PARAMETER_{kind}") for kind in kinds]
    assert list(ask(node, GetParameterTypes, "get_parameter_types", names=names).types) == types
    described = ask(node, DescribeParameters, "describe_parameters", names=names).descriptors
    assert [item.type for item in described] == types
    assert [item.read_only for item in described] == [True, False, False]


def test_all_that_is_listed_can_be_set_again(ros):
    config = "blackboard: {stops: [{x: 1.0}, {x: 2.0}], none: []}"
    node = run_tree(ros, FOREVER, blackboard=VALUES, config=config)
    names = ask(node, ListParameters, "list_parameters").result.names
    assert "blackboard.stops.1.x" in names
    dump = ask(node, GetParameters, "get_parameters", names=names).values
    again = parameters(dict.fromkeys(names))
    for parameter, value in zip(again, dump, strict=True):
        parameter.value = value

    results = ask(node, SetParameters, "set_parameters", parameters=again).results
    assert [result.reason for result in results if not result.successful] == []
    assert ask(node, GetParameters, "get_parameters", names=names).values == dump


def test_a_set_that_cannot_be_done_says_why_and_an_atomic_one_changes_nothing(ros):
    node = run_tree(ros, FOREVER, blackboard={"speed": 0.5, "count": 1})
    for name, value, cause in [
        ("blackboard.speed", "fast", "fast"),
        ("blackboard.speed", None, "cannot be unset"),
        ("tick_hz", 5.0, "only at start"),
        ("tickhz", 5.0, "did you mean `tick_hz`"),
        ("speed", 5.0, "`blackboard.speed`"),
    ]:
        both = parameters({"blackboard.count": 2, name: value})
        result = ask(node, SetParametersAtomically, "set_parameters_atomically", parameters=both)
        assert not result.result.successful
        assert cause in result.result.reason
    assert (node.get("speed"), node.get("count")) == (0.5, 1)

    both = parameters({"blackboard.speed": "fast", "blackboard.count": 2})
    results = ask(node, SetParameters, "set_parameters", parameters=both).results
    assert [result.successful for result in results] == [False, True]
    assert node.get("count") == 2


def test_a_list_keeps_the_type_of_its_items(ros):
    config = "blackboard: {stops: [{x: 1.0}], mixed: [1, 2.5], none: []}"
    node = run_tree(ros, FOREVER, blackboard=VALUES, config=config)
    for key, value in {"speeds": ["fast"], "counts": [1.5], "flags": [1], "stops": [1.0]}.items():
        result = ros.set_parameter(node.name, f"blackboard.{key}", value)
        assert f"an item of `{key}` is" in result.reason

    for key in ("speeds", "mixed", "none"):
        node.set(key, [3])
    assert repr([node.get(key) for key in ("speeds", "mixed", "none")]) == "[[3.0], [3.0], [3]]"


@pytest.mark.parametrize("key", ["", "dock..x", "dock.", "@speed"])
def test_a_key_that_no_set_would_take_stops_the_start(ros, key):
    file = ros.write("params.yaml", f'/**: {{ros__parameters: {{"blackboard.{key}": 1}}}}')
    node = run_tree(ros, "<AlwaysSuccess/>", "--params-file", file, on_finish="exit")
    assert node.wait() == 2
    node.wait_for_output(f"`{key}` is no key of an entry")


def test_a_set_is_announced_with_the_value_that_the_entry_took(ros):
    events = ros.listen(ParameterEvent, "/parameter_events")
    node = run_tree(ros, FOREVER, blackboard={"speed": 0.5})

    def announced(kind):
        ours = [
            item for event in events if event.node == node.name for item in getattr(event, kind)
        ]
        return {item.name: parameter_value_to_python(item.value) for item in ours}

    # The topic is volatile, so the first events may go out before discovery is done.
    ros.wait_until(lambda: node.set("speed", 2) or announced("changed_parameters"), "an event")
    assert repr(announced("changed_parameters")) == "{'blackboard.speed': 2.0}"
    node.set("fresh", "yes")
    ros.wait_until(lambda: announced("new_parameters").get("blackboard.fresh") == "yes", "the key")


def test_sections_of_a_parameter_file_apply_by_wildcard_and_in_order(ros):
    ours = [
        "/**",
        "/fleet/**",
        "/fleet/one/*",
        "/*/*/tickwood",
        "/**/tickwood",
        "fleet/one/tickwood",
    ]
    others = ["tickwood", "/*", "/fleet/*", "/**/other"]
    sections = [
        f'"{name}": {{ros__parameters: {{blackboard: {{s{index}: true, last: {index}}}}}}}'
        for index, name in enumerate(ours + others)
    ]
    file = ros.write("params.yaml", "\n".join(sections))
    node = run_tree(ros, FOREVER, "--params-file", file, namespace="/fleet/one")
    applied = [name for index, name in enumerate(ours + others) if node.get(f"s{index}")]
    assert applied == ours
    assert node.get("last") == len(ours) - 1


def test_a_parameter_file_that_is_only_for_other_nodes_gets_a_warning(ros):
    file = ros.write("params.yaml", "tickwood: {ros__parameters: {tick_hz: 5.0}}")
    node = run_tree(ros, FOREVER, "--params-file", file, namespace="/robot")
    node.wait_for_output("params.yaml has no parameters for `/robot/tickwood`")


def test_a_parameter_file_may_come_from_windows_or_from_launch(ros):
    lines = ["\ufeff/**:", "  ros__parameters:", "    blackboard.route: !!python/tuple"]
    file = ros.write("params.yaml", "\r\n".join([*lines, "    - Tür", "    - 倉庫 "]))
    assert run_tree(ros, FOREVER, "--params-file", file).get("route") == ["Tür", "倉庫"]


def test_a_renamed_node_takes_its_own_section_and_private_names(ros):
    sections = {"guard": "ours", "tickwood": "theirs"}
    lines = [f"{name}: {{ros__parameters: {{blackboard.a: {a}}}}}" for name, a in sections.items()]
    file = ros.write("params.yaml", "\n".join(lines))
    run_tree(ros, FOREVER, "--params-file", file, "-r", "__node:=guard")
    assert ros.get_parameter("/guard", "blackboard.a") == "ours"
    assert ros.call(Trigger, "/guard/halt").success


def test_the_items_of_a_list_may_come_in_the_order_of_a_dump(ros):
    stops = {str(index): {"x": index} for index in range(120)}
    dump = yaml.safe_dump({"/tickwood": {"ros__parameters": {"blackboard": {"stops": stops}}}})
    file = ros.write("dump.yaml", dump)
    node = run_tree(ros, '<Script code="count := len(stops)"/>', "--params-file", file)
    node.wait_for_status("SUCCESS")
    assert (node.get("count"), node.get("stops.10.x"), node.get("stops.119.x")) == (120, 10, 119)


def test_a_later_argument_wins_over_a_section_with_the_nodes_own_name(ros):
    file = ros.write("params.yaml", "tickwood: {ros__parameters: {blackboard: {a: 2, b: 2}}}")
    arguments = ["--params-file", file, "-p", "blackboard.b:=3"]
    node = run_tree(ros, FOREVER, *arguments, blackboard={"a": 1, "b": 1})
    assert (node.get("a"), node.get("b")) == (2, 3)


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("tick_hz:=fast", '`tick_hz` must be a number, not the text "fast"'),
        ("tick_hz:=0", "`tick_hz` must be from"),
        ("autostart:=1", "`autostart` must be true or false"),
        ("on_finish:=stop", "`on_finish` must be `exit`, `idle` or `repeat`"),
        ("dialect:=5", "`dialect` must be 0, 3 or 4"),
        ("no_value", "-p no_value"),
    ],
)
def test_a_bad_parameter_stops_the_start(ros, argument, cause):
    node = run_tree(ros, FOREVER, "-p", argument)
    assert node.wait() == 2
    node.wait_for_output(cause)


def test_an_unknown_parameter_gets_a_warning(ros):
    node = run_tree(ros, "<AlwaysSuccess/>", on_finish="exit", tickhz=5)
    assert node.wait() == 0
    node.wait_for_output("there is no parameter `tickhz`; did you mean `tick_hz`?")


def test_a_key_that_no_tree_uses_gets_a_warning_with_the_nearest(ros):
    node = run_tree(ros, '<Script code="speed := 1"/>', blackboard={"sped": 1})
    node.wait_for_output("no tree uses the entry `sped`; did you mean `speed`?")
    node.set("spede", 2)
    node.wait_for_output("no tree uses the entry `spede`; did you mean `speed`?")


def test_a_domain_that_is_no_number_stops_the_start_without_a_panic(ros):
    node = run_tree(ros, FOREVER, env={"ROS_DOMAIN_ID": "seven"})
    assert node.wait() == 2
    node.wait_for_output("ROS_DOMAIN_ID")
    assert "panicked" not in node.output
