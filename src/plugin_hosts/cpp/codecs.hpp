// The C++ types that cross to tickwood's blackboard as they are.
#pragma once

#include <chrono>
#include <functional>
#include <unordered_map>

#include "library.hpp"
#include "value.hpp"

namespace tickwood {

struct Codec {
  // As the manifest has it.
  std::string spelling;
  // As people write it.
  std::string name;
  std::function<Value(const BT::Any&)> encode;
  // Throws if the value does not fit.
  std::function<BT::Any(const Value&)> decode;
};

class Codecs {
 public:
  // Adds `T` and its vector. The first type with a spelling is the one for an entry that has none.
  template <typename T, typename Encode, typename Decode>
  void add(const std::string& spelling, const std::string& name, Encode encode, Decode decode) {
    insert(typeid(T), {spelling, name, [=](const BT::Any& any) { return encode(any.cast<T>()); },
                       [=](const Value& value) { return BT::Any(decode(value)); }});
    const auto encode_all = [=](const BT::Any& any) {
      List items;
      for (const T& item : any.cast<std::vector<T>>()) items.push_back(encode(item));
      return Value(std::move(items));
    };
    const auto decode_all = [=](const Value& value) {
      std::vector<T> items;
      for (const auto& item : value.as<List>()) items.push_back(decode(item));
      return BT::Any(items);
    };
    insert(typeid(std::vector<T>),
           {spelling + "[]", "std::vector<" + name + ">", encode_all, decode_all});
  }

  const Codec* find(std::type_index type) const {
    const auto found = by_type_.find(type);
    return found == by_type_.end() ? nullptr : &found->second;
  }

  // The codec for a value that nothing gives a type.
  const Codec* natural(const Value& value) const {
    const auto found = by_spelling_.find(spelling_of(value));
    return found == by_spelling_.end() ? nullptr : found->second;
  }

  List message_types;

 private:
  void insert(std::type_index type, Codec codec) {
    const auto& kept = by_type_.emplace(type, std::move(codec)).first->second;
    by_spelling_.emplace(kept.spelling, &kept);
  }

  static std::string spelling_of(const Value& value) {
    if (const auto* message = value.find<Message>()) return message->type;
    if (const auto* items = value.find<List>(); items && !items->empty()) {
      const auto is_real = [](const Value& item) { return item.find<double>(); };
      return std::any_of(items->begin(), items->end(), is_real)
                 ? "double[]"
                 : spelling_of(items->front()) + "[]";
    }
    if (value.find<int64_t>()) return "int";
    return value.find<bool>()          ? "bool"
           : value.find<double>()      ? "double"
           : value.find<std::string>() ? "string"
                                       : "";
  }

  std::unordered_map<std::type_index, Codec> by_type_;
  std::unordered_map<std::string, const Codec*> by_spelling_;
};

// Scalars, text and milliseconds, and with ROS the common messages.
Codecs built_in_codecs();

}  // namespace tickwood
