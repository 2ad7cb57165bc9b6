nodes:
  Work:
    action: work
    type: test_msgs/action/Fibonacci
    set: {server_timeout_ms: 60000, cancel_timeout_ms: 60000}
    ports: {order: goal.order}
serve:
  double: {type: test_msgs/action/Fibonacci, tree: Double}
  execute: {type: btcpp_ros2_interfaces/action/ExecuteTree}
