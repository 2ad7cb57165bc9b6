// Stands for a child of a plugin's decorator or control. The child itself is in tickwood's tree.
#pragma once

#include <atomic>

#include "library.hpp"

namespace tickwood {

class Child : public BT::ActionNodeBase {
 public:
  // `ask` sends tickwood a request for this child, and gives the status that comes back.
  using Ask = std::function<BT::NodeStatus(const char* request)>;

  Child(const std::string& name, Ask ask) : BT::ActionNodeBase(name, {}), ask_(std::move(ask)) {
    // A parent resets a finished child with no virtual call.
    reset_ =
        subscribeToStatusChange([this](auto, const auto&, BT::NodeStatus from, BT::NodeStatus to) {
          if (!is_following_ && to == BT::NodeStatus::IDLE && from != BT::NodeStatus::RUNNING)
            halt();
        });
  }

  BT::NodeStatus tick() override { return ask_("tick_child"); }

  void halt() override { ask_("halt_child"); }

  // Takes the status that the child has in tickwood, where timers and halts change it too.
  void follow(BT::NodeStatus real) {
    if (real == status()) return;
    is_following_ = true;
    real == BT::NodeStatus::IDLE ? resetStatus() : setStatus(real);
    is_following_ = false;
  }

  std::atomic<bool> is_owed_halt{false};

 private:
  const Ask ask_;
  StatusChangeSubscriber reset_;
  bool is_following_ = false;
};

}  // namespace tickwood
