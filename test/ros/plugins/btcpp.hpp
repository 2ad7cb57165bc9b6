#pragma once

#if BTCPP_VERSION == 3
#include <behaviortree_cpp_v3/bt_factory.h>
#else
#include <behaviortree_cpp/bt_factory.h>
#include <behaviortree_cpp/json_export.h>
#endif
