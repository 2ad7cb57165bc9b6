// BehaviorTree.CPP, with what differs between its versions 3 and 4.
#pragma once

#include <cxxabi.h>

#include <map>
#include <optional>
#include <typeindex>

#if BTCPP_VERSION == 3
#include <behaviortree_cpp_v3/bt_factory.h>
#else
#include <behaviortree_cpp/bt_factory.h>
#include <behaviortree_cpp/json_export.h>
#endif

namespace tickwood {

// Opens a node's protected methods, which only its tree and its parent may call.
struct NodeAccess : BT::TreeNode {
  static void reset(BT::TreeNode& node) { (node.*&NodeAccess::resetStatus)(); }

  static void wake_by(BT::TreeNode& node, std::shared_ptr<BT::WakeUpSignal> signal) {
    (node.*&NodeAccess::setWakeUpInstance)(std::move(signal));
  }
};

#if BTCPP_VERSION == 3

// It does not count an entry's writes, so they show only in its value.
constexpr bool counts_writes = false;

inline void halt_node(BT::TreeNode& node) { node.halt(); }

inline std::optional<std::type_index> type_of(const BT::PortInfo& port) {
  return port.type() ? std::optional<std::type_index>(*port.type()) : std::nullopt;
}

inline std::string default_of(const BT::PortInfo& port) { return port.defaultValue(); }

inline std::string description_of(const BT::TreeNodeManifest& node) { return node.description; }

inline std::map<std::string, int> enums_of(const BT::BehaviorTreeFactory&) { return {}; }

inline void identify(BT::NodeConfiguration&, int, const std::string&, const BT::TreeNodeManifest&) {
}

// Calls `visit` with an entry's value and its count of writes, under the entry's lock.
template <typename Visit>
void with_entry(BT::Blackboard& blackboard, const std::string& key, Visit visit) {
  const std::lock_guard lock(blackboard.entryMutex());
  uint64_t writes = 0;
  if (auto* value = blackboard.getAny(key)) visit(*value, writes);
}

#else

constexpr bool counts_writes = true;

inline void halt_node(BT::TreeNode& node) { node.haltNode(); }

inline std::optional<std::type_index> type_of(const BT::PortInfo& port) {
  return port.isStronglyTyped() ? std::optional(port.type()) : std::nullopt;
}

inline std::string default_of(const BT::PortInfo& port) { return port.defaultValueString(); }

inline std::string description_of(const BT::TreeNodeManifest& node) {
  for (const auto& [key, text] : node.metadata) {
    if (key == "description") return text;
  }
  return "";
}

// The factory gives them only to a node.
inline std::map<std::string, int> enums_of(const BT::BehaviorTreeFactory& factory) {
  const std::unique_ptr<const BT::TreeNode> node =
      factory.instantiateTreeNode("", "AlwaysSuccess", {});
  return {node->config().enums->begin(), node->config().enums->end()};
}

inline void identify(BT::NodeConfig& config, int uid, const std::string& path,
                     const BT::TreeNodeManifest& manifest) {
  config.uid = uid;
  config.path = path;
  config.manifest = &manifest;
}

template <typename Visit>
void with_entry(BT::Blackboard& blackboard, const std::string& key, Visit visit) {
  if (const auto entry = blackboard.getEntry(key)) {
    const std::lock_guard lock(entry->entry_mutex);
    const auto before = entry->sequence_id;
    visit(entry->value, entry->sequence_id);
    if (entry->sequence_id != before)
      entry->stamp = std::chrono::steady_clock::now().time_since_epoch();
  }
}

#endif

inline std::string name_of(std::type_index type) {
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, &status), std::free);
  return name ? name.get() : type.name();
}

}  // namespace tickwood
