"""The listing of the node's parameters, topics and services.

A line may be added. A line that changes or goes breaks someone's robot.
"""

from rcl_interfaces.srv import ListParameters

from harness import Tickwood

DEFAULTS = {
    "allow_control": False,
    "autostart": True,
    "bind_address": "127.0.0.1",
    "breakpoints": [],
    "config_file": "",
    "dialect": 0,
    "groot2_port": 0,
    "guardian": True,
    "main_tree": "",
    "managed": False,
    "on_finish": "exit",
    "record": "",
    "record_max_mb": 0,
    "state_file": "",
    "tick_hz": 100.0,
    "use_sim_time": False,
    "web_port": 0,
}

TOPICS = {
    "/parameter_events": "rcl_interfaces/msg/ParameterEvent",
    "/rosout": "rcl_interfaces/msg/Log",
    "/tickwood/description": "std_msgs/msg/String",
    "/tickwood/nodes": "diagnostic_msgs/msg/DiagnosticArray",
    "/tickwood/status": "std_msgs/msg/String",
    "/tickwood/transitions": "diagnostic_msgs/msg/DiagnosticArray",
}

SERVICES = {
    "/tickwood/describe_parameters": "rcl_interfaces/srv/DescribeParameters",
    "/tickwood/get_parameter_types": "rcl_interfaces/srv/GetParameterTypes",
    "/tickwood/get_parameters": "rcl_interfaces/srv/GetParameters",
    "/tickwood/halt": "std_srvs/srv/Trigger",
    "/tickwood/list_parameters": "rcl_interfaces/srv/ListParameters",
    "/tickwood/pause": "std_srvs/srv/Trigger",
    "/tickwood/reload": "std_srvs/srv/Trigger",
    "/tickwood/resume": "std_srvs/srv/Trigger",
    "/tickwood/set_parameters": "rcl_interfaces/srv/SetParameters",
    "/tickwood/set_parameters_atomically": "rcl_interfaces/srv/SetParametersAtomically",
    "/tickwood/start": "std_srvs/srv/Trigger",
    "/tickwood/step": "std_srvs/srv/Trigger",
}


def test_parameters_topics_and_services_are_as_listed(ros):
    xml = '<root><BehaviorTree><Sleep msec="3600000"/></BehaviorTree></root>'
    tree = ros.write("tree.xml", xml)
    node = Tickwood(ros, tree)
    node.wait_for_status("RUNNING")

    names = ros.call(ListParameters, "/tickwood/list_parameters", repeatable=True).result.names
    values = {name: ros.get_parameter(node.name, name) for name in names}
    assert values == DEFAULTS | {"tree_file": str(tree)}
    assert all(type(values[name]) is type(default) for name, default in DEFAULTS.items())

    def offered():
        if "tickwood" not in ros.node.get_node_names():
            return {}
        topics = ros.node.get_publisher_names_and_types_by_node("tickwood", "/")
        services = ros.node.get_service_names_and_types_by_node("tickwood", "/")
        # A name with a part that begins with `_` is hidden in ROS, and is the node's own affair.
        return {name: type_name for name, (type_name,) in topics + services if "/_" not in name}

    ros.wait_until(lambda: offered().keys() >= (TOPICS | SERVICES).keys(), "every endpoint")
    assert offered() == TOPICS | SERVICES
