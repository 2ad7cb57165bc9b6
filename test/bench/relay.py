"""The same as relay.rs, in rclpy."""

from contextlib import suppress

import rclpy
from action_msgs.srv import CancelGoal
from std_msgs.msg import Bool, UInt32


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("relay", start_parameter_services=False)
    pong = node.create_publisher(UInt32, "pong", 10)
    cancel = node.create_client(CancelGoal, "work/_action/cancel_goal")
    every_goal = CancelGoal.Request()

    def on_permission(allowed: Bool) -> None:
        if not allowed.data:
            cancel.call_async(every_goal)

    node.create_subscription(UInt32, "ping", lambda ping: pong.publish(ping), 10)
    node.create_subscription(Bool, "allowed", on_permission, 10)
    with suppress(KeyboardInterrupt):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
