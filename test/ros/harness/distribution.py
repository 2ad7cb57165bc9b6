"""What differs between the distributions that the tests run on."""

import os

IS_HUMBLE = os.environ.get("ROS_DISTRO") == "humble"

#: The variables that keep discovery to this machine. Later distributions warn of Humble's.
THIS_MACHINE_ONLY = (
    {"ROS_LOCALHOST_ONLY": "1"} if IS_HUMBLE else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
)
