// The copy of one subtree's blackboard that its C++ nodes share.
#pragma once

#include "converter.hpp"

namespace tickwood {

class Board {
 public:
  // `root` is null for the root's own.
  Board(Converter& converter, Board* root)
      : blackboard(BT::Blackboard::create(root ? root->blackboard : nullptr)),
        converter_(converter),
        is_root_(!root) {}

  const BT::Blackboard::Ptr blackboard;

  // As in BehaviorTree.CPP, the first port that names an entry gives it its type.
  void declare(const std::string& key, const BT::PortInfo& port) {
    auto& entry = entries_[key];
    // `getLockedPortContent` changes a value with no write counted.
    entry.is_compared |= port.direction() == BT::PortDirection::INOUT;
    if (!entry.port && type_of(port)) entry.port = &port;
  }

  // Creates the entries that have been declared.
  void settle() {
    for (const auto& [key, entry] : entries_) {
      if (entry.port) blackboard->createEntry(key, *entry.port);
    }
  }

  // For what only C++ nodes see, such as the ROS node.
  template <typename T>
  void provide(const std::string& key, const T& value) {
    const auto* port = entries_[key].port;
    if (port && *type_of(*port) != typeid(T)) return;
    blackboard->set(key, value);
    with_entry(*blackboard, key,
               [&](BT::Any& held, uint64_t& writes) { note(entries_[key], held, writes); });
  }

  void apply(const std::string& key, const Value& value) {
    auto& entry = entries_[key];
    bool exists = false;
    const auto write = [&](BT::Any& held, uint64_t& writes) {
      exists = true;
      held = converter_.decode(value, entry.port, held);
      note(entry, held, ++writes);
    };
    with_entry(*blackboard, key, write);
    if (!exists && !value.is_nil()) {
      blackboard->createEntry(key, BT::PortInfo());
      with_entry(*blackboard, key, write);
    }
  }

  // Adds what the nodes have changed to `changes`. `outputs` are the keys that the node which has
  // just run may write.
  void collect(const std::set<std::string>& outputs, List& changes) {
    round_++;
    for (const auto& view : blackboard->getKeys()) {
      key_.assign(view.data(), view.size());
      auto& entry = entries_[key_];
      entry.round = round_;
      with_entry(*blackboard, key_, [&](const BT::Any& held, uint64_t writes) {
        if (writes == entry.writes && counts_writes && !entry.is_compared) return;
        auto value = converter_.encode(held);
        const auto fingerprint = fingerprint_of(entry, held, value);
        // Version 3 cannot tell one object from the next.
        const bool may_be_new = !counts_writes && !value && outputs.count(key_);
        if (writes != entry.writes || fingerprint != entry.fingerprint || may_be_new) {
          changes.push_back(change(key_, value ? std::move(*value) : converter_.keep(held)));
          entry.writes = writes, entry.fingerprint = fingerprint, entry.is_set = !held.empty();
        }
      });
    }
    for (auto& [key, entry] : entries_) {
      if (entry.round != round_ && std::exchange(entry.is_set, false)) {
        changes.push_back(change(key, {}));
        entry.writes = entry.fingerprint = 0;
      }
    }
  }

 private:
  // What tickwood knows of an entry.
  struct Entry {
    const BT::PortInfo* port = nullptr;
    bool is_compared = !counts_writes;
    bool is_set = false;
    uint64_t writes = 0;
    size_t fingerprint = 0;
    // The last in which the blackboard had it.
    uint64_t round = 0;
  };

  void note(Entry& entry, const BT::Any& held, uint64_t writes) const {
    entry.writes = counts_writes ? writes : 0;
    entry.is_set = !held.empty();
    entry.fingerprint =
        entry.is_compared ? fingerprint_of(entry, held, converter_.encode(held)) : 0;
  }

  static size_t fingerprint_of(const Entry& entry, const BT::Any& held,
                               const std::optional<Value>& value) {
    if (!entry.is_compared || held.empty()) return 0;
    if (!value) return held.type().hash_code();
    std::string bytes;
    Packer(bytes).pack(*value);
    return std::hash<std::string>()(bytes);
  }

  List change(const std::string& key, Value value) const {
    List change(3);
    change[0] = is_root_, change[1] = key, change[2] = std::move(value);
    return change;
  }

  Converter& converter_;
  const bool is_root_;
  std::unordered_map<std::string, Entry> entries_;
  uint64_t round_ = 0;
  std::string key_;
};

}  // namespace tickwood
