"""Publishes a 1 MB image 30 times a second, while `filming` is true."""

from contextlib import suppress

import rclpy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Bool

SIDE = 1024
HZ = 30


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("camera", start_parameter_services=False)
    pixels = bytes(range(256)) * (SIDE * SIDE // 256)
    image = Image(height=SIDE, width=SIDE, step=SIDE, encoding="mono8", data=pixels)
    frame = serialize_message(image)
    publisher = node.create_publisher(Image, "image", 10)
    timer = node.create_timer(1 / HZ, lambda: publisher.publish(frame), autostart=False)

    def on_switch(filming: Bool) -> None:
        if filming.data:
            timer.reset()
        else:
            timer.cancel()

    node.create_subscription(Bool, "filming", on_switch, 10)
    with suppress(KeyboardInterrupt):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
