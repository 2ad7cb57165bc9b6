// Any entry's value to and from the wire. An object that cannot cross stays here under an ID.
#pragma once

#include <random>
#include <set>

#include "codecs.hpp"
#include "json.hpp"

namespace tickwood {

class Converter {
 public:
  const Codecs codecs = built_in_codecs();

  // Nothing for an object that must stay.
  std::optional<Value> encode(const BT::Any& any) const {
    if (any.empty()) return Value();
    if (const auto* codec = codecs.find(any.type())) return codec->encode(any);
    // An enum, or a rarer kind of integer.
    if (any.isNumber()) return Value(any.cast<int64_t>());
    return encode_by_json(any);
  }

  // The struct that stands for the object on tickwood's blackboard.
  Value keep(const BT::Any& any) {
    const auto id = process_ + std::to_string(++count_);
    objects_.emplace(id, any);
    return Map{{"cpp_object", id}, {"type", name_of(any.type())}};
  }

  void drop_all_but(const List& ids) {
    std::set<std::string> in_use;
    for (const auto& id : ids) in_use.insert(id.as<std::string>());
    for (auto object = objects_.begin(); object != objects_.end();) {
      object = in_use.count(object->first) ? std::next(object) : objects_.erase(object);
    }
  }

  // `port` is the first that names the entry, if any does, and `old` what the entry holds. A value
  // that fits no type leaves the entry empty.
  BT::Any decode(const Value& value, const BT::PortInfo* port, const BT::Any& old) const {
    if (value.is_nil()) return {};
    if (const auto* id = value.field("cpp_object"); id && id->find<std::string>()) {
      const auto object = objects_.find(id->as<std::string>());
      return object == objects_.end() ? BT::Any() : object->second;
    }
    auto type = port ? type_of(*port) : std::nullopt;
    if (const auto* text = value.find<std::string>()) {
      const auto parsed = attempt([&] { return type ? port->parseString(*text) : BT::Any(); });
      return parsed.empty() ? BT::Any(*text) : parsed;
    }
    if (!type && !old.empty() && !old.isString()) type = old.type();
    for (const auto* codec : {type ? codecs.find(*type) : nullptr, codecs.natural(value)}) {
      const auto decoded = attempt([&] { return codec ? codec->decode(value) : BT::Any(); });
      if (!decoded.empty()) return decoded;
      if (auto by_json = type && !codecs.find(*type) ? decode_by_json(value, type) : std::nullopt)
        return *by_json;
    }
    if (value.find<int64_t>()) return BT::Any(value.as<int64_t>());
    if (value.find<uint64_t>()) return BT::Any(value.as<uint64_t>());
    return decode_by_json(value, std::nullopt).value_or(BT::Any());
  }

 private:
  template <typename Decode>
  static BT::Any attempt(Decode decode) try {
    return decode();
  } catch (const std::exception&) {
    return {};
  }

  // So that an ID from an earlier process finds nothing.
  const std::string process_ = std::to_string(std::random_device()()) + "-";
  uint64_t count_ = 0;
  std::unordered_map<std::string, BT::Any> objects_;
};

}  // namespace tickwood
