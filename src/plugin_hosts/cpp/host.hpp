// The nodes of the current tree, and the answer to each of tickwood's frames.
#pragma once

#include <atomic>
#include <thread>

#include "channel.hpp"
#include "child.hpp"
#include "plugins.hpp"

namespace tickwood {

constexpr int64_t protocol_version = 1;

class Host {
 public:
  explicit Host(Channel& channel) : channel_(channel) {}

  const std::shared_ptr<BT::WakeUpSignal> wake_up = std::make_shared<BT::WakeUpSignal>();

  // Until the socket closes.
  void serve() try {
    for (;;) {
      spin_until_frame();
      answer(channel_.receive());
    }
  } catch (const Closed&) {
  }

  // Halts what runs, once the socket has closed. From another thread it halts only leaves, and last
  // the one whose tick has not returned, which a halt may well release.
  void halt_running() {
    const std::lock_guard lock(nodes_mutex_);
    is_closed_ = true;
    Node* const ticked = ticked_;
    for (auto& [_, node] : nodes_) {
      const bool is_busy = &node == ticked || &node == halted_;
      if (node.real && node.real->status() == BT::NodeStatus::RUNNING && !is_busy &&
          (!ticked || node.children.empty())) {
        halt_at_exit(node);
      }
    }
    if (ticked && ticked->children.empty()) halt_at_exit(*ticked);
  }

  bool is_in_halt() const { return halted_; }

