// Types that cross by a JSON converter, which version 3 does not have.
#pragma once

#include "library.hpp"
#include "value.hpp"

namespace tickwood {

#if BTCPP_VERSION == 3

inline std::optional<Value> encode_by_json(const BT::Any&) { return {}; }
inline std::optional<BT::Any> decode_by_json(const Value&, std::optional<std::type_index>) {
  return {};
}

#else

// Leaves out `__type`, since a port knows its type, and nulls, which the blackboard cannot hold.
inline Value from_json(const nlohmann::json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_object()) {
    Map fields;
    for (const auto& [name, field] : json.items()) {
      if (name != "__type" && !field.is_null()) fields.emplace_back(name, from_json(field));
    }
    return fields;
  }
  List items;
  for (const auto& item : json) items.push_back(from_json(item));
  return items;
}

inline nlohmann::json to_json(const Value& value) {
  if (const auto* fields = value.find<Map>()) {
    auto json = nlohmann::json::object();
    for (const auto& [name, field] : *fields) json[name] = to_json(field);
    return json;
  }
  if (const auto* items = value.find<List>()) {
    auto json = nlohmann::json::array();
    for (const auto& item : *items) json.push_back(to_json(item));
    return json;
  }
  if (value.find<bool>()) return value.as<bool>();
  if (value.find<int64_t>()) return value.as<int64_t>();
  if (value.find<uint64_t>()) return value.as<uint64_t>();
  if (value.find<double>()) return value.as<double>();
  return value.as<std::string>();
}

// The exporter finds the converter of a `std::vector<T>` only by the name of `T` in its first item.
inline void name_item_type(nlohmann::json& json, const std::string& vector) {
  const std::string before = "std::vector<", after = ", std::allocator<";
  if (vector.rfind(before, 0) == 0 && json.is_array() && !json.empty()) {
    // The name has `T` twice, and perhaps spaces between its closing brackets.
    const auto end = vector.rfind(after, (vector.size() + before.size()) / 2);
    json[0]["__type"] = vector.substr(before.size(), end - before.size());
  }
}

inline std::optional<BT::Any> decode_by_json(const Value& value,
                                             std::optional<std::type_index> type) try {
  const auto& exporter = BT::JsonExporter::get();
  auto json = to_json(value);
  if (type) {
    if (const auto entry = exporter.fromJson(json, *type)) return entry->first;
    name_item_type(json, name_of(*type));
  }
  const auto entry = exporter.fromJson(json);
  return entry && (!type || entry->first.type() == *type) ? std::optional(entry->first)
                                                          : std::nullopt;
} catch (const std::exception&) {
  return {};
}

// Only a value that can come back, since it may be for another subtree's node.
inline std::optional<Value> encode_by_json(const BT::Any& any) try {
  nlohmann::json json;
  if (!BT::JsonExporter::get().toJson(any, json)) return {};
  auto value = from_json(json);
  const bool is_empty_list = value.find<List>() && value.as<List>().empty();
  return is_empty_list || decode_by_json(value, any.type()) ? std::optional(std::move(value))
                                                            : std::nullopt;
} catch (const std::exception&) {
  return {};
}

#endif

}  // namespace tickwood
