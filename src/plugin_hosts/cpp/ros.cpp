#include "ros.hpp"

#include <dlfcn.h>

#ifdef HAS_RCLCPP
#include <rclcpp/rclcpp.hpp>
#endif
#ifdef HAS_TF2_ROS
#include <tf2_ros/buffer.h>
#include <tf2_ros/create_timer_ros.h>
#include <tf2_ros/transform_listener.h>
#endif
#ifdef HAS_ROS_NODE_PARAMS
#include <behaviortree_ros2/ros_node_params.hpp>
#endif

namespace tickwood {

#ifdef HAS_RCLCPP

struct Ros::Parts {
  rclcpp::Node::SharedPtr node;
  rclcpp::executors::SingleThreadedExecutor executor;
#ifdef HAS_TF2_ROS
  std::shared_ptr<tf2_ros::Buffer> tf_buffer;
  std::unique_ptr<tf2_ros::TransformListener> tf_listener;
#endif
};

namespace {

template <typename T>
rclcpp::ParameterValue array_of(const List& items) {
  std::vector<T> array;
  for (const auto& item : items) array.push_back(item.as<T>());
  return rclcpp::ParameterValue(array);
}

rclcpp::ParameterValue parameter_of(const Value& value) {
  if (value.find<bool>()) return rclcpp::ParameterValue(value.as<bool>());
  if (value.find<int64_t>()) return rclcpp::ParameterValue(value.as<int64_t>());
  if (value.find<double>()) return rclcpp::ParameterValue(value.as<double>());
  if (value.find<std::string>()) return rclcpp::ParameterValue(value.as<std::string>());
  const auto& items = value.as<List>();
  if (items.empty() || items[0].find<std::string>()) return array_of<std::string>(items);
  if (items[0].find<bool>()) return array_of<bool>(items);
  return items[0].find<int64_t>() ? array_of<int64_t>(items) : array_of<double>(items);
}

}  // namespace

void Ros::start() {
  if (parts_) return;
  // The rules hold for the whole process, since a plugin may make nodes of its own.
  const auto& name_space = settings_.field("namespace")->as<std::string>();
  const auto name_space_rule = "__ns:=" + (name_space.empty() ? "/" : name_space);
  std::vector<const char*> arguments{"tickwood_plugin_host", "--ros-args", "--disable-rosout-logs",
                                     "-r", name_space_rule.c_str()};
  for (const auto& rule : settings_.field("remappings")->as<List>()) {
    arguments.insert(arguments.end(), {"-r", rule.as<std::string>().c_str()});
  }
  const auto& parameters = *settings_.field("parameters");
  if (const auto* simulated = parameters.field("use_sim_time");
      simulated && simulated->as<bool>()) {
    arguments.insert(arguments.end(), {"-p", "use_sim_time:=true"});
  }
  if (!rclcpp::ok()) {
    rclcpp::init(arguments.size(), arguments.data(), rclcpp::InitOptions(),
                 rclcpp::SignalHandlerOptions::None);
  }
  rclcpp::NodeOptions options;
  options.automatically_declare_parameters_from_overrides(
      settings_.field("declares_all")->as<bool>());
  for (const auto& [name, value] : parameters.as<Map>()) {
    options.parameter_overrides().emplace_back(name, parameter_of(value));
  }
  auto parts = std::make_unique<Parts>();
  const auto node = parts->node =
      std::make_shared<rclcpp::Node>(settings_.field("name")->as<std::string>(), options);
#ifdef HAS_TF2_ROS
  parts->tf_buffer = std::make_shared<tf2_ros::Buffer>(node->get_clock());
  parts->tf_buffer->setCreateTimerInterface(std::make_shared<tf2_ros::CreateTimerROS>(
      node->get_node_base_interface(), node->get_node_timers_interface()));
  parts->tf_listener = std::make_unique<tf2_ros::TransformListener>(*parts->tf_buffer, node);
#endif
  parts_ = std::move(parts);
}

void Ros::register_nodes(void* entry, BT::BehaviorTreeFactory& factory) {
#ifdef HAS_ROS_NODE_PARAMS
  start();
  BT::RosNodeParams parameters;
  parameters.nh = parts_->node;
  reinterpret_cast<void (*)(BT::BehaviorTreeFactory&, const BT::RosNodeParams&)>(entry)(factory,
                                                                                        parameters);
#else
  throw std::runtime_error(
      "it is a plugin of BehaviorTree.ROS2, which CMake did not find: source the workspace that "
      "has `behaviortree_ros2`");
#endif
}

void Ros::provide(Board& board) {
  if (!is_wanted_) return;
  start();
  board.provide("node", parts_->node);
#ifdef HAS_TF2_ROS
  board.provide("tf_buffer", parts_->tf_buffer);
#endif
  // Each key with the parameter of Nav2's navigator that sets it, and that one's default.
  const std::tuple<const char*, const char*, int64_t> limits[] = {
      {"server_timeout", "default_server_timeout", 20},
      {"cancel_timeout", "default_cancel_timeout", 20},
      {"bt_loop_duration", "bt_loop_duration", 10},
      {"wait_for_service_timeout", "wait_for_service_timeout", 1000}};
  for (const auto& [key, parameter, usual] : limits) {
    const auto* given = settings_.field("parameters")->field(parameter);
    if (given && !given->find<int64_t>()) {
      throw std::runtime_error(std::string("the parameter `") + parameter +
                               "` must be a whole number of milliseconds");
    }
    board.provide(key, std::chrono::milliseconds(given ? given->as<int64_t>() : usual));
  }
}

void Ros::spin() {
  // A plugin may have given the node to an executor of its own.
  if (!parts_ || parts_->node->get_node_base_interface()->get_associated_with_executor_atomic())
    return;
  try {
    parts_->executor.add_node(parts_->node);
    parts_->executor.spin_all(std::chrono::milliseconds(5));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "[ERROR] a ROS callback threw: %s\n", error.what());
  }
  try {
    parts_->executor.remove_node(parts_->node);
  } catch (const std::runtime_error&) {
    // Another thread's executor took it first.
  }
}

Ros::~Ros() {
  if (parts_) rclcpp::shutdown();
}

#else

struct Ros::Parts {};

void Ros::start() {}

void Ros::register_nodes(void*, BT::BehaviorTreeFactory&) {
  throw std::runtime_error(
      "it is a plugin of BehaviorTree.ROS2, and CMake did not find rclcpp: source ROS");
}

void Ros::provide(Board&) {}
void Ros::spin() {}
Ros::~Ros() = default;

#endif

Ros::Ros(Value settings) : settings_(std::move(settings)) {}

void Ros::note_library(void* library) {
  is_wanted_ |= dlsym(library, "rcl_init") != nullptr;
  // Discovery gets a start on the constructors, which wait for their servers only briefly.
  if (is_wanted_ && settings_.field("is_live")->as<bool>()) start();
}

bool Ros::has_node() const { return parts_ != nullptr; }

}  // namespace tickwood