  void end() {
    // What the halts have just sent needs a moment to leave.
    if (ros_ && ros_->has_node()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    destroy_nodes();
    converter_.drop_all_but({});
    ros_.reset();
  }

 private:
  struct Node {
    std::string id, name;
    BT::NodeConfiguration config;
    Board* board;
    std::set<std::string> outputs;
    std::vector<std::unique_ptr<Child>> children;
    std::unique_ptr<BT::TreeNode> real;
  };

  // Names the node that a call is for, as long as that lasts.
  struct Current {
    Current(std::atomic<Node*>& place, Node* node) : place(place), outer(place.exchange(node)) {}
    ~Current() { place = outer; }
    std::atomic<Node*>& place;
    Node* const outer;
  };

  void spin_until_frame() {
    constexpr std::chrono::milliseconds period(5);
    while (ros_ && ros_->has_node()) {
      if (const auto now = std::chrono::steady_clock::now(); now >= spun_at_ + period) {
        spun_at_ = now;
        ros_->spin();
      }
      if (channel_.has_frame_within(period.count())) return;
    }
  }

  void answer(const Value& frame) {
    const auto& kind = frame[0].as<std::string>();
    const bool is_call = kind == "tick" || kind == "halt" || kind == "create";
    Node* const node = is_call ? &nodes_.at(frame[1].as<int64_t>()) : nullptr;
    std::pair<const char*, Value> result;
    try {
      result = {kind == "load" ? "loaded" : "done",
                node ? call(kind, *node, frame) : set_up(kind, frame)};
    } catch (const Closed&) {
      throw;
    } catch (const std::exception& error) {
      result = {"error", error.what()};
    } catch (...) {
      result = {"error",
                "the plugin threw a `" + name_of(*abi::__cxa_current_exception_type()) + "`"};
    }
    channel_.send(result.first, std::move(result.second), node ? collect(*node) : List());
  }

  Value set_up(const std::string& kind, const Value& frame) {
    if (kind == "start" && frame[1].as<int64_t>() == protocol_version) {
      ros_.emplace(frame[2]);
    } else if (kind == "load") {
      return load_plugin(frame[1].as<std::string>(), factory_, ros_.value(), converter_.codecs);
    } else if (kind == "parse") {
      parse_literal(factory_, frame[1].as<std::string>(), frame[2].as<std::string>(),
                    frame[3].as<std::string>());
    } else if (kind == "tree") {
      begin_tree(frame[1].as<List>());
    } else {
      throw std::runtime_error(
          "its `host` is of another version of tickwood: run `tickwood plugin-host` again");
    }
    return 0;
  }

  void destroy_nodes() {
    const std::lock_guard lock(nodes_mutex_);
    nodes_.clear();
    boards_.clear();
  }

  void begin_tree(const List& specs) {
    destroy_nodes();
    const std::lock_guard lock(nodes_mutex_);
    auto& root = boards_.try_emplace(0, converter_, nullptr).first->second;
    for (const auto& spec : specs) {
      const auto uid = spec[0].as<int64_t>();
      auto& node = nodes_[uid];
      node.id = spec[1].as<std::string>(), node.name = spec[2].as<std::string>();
      node.board = &boards_.try_emplace(spec[4].as<int64_t>(), converter_, &root).first->second;
      node.config.blackboard = node.board->blackboard;
      const auto& manifest = factory_.manifests().at(node.id);
      identify(node.config, uid, spec[3].as<std::string>(), manifest);
      for (const auto& [name, text] : spec[6].as<Map>()) {
        connect(node, name, text.as<std::string>(), manifest.ports.at(name));
      }
      for (int64_t index = 0; index < spec[5].as<int64_t>(); index++) {
        const auto ask = [this, &node, index](const char* request) {
          return ask_for_child(node, request, index);
        };
        node.children.push_back(
            std::make_unique<Child>(node.name + "/" + std::to_string(index), ask));
      }
    }
    for (auto& [_, board] : boards_) {
      board.settle();
      ros_->provide(board);
    }
  }

  void connect(Node& node, const std::string& name, const std::string& text,
               const BT::PortInfo& port) {
    if (port.direction() != BT::PortDirection::OUTPUT) node.config.input_ports[name] = text;
    if (port.direction() != BT::PortDirection::INPUT) node.config.output_ports[name] = text;
    if (!BT::TreeNode::isBlackboardPointer(text)) return;
    const bool is_root = BTCPP_VERSION == 4 && text[1] == '@';
    const auto key = text.substr(1 + is_root, text.size() - 2 - is_root);
    (is_root ? boards_.at(0) : *node.board).declare(key, port);
    if (port.direction() != BT::PortDirection::INPUT) node.outputs.insert(key);
  }

  Value call(const std::string& kind, Node& node, const Value& frame) {
    take_changes(node, frame);
    for (size_t index = 0; index < frame[3].as<List>().size(); index++) {
      node.children.at(index)->follow(status_of(frame[3][index]));
    }
    if (kind == "create") {
      create(node);
    } else if (kind == "halt") {
      const Current halting(halted_, &node);
      halt_node(*node.real);
      NodeAccess::reset(*node.real);
    } else {
      const Current ticking(ticked_, &node);
      if (status_of(frame[2]) == BT::NodeStatus::IDLE) NodeAccess::reset(*node.real);
      for (const auto& child : node.children) {
        if (child->is_owed_halt.exchange(false)) {
          child->halt();
          child->follow(BT::NodeStatus::IDLE);
        }
      }
      return static_cast<int>(node.real->executeTick());
    }
    return 0;
  }

  void create(Node& node) {
    auto real = factory_.instantiateTreeNode(node.name, node.id, node.config);
    NodeAccess::wake_by(*real, wake_up);
    for (const auto& child : node.children) {
      if (auto* control = dynamic_cast<BT::ControlNode*>(real.get())) {
        control->addChild(child.get());
      } else {
        dynamic_cast<BT::DecoratorNode&>(*real).setChild(child.get());
      }
    }
    const std::lock_guard lock(nodes_mutex_);
    node.real = std::move(real);
  }

  // The child may be a node of this process, whose calls then come before its result does.
  BT::NodeStatus ask_for_child(Node& node, const char* request, int64_t index) {
    if (is_closed_) return BT::NodeStatus::FAILURE;
    // A timer's thread may halt a child between ticks. The parent's next tick passes that on.
    if (std::this_thread::get_id() != thread_) {
      node.children[index]->is_owed_halt = true;
      channel_.wake();
      return BT::NodeStatus::FAILURE;
    }
    channel_.send(request, index, collect(node));
    for (;;) {
      const auto frame = channel_.receive();
      if (frame[0].as<std::string>() != "resume") {
        answer(frame);
        continue;
      }
      take_changes(node, frame);
      if (frame[2].is_nil()) throw std::runtime_error("a child's tick ended in an error");
      return status_of(frame[2]);
    }
  }

  void take_changes(Node& node, const Value& frame) {
    for (const auto& change : frame[4].as<List>()) {
      (change[0].as<bool>() ? boards_.at(0) : *node.board)
          .apply(change[1].as<std::string>(), change[2]);
    }
    if (!frame[5].is_nil()) converter_.drop_all_but(frame[5].as<List>());
  }

  List collect(const Node& node) {
    List changes;
    auto& root = boards_.at(0);
    if (node.board != &root) root.collect({}, changes);
    node.board->collect(node.outputs, changes);
    return changes;
  }

  static BT::NodeStatus status_of(const Value& number) {
    return static_cast<BT::NodeStatus>(number.as<int64_t>());
  }

  static void halt_at_exit(Node& node) try {
    halt_node(*node.real);
    NodeAccess::reset(*node.real);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "[ERROR] the halt of `%s` threw: %s\n", node.name.c_str(), error.what());
  }

  Channel& channel_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::optional<Ros> ros_;
  std::chrono::steady_clock::time_point spun_at_;
  BT::BehaviorTreeFactory factory_;
  Converter converter_;
  std::map<int64_t, Board> boards_;
  std::map<int64_t, Node> nodes_;
  std::mutex nodes_mutex_;
  std::atomic<Node*> ticked_{nullptr}, halted_{nullptr};
  std::atomic<bool> is_closed_{false};
};

}  // namespace tickwood
