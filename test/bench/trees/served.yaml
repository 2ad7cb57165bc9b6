serve:
  served: {type: test_msgs/action/Fibonacci, tree: Forward, on_busy: queue}
