// Nodes that use what the host puts on their blackboard.
#include <tf2_ros/buffer.h>

#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/header.hpp>

#include "btcpp.hpp"

// Waits for a message on `heard`, and then describes the ROS node.
class Describe : public BT::ActionNodeBase {
 public:
  Describe(const std::string& name, const BT::NodeConfiguration& config)
      : BT::ActionNodeBase(name, config),
        node_(config.blackboard->get<rclcpp::Node::SharedPtr>("node")) {
    node_->declare_parameter("gain", 1.0);
    subscription_ = node_->create_subscription<std_msgs::msg::Header>(
        "heard", 1, [this](const std_msgs::msg::Header& header) { frame_ = header.frame_id; });
  }

  static BT::PortsList providedPorts() { return {}; }

  BT::NodeStatus tick() override {
    const auto tf = config().blackboard->get<std::shared_ptr<tf2_ros::Buffer>>("tf_buffer");
    if (frame_.empty() || node_->now().seconds() == 0 || !tf->_frameExists(frame_))
      return BT::NodeStatus::RUNNING;
    RCLCPP_WARN(node_->get_logger(), "%s heard %s on %s at %.0f s, gain %.1f, timeout %ld",
                node_->get_fully_qualified_name(), frame_.c_str(), subscription_->get_topic_name(),
                node_->now().seconds(), node_->get_parameter("gain").as_double(),
                config().blackboard->get<std::chrono::milliseconds>("server_timeout").count());
    return BT::NodeStatus::SUCCESS;
  }

  void halt() override {}

 private:
  rclcpp::Node::SharedPtr node_;
  rclcpp::SubscriptionBase::SharedPtr subscription_;
  std::string frame_;
};

BT_REGISTER_NODES(factory) { factory.registerNodeType<Describe>("Describe"); }
