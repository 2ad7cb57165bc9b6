// The least that a program on rcl can do, for jobs whose types r2r is not built with.
//
// Usage: bare take|forward|wake [ROS ARGUMENT...]

#include <rcl/rcl.h>
#include <rmw/serialized_message.h>
#include <sensor_msgs/msg/image.h>
#include <test_msgs/action/fibonacci.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <thread>

namespace {

void check(rcl_ret_t code) {
  if (code != RCL_RET_OK) {
    std::cerr << rcutils_get_error_string().str << '\n';
    std::exit(1);
  }
}

// Takes the bytes of each image, and reads none.
void take(rcl_node_t& node, rcl_wait_set_t& waiting) {
  auto images = rcl_get_zero_initialized_subscription();
  const auto options = rcl_subscription_get_default_options();
  const auto* type = ROSIDL_GET_MSG_TYPE_SUPPORT(sensor_msgs, msg, Image);
  check(rcl_subscription_init(&images, &node, type, "image", &options));
  auto bytes = rmw_get_zero_initialized_serialized_message();
  check(rmw_serialized_message_init(&bytes, 0, &options.allocator));
  while (true) {
    check(rcl_wait_set_clear(&waiting));
    check(rcl_wait_set_add_subscription(&waiting, &images, nullptr));
    check(rcl_wait(&waiting, -1));
    [[maybe_unused]] auto code = rcl_take_serialized_message(&images, &bytes, nullptr, nullptr);
  }
}

// Passes each goal of the action `served` on to `work`, and only then accepts it.
void forward(rcl_node_t& node, rcl_wait_set_t& waiting) {
  const auto* type = ROSIDL_GET_SRV_TYPE_SUPPORT(test_msgs, action, Fibonacci_SendGoal);
  auto server = rcl_get_zero_initialized_service();
  const auto server_options = rcl_service_get_default_options();
  check(rcl_service_init(&server, &node, type, "served/_action/send_goal", &server_options));
  auto client = rcl_get_zero_initialized_client();
  const auto client_options = rcl_client_get_default_options();
  check(rcl_client_init(&client, &node, type, "work/_action/send_goal", &client_options));
  test_msgs__action__Fibonacci_SendGoal_Request request{};
  test_msgs__action__Fibonacci_SendGoal_Response accepted{};
  accepted.accepted = true;
  while (true) {
    check(rcl_wait_set_clear(&waiting));
    check(rcl_wait_set_add_service(&waiting, &server, nullptr));
    check(rcl_wait(&waiting, -1));
    rmw_request_id_t header;
    int64_t number = 0;
    if (rcl_take_request(&server, &header, &request) == RCL_RET_OK) {
      check(rcl_send_request(&client, &request, &number));
      check(rcl_send_response(&server, &header, &accepted));
    }
  }
}

// Wakes 100 times a second, and does nothing.
void wake() {
  for (auto next = std::chrono::steady_clock::now();; next += std::chrono::milliseconds(10)) {
    std::this_thread::sleep_until(next);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const auto allocator = rcl_get_default_allocator();
  auto options = rcl_get_zero_initialized_init_options();
  check(rcl_init_options_init(&options, allocator));
  auto context = rcl_get_zero_initialized_context();
  check(rcl_init(count, arguments, &options, &context));
  auto node = rcl_get_zero_initialized_node();
  const auto node_options = rcl_node_get_default_options();
  check(rcl_node_init(&node, "bare", "", &context, &node_options));
  auto waiting = rcl_get_zero_initialized_wait_set();
  check(rcl_wait_set_init(&waiting, 1, 0, 0, 0, 1, 0, &context, allocator));

  const std::string_view job = count > 1 ? arguments[1] : "";
  if (job == "take") take(node, waiting);
  if (job == "forward") forward(node, waiting);
  if (job == "wake") wake();
  std::cerr << "usage: bare take|forward|wake\n";
  return 2;
}
