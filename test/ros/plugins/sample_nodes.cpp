// The nodes of `sample_nodes.py`, and those that only C++ can have.
#include <signal.h>
#include <unistd.h>

#include <geometry_msgs/msg/pose_stamped.hpp>
#include <nav_msgs/msg/occupancy_grid.hpp>
#include <thread>

#include "btcpp.hpp"

using BT::NodeStatus;
using Config = BT::NodeConfiguration;
using geometry_msgs::msg::PoseStamped;
using nav_msgs::msg::OccupancyGrid;

enum class Colour { RED = 1, GREEN = 2 };

struct Size {
  int width = 0, height = 0;
};

// It has no converter, so it stays in the host.
struct Cloud {
  explicit Cloud(int points) : points(points) {}
  ~Cloud() { std::cout << "cloud " << points << " is freed" << std::endl; }
  int points;
};

namespace BT {
template <>
Size convertFromString(StringView text) {
  const auto parts = splitString(text, 'x');
  if (parts.size() != 2) throw RuntimeError("a size is WIDTHxHEIGHT");
  return {convertFromString<int>(parts[0]), convertFromString<int>(parts[1])};
}
}  // namespace BT

#if BTCPP_VERSION == 4
BT_JSON_CONVERTER(Size, size) {
  add_field("width", &size.width);
  add_field("height", &size.height);
}
#endif

template <typename T>
T input(const BT::TreeNode& node, const std::string& port) {
  const auto value = node.getInput<T>(port);
  if (!value) throw BT::RuntimeError(value.error());
  return *value;
}

BT::Blackboard& blackboard_of(const BT::TreeNode& node) { return *node.config().blackboard; }

NodeStatus status_of(bool success) { return success ? NodeStatus::SUCCESS : NodeStatus::FAILURE; }

class Count : public BT::SyncActionNode {
 public:
  Count(const std::string& name, const Config& config) : SyncActionNode(name, config) {}
  static BT::PortsList providedPorts() { return {BT::OutputPort<int>("calls")}; }
  NodeStatus tick() override { return status_of(bool(setOutput("calls", ++calls_))); }

 private:
  int calls_ = 0;
};

// Its work is in a thread, which wakes the tree.
class Work : public BT::StatefulActionNode {
 public:
  Work(const std::string& name, const Config& config) : StatefulActionNode(name, config) {}
  ~Work() override { join(); }

  static BT::PortsList providedPorts() {
    return {BT::InputPort<int>("msec"), BT::OutputPort<bool>("done")};
  }

  NodeStatus onStart() override {
    std::cout << "work began" << std::endl;
    join();
    is_over_ = false;
    thread_ = std::thread([this, time = std::chrono::milliseconds(input<int>(*this, "msec"))] {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, time, [this] { return is_over_.load(); });
      is_over_ = true;
#if BTCPP_VERSION == 3
      emitStateChanged();
#else
      emitWakeUpSignal();
#endif
    });
    return NodeStatus::RUNNING;
  }

  NodeStatus onRunning() override {
    if (!is_over_) return NodeStatus::RUNNING;
    setOutput("done", true);
    return NodeStatus::SUCCESS;
  }

  void onHalted() override {
    join();
    std::cout << "work was halted" << std::endl;
  }

 private:
  void join() {
    mutex_.lock();
    is_over_ = true;
    mutex_.unlock();
    changed_.notify_all();
    if (thread_.joinable()) thread_.join();
  }

  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_over_{false};
};

class HangInHalt : public BT::StatefulActionNode {
 public:
  HangInHalt(const std::string& name, const Config& config) : StatefulActionNode(name, config) {}
  static BT::PortsList providedPorts() { return {}; }
  NodeStatus onStart() override { return NodeStatus::RUNNING; }
  NodeStatus onRunning() override { return NodeStatus::RUNNING; }
  void onHalted() override {
    for (;;) pause();
  }
};

class Unbuildable : public BT::SyncActionNode {
 public:
  Unbuildable(const std::string& name, const Config& config) : SyncActionNode(name, config) {
    throw std::runtime_error("there is no camera");
  }
  static BT::PortsList providedPorts() { return {}; }
  NodeStatus tick() override { return NodeStatus::SUCCESS; }
};

// Halts its child once that has been RUNNING for so many ticks.
class Impatient : public BT::DecoratorNode {
 public:
  Impatient(const std::string& name, const Config& config) : DecoratorNode(name, config) {}
  static BT::PortsList providedPorts() { return {BT::InputPort<int>("ticks")}; }

  NodeStatus tick() override {
    ticks_ = status() == NodeStatus::IDLE ? 1 : ticks_ + 1;
    const auto status = child_node_->executeTick();
    if (status != NodeStatus::RUNNING || ticks_ < input<int>(*this, "ticks")) return status;
    haltChild();
    return NodeStatus::FAILURE;
  }

 private:
  int ticks_ = 0;
};

