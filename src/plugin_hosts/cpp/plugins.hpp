// Opening a plugin, and describing what it has registered.
#pragma once

#include <dlfcn.h>

#include "ros.hpp"

namespace tickwood {

inline Value describe(const std::string& name, const BT::PortInfo& port, const Codecs& codecs) {
  const auto type = type_of(port);
  const auto* codec = type ? codecs.find(*type) : nullptr;
  const char* directions[] = {"input", "output", "inout"};
  Map fields{{"name", name},
             {"direction", directions[static_cast<int>(port.direction())]},
             {"type", codec ? codec->spelling : "any"},
             {"type_name", codec  ? codec->name
                           : type ? name_of(*type)
                                  : "any"},
             {"description", port.description()}};
  if (!default_of(port).empty()) fields.emplace_back("default", default_of(port));
  return fields;
}

inline Value describe(const BT::TreeNodeManifest& node, const Codecs& codecs) {
  List ports;
  for (const auto& [name, port] : std::map(node.ports.begin(), node.ports.end())) {
    ports.push_back(describe(name, port, codecs));
  }
  const char* kind = node.type == BT::NodeType::CONDITION   ? "condition"
                     : node.type == BT::NodeType::DECORATOR ? "decorator"
                     : node.type == BT::NodeType::CONTROL   ? "control"
                                                            : "action";
  return Map{{"id", node.registration_ID},
             {"kind", kind},
             {"description", description_of(node)},
             {"ports", ports}};
}

// Gives the manifest. The library is never closed, since its code may be in use until the exit.
inline Value load_plugin(const std::string& path, BT::BehaviorTreeFactory& factory, Ros& ros,
                         const Codecs& codecs) {
  // Binding now makes a missing symbol an error here, and not a crash on the robot.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    throw std::runtime_error(std::string(dlerror()) +
                             ": install what it needs or source its workspace, and build it "
                             "against the BehaviorTree.CPP that is sourced");
  }
  const char* other_version =
      BTCPP_VERSION == 3 ? "libbehaviortree_cpp.so" : "libbehaviortree_cpp_v3.so";
  if (dlopen(other_version, RTLD_NOW | RTLD_NOLOAD)) {
    throw std::runtime_error(
        "its `host` was built for the other version of BehaviorTree.CPP: see `tickwood plugin-host "
        "--help`");
  }
  ros.note_library(library);
  std::set<std::string> known;
  for (const auto& [id, _] : factory.manifests()) known.insert(id);
  if (void* entry = dlsym(library, "BT_RegisterNodesFromPlugin")) {
    reinterpret_cast<void (*)(BT::BehaviorTreeFactory&)>(entry)(factory);
  } else if (void* entry = dlsym(library, "BT_RegisterRosNodeFromPlugin")) {
    ros.register_nodes(entry, factory);
  } else {
    throw std::runtime_error(
        "it has no symbol `BT_RegisterNodesFromPlugin`: give it a `BT_REGISTER_NODES` block, and "
        "compile it with `-DBT_PLUGIN_EXPORT`");
  }
  List nodes;
  for (const auto& [id, node] : std::map(factory.manifests().begin(), factory.manifests().end())) {
    if (!known.count(id)) nodes.push_back(describe(node, codecs));
  }
  Map enums;
  for (const auto& [name, value] : enums_of(factory)) enums.emplace_back(name, value);
  return Map{{"nodes", nodes}, {"enums", enums}, {"messages", codecs.message_types}};
}

// Throws what the port's own `convertFromString` throws.
inline void parse_literal(const BT::BehaviorTreeFactory& factory, const std::string& id,
                          const std::string& port, const std::string& text) {
  if (!enums_of(factory).count(text))
    (void)factory.manifests().at(id).ports.at(port).parseString(text);
}

}  // namespace tickwood
