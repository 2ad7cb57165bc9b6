// The plugins' own ROS node. Without rclcpp it does nothing.
#pragma once

#include "board.hpp"

namespace tickwood {

class Ros {
 public:
  explicit Ros(Value settings);
  ~Ros();

  // Notes a library that has been opened. Only one that links rcl makes a node worth having.
  void note_library(void* library);

  // Calls the entry of a BehaviorTree.ROS2 plugin.
  void register_nodes(void* entry, BT::BehaviorTreeFactory& factory);

  // Gives the nodes `node`, `tf_buffer` and Nav2's time-outs.
  void provide(Board& board);

  bool has_node() const;

  // Runs the callbacks that are due. It is only called between ticks, so a node may spin it too.
  void spin();

 private:
  struct Parts;

  void start();

  const Value settings_;
  bool is_wanted_ = false;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tickwood