// Gives each run to the next child.
class TakeTurns : public BT::ControlNode {
 public:
  TakeTurns(const std::string& name, const Config& config) : ControlNode(name, config) {}
  static BT::PortsList providedPorts() { return {}; }

  NodeStatus tick() override {
    const auto status = children_nodes_[turn_]->executeTick();
    if (status != NodeStatus::RUNNING) turn_ = (turn_ + 1) % childrenCount();
    return status;
  }

  void halt() override {
    turn_ = 0;
    ControlNode::halt();
  }

 private:
  size_t turn_ = 0;
};

BT_REGISTER_NODES(factory) {
  using BT::BidirectionalPort, BT::InputPort, BT::OutputPort;
  const auto action = [&](const char* id, BT::PortsList ports, auto work) {
    factory.registerSimpleAction(
        id, [=](BT::TreeNode& node) { return work(node), NodeStatus::SUCCESS; }, ports);
  };
  factory.registerSimpleCondition(
      "Even", [](auto& node) { return status_of(input<int>(node, "n") % 2 == 0); },
      {InputPort<int>("n")});
  action(
      "Double", {InputPort<int>("n"), OutputPort<int>("twice"), InputPort<int>("by", 2, "")},
      [](auto& node) { node.setOutput("twice", input<int>(node, "n") * input<int>(node, "by")); });
  action("Append", {BidirectionalPort<std::vector<double>>("items"), InputPort<double>("item")},
         [](BT::TreeNode& node) {
#if BTCPP_VERSION == 3
           auto items = input<std::vector<double>>(node, "items");
           items.push_back(input<double>(node, "item"));
           node.setOutput("items", items);
#else
    const auto item = input<double>(node, "item");
    auto items = node.getLockedPortContent("items");
    items->castPtr<std::vector<double>>()->push_back(item);
#endif
         });
  action("Say", {InputPort<std::string>("text"), OutputPort<int>("pid")}, [](auto& node) {
    std::printf("%s\n", input<std::string>(node, "text").c_str());
    node.setOutput("pid", getpid());
  });
  action("Throw", {}, [](auto&) { throw std::runtime_error("the gripper is on fire"); });
  action("Crash", {}, [](auto&) { raise(SIGSEGV); });
  action("Hang", {InputPort<bool>("freeze", false, "")}, [](auto& node) {
    std::cout << "hanging in " << getpid() << std::endl;
    if (input<bool>(node, "freeze")) raise(SIGSTOP);
    for (;;) pause();
  });
  action("Shift", {InputPort<PoseStamped>("pose"), OutputPort<PoseStamped>("shifted")},
         [](auto& node) {
           auto pose = input<PoseStamped>(node, "pose");
           pose.pose.position.x += 1;
           node.setOutput("shifted", pose);
         });
  action("MarkLastCell", {InputPort<OccupancyGrid>("map"), OutputPort<OccupancyGrid>("marked")},
         [](auto& node) {
           auto map = input<OccupancyGrid>(node, "map");
           map.data.back() = 100;
           node.setOutput("marked", map);
         });
  action("Turn", {InputPort<Size>("size"), OutputPort<Size>("turned"), OutputPort<int>("width")},
         [](auto& node) {
           const auto size = input<Size>(node, "size");
           node.setOutput("turned", Size{size.height, size.width});
           node.setOutput("width", size.width);
         });
  action("Scan", {InputPort<int>("points"), OutputPort<std::shared_ptr<Cloud>>("cloud")},
         [](auto& node) {
           node.setOutput("cloud", std::make_shared<Cloud>(input<int>(node, "points")));
         });
  action("Measure", {InputPort<std::shared_ptr<Cloud>>("cloud"), OutputPort<int>("points")},
         [](auto& node) {
           node.setOutput("points", input<std::shared_ptr<Cloud>>(node, "cloud")->points);
         });
  action("ByKey", {}, [](BT::TreeNode& node) {
    auto& blackboard = blackboard_of(node);
    blackboard.set("sum", blackboard.get<double>("speed") +
                              blackboard.get<PoseStamped>("goal").pose.position.x);
  });
  factory.registerNodeType<Count>("Count");
  factory.registerNodeType<Work>("Work");
  factory.registerNodeType<HangInHalt>("HangInHalt");
  factory.registerNodeType<Unbuildable>("Unbuildable");
  factory.registerNodeType<Impatient>("Impatient");
  factory.registerNodeType<TakeTurns>("TakeTurns");
#if BTCPP_VERSION == 4
  factory.registerScriptingEnums<Colour>();
  factory.registerSimpleCondition(
      "IsGreen",
      [](auto& node) { return status_of(input<Colour>(node, "colour") == Colour::GREEN); },
      {InputPort<Colour>("colour")});
  action("Sizes", {InputPort<std::vector<Size>>("sizes"), OutputPort<std::vector<Size>>("more")},
         [](auto& node) {
           auto sizes = input<std::vector<Size>>(node, "sizes");
           sizes.push_back({1, 1});
           node.setOutput("more", sizes);
         });
  BT::RegisterJsonDefinition<Size>();
#endif
}
