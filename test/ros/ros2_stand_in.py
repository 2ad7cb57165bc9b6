"""Stands in for the `ros2` tool where there is none, with the commands that the tests give it.

It makes the tool's requests through rclpy, and prints those of its words that the tests look for.
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

import rclpy
import yaml
from ament_index_python import get_package_prefix
from rclpy import action, qos
from rclpy.parameter import (
    get_parameter_value,
    parameter_dict_from_yaml_file,
    parameter_value_to_python,
)
from rclpy.parameter_client import AsyncParameterClient

from harness.programs import GOAL_STATES

SECONDS = 10


def interface(name):
    package, kind, name = name.split("/")
    return getattr(import_module(f"{package}.{kind}"), name)


def filled(message, fields):
    for name, value in fields.items():
        old = getattr(message, name)
        setattr(message, name, filled(old, value) if isinstance(value, dict) else value)
    return message


def result(node, future, seconds=None):
    rclpy.spin_until_future_complete(node, future, timeout_sec=seconds)
    return future.result() if future.done() else sys.exit("timed out")


def topic_echo(node, *words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("topic")
    parser.add_argument("type", type=interface)
    parser.add_argument("--once", action="store_true", required=True)
    parser.add_argument("--qos-reliability", default="best_effort")
    parser.add_argument("--qos-durability", default="volatile")
    given = parser.parse_args(words)
    profile = qos.QoSProfile(
        depth=1,
        reliability=qos.ReliabilityPolicy.get_from_short_key(given.qos_reliability),
        durability=qos.DurabilityPolicy.get_from_short_key(given.qos_durability),
    )
    first = rclpy.Future()
    node.create_subscription(given.type, given.topic, first.set_result, profile)
    message = result(node, first)
    for field in message.get_fields_and_field_types():
        print(f"{field}: {getattr(message, field)}")


def service_call(node, name, type_name):
    client = node.create_client(interface(type_name), name)
    client.wait_for_service()
    print(result(node, client.call_async(client.srv_type.Request())))


def action_send_goal(node, *words):
    name, type_name, fields = [word for word in words if word != "--feedback"]
    client = action.ActionClient(node, interface(type_name), name)
    client.wait_for_server()
    goal = filled(interface(type_name).Goal(), yaml.safe_load(fields))
    handle = result(node, client.send_goal_async(goal, print if "--feedback" in words else None))
    print(GOAL_STATES[result(node, handle.get_result_async()).status])


def ask(node, name, request, *arguments):
    """Calls one of the parameter services of the node `name`."""
    client = AsyncParameterClient(node, name)
    if not client.wait_for_services(SECONDS):
        sys.exit("Node not found")
    return result(node, getattr(client, request)(*arguments), SECONDS)


def param_list(node, name):
    print(*ask(node, name, "list_parameters").result.names, sep="\n")


def param_describe(node, name, key):
    [descriptor] = ask(node, name, "describe_parameters", [key]).descriptors
    print("Read only:", str(descriptor.read_only).lower())


def param_get(node, name, key):
    print(parameter_value_to_python(*ask(node, name, "get_parameters", [key]).values))


def set_all(node, name, parameters):
    for outcome in ask(node, name, "set_parameters", parameters).results:
        print("successful" if outcome.successful else f"failed: {outcome.reason}")


def param_set(node, name, key, text):
    value = parameter_value_to_python(get_parameter_value(text))
    set_all(node, name, [rclpy.Parameter(key, value=value)])


def param_load(node, name, file):
    set_all(node, name, list(parameter_dict_from_yaml_file(file).values()))


def param_dump(node, name):
    keys, dump = ask(node, name, "list_parameters").result.names, {}
    for key, value in zip(keys, ask(node, name, "get_parameters", keys).values, strict=True):
        *parents, last = key.split(".")
        section = dump
        for parent in parents:
            section = section.setdefault(parent, {})
        section[last] = parameter_value_to_python(value)
    print(yaml.safe_dump({name: {"ros__parameters": dump}}))


def node_info(node, name):
    namespace, _, name = name.rpartition("/")
    where = name, namespace or "/"
    while where not in node.get_node_names_and_namespaces():
        rclpy.spin_once(node, timeout_sec=0.1)
    for title, endpoints in {
        "Subscribers": node.get_subscriber_names_and_types_by_node(*where),
        "Publishers": node.get_publisher_names_and_types_by_node(*where),
        "Service Servers": node.get_service_names_and_types_by_node(*where),
        "Action Servers": action.get_action_server_names_and_types_by_node(node, *where),
        "Action Clients": action.get_action_client_names_and_types_by_node(node, *where),
    }.items():
        print(f"{title}:")
        for endpoint, types in endpoints:
            if "/_" not in endpoint:
                print(f"  {endpoint}:", *types)


def main(command, verb, *words):
    if command == "run":
        program = Path(get_package_prefix(verb), "lib", verb, words[0])
        os.execv(program, [program, *words[1:]])
    rclpy.init(args=[])
    globals()[f"{command}_{verb}"](rclpy.create_node("_ros2"), *words)


if __name__ == "__main__":
    main(*sys.argv[1:])
