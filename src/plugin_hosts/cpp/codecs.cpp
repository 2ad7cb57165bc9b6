#include "codecs.hpp"

#ifdef HAS_MESSAGES
#include <rmw/error_handling.h>
#include <rmw/rmw.h>

#include <builtin_interfaces/msg/duration.hpp>
#include <builtin_interfaces/msg/time.hpp>
#include <geometry_msgs/msg/point.hpp>
#include <geometry_msgs/msg/point_stamped.hpp>
#include <geometry_msgs/msg/polygon.hpp>
#include <geometry_msgs/msg/polygon_stamped.hpp>
#include <geometry_msgs/msg/pose.hpp>
#include <geometry_msgs/msg/pose_array.hpp>
#include <geometry_msgs/msg/pose_stamped.hpp>
#include <geometry_msgs/msg/pose_with_covariance_stamped.hpp>
#include <geometry_msgs/msg/quaternion.hpp>
#include <geometry_msgs/msg/transform.hpp>
#include <geometry_msgs/msg/transform_stamped.hpp>
#include <geometry_msgs/msg/twist.hpp>
#include <geometry_msgs/msg/twist_stamped.hpp>
#include <geometry_msgs/msg/vector3.hpp>
#include <geometry_msgs/msg/vector3_stamped.hpp>
#include <geometry_msgs/msg/wrench.hpp>
#include <geometry_msgs/msg/wrench_stamped.hpp>
#include <nav_msgs/msg/occupancy_grid.hpp>
#include <nav_msgs/msg/odometry.hpp>
#include <nav_msgs/msg/path.hpp>
#include <rosidl_typesupport_cpp/message_type_support.hpp>
#include <std_msgs/msg/header.hpp>
#if __has_include(<nav_msgs/msg/goals.hpp>)
#include <nav_msgs/msg/goals.hpp>
#endif
#if __has_include(<geometry_msgs/msg/pose2_d.hpp>)
#include <geometry_msgs/msg/pose2_d.hpp>
#endif
#endif

namespace tickwood {
namespace {

// Throws unless the value is a number that a `T` holds.
template <typename T>
T number(const Value& value) {
  const long double exact = value.find<double>() ? value.as<double>()
                            : value.find<bool>() ? value.as<bool>()
                            : value.find<uint64_t>()
                                ? static_cast<long double>(value.as<uint64_t>())
                                : static_cast<long double>(value.as<int64_t>());
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (!(exact >= Limits::min() && exact <= Limits::max()) || static_cast<T>(exact) != exact) {
      throw std::range_error("the number does not fit");
    }
  }
  return static_cast<T>(exact);
}

template <typename T, typename OnWire>
void add_number(Codecs& codecs, const char* spelling) {
  codecs.add<T>(
      spelling, name_of(typeid(T)), [](T value) { return Value(OnWire{value}); }, number<T>);
}

#ifdef HAS_MESSAGES

void check(rmw_ret_t code) {
  if (code != RMW_RET_OK) {
    const std::string cause = rmw_get_error_string().str;
    rmw_reset_error();
    throw std::runtime_error(cause);
  }
}

std::string serialize(const void* message, const rosidl_message_type_support_t* support) {
  auto cdr = rmw_get_zero_initialized_serialized_message();
  const auto allocator = rcutils_get_default_allocator();
  check(rmw_serialized_message_init(&cdr, 0, &allocator));
  const std::unique_ptr<rmw_serialized_message_t, decltype(&rcutils_uint8_array_fini)> owner(
      &cdr, rcutils_uint8_array_fini);
  // Padding is left as it was found. With zeros there, equal messages have equal bytes.
  check(rmw_serialize(message, support, &cdr));
  std::memset(cdr.buffer, 0, cdr.buffer_capacity);
  check(rmw_serialize(message, support, &cdr));
  return {reinterpret_cast<const char*>(cdr.buffer), cdr.buffer_length};
}

void deserialize(const std::string& bytes, const rosidl_message_type_support_t* support,
                 void* message) {
  auto cdr = rmw_get_zero_initialized_serialized_message();
  cdr.buffer = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  cdr.buffer_length = cdr.buffer_capacity = bytes.size();
  check(rmw_deserialize(&cdr, support, message));
}

template <typename T>
void add_message(Codecs& codecs) {
  const std::string name = rosidl_generator_traits::name<T>();
  constexpr auto support = rosidl_typesupport_cpp::get_message_type_support_handle<T>;
  const auto encode = [=](const T& message) {
    return Value(Message{name, serialize(&message, support())});
  };
  const auto decode = [=](const Value& value) {
    if (value.as<Message>().type != name)
      throw std::runtime_error("the message is of another type");
    T message;
    deserialize(value.as<Message>().cdr, support(), &message);
    return message;
  };
  codecs.add<T>(name, rosidl_generator_traits::data_type<T>(), encode, decode);
  codecs.message_types.push_back(name);
}

template <typename... T>
void add_messages(Codecs& codecs) {
  (add_message<T>(codecs), ...);
}

#endif

}  // namespace

Codecs built_in_codecs() {
  using std::chrono::milliseconds;
  Codecs codecs;
  add_number<bool, bool>(codecs, "bool");
  add_number<double, double>(codecs, "double");
  add_number<float, double>(codecs, "double");
  add_number<int, int64_t>(codecs, "int");
  add_number<int8_t, int64_t>(codecs, "int");
  add_number<int16_t, int64_t>(codecs, "int");
  add_number<int64_t, int64_t>(codecs, "int");
  add_number<uint8_t, int64_t>(codecs, "int");
  add_number<uint16_t, int64_t>(codecs, "int");
  add_number<uint32_t, int64_t>(codecs, "int");
  add_number<uint64_t, uint64_t>(codecs, "int");
  codecs.add<std::string>(
      "string", "std::string", [](const std::string& text) { return Value(text); },
      [](const Value& value) {
        if (value.find<int64_t>()) return std::to_string(value.as<int64_t>());
        return value.find<double>() ? std::to_string(value.as<double>()) : value.as<std::string>();
      });
  codecs.add<milliseconds>(
      "int", "std::chrono::milliseconds",
      [](milliseconds time) { return Value(int64_t{time.count()}); },
      [](const Value& value) { return milliseconds(number<int64_t>(value)); });
#ifdef HAS_MESSAGES
  using namespace geometry_msgs::msg;
  using namespace nav_msgs::msg;
  add_messages<builtin_interfaces::msg::Time, builtin_interfaces::msg::Duration,
               std_msgs::msg::Header>(codecs);
  add_messages<Point, PointStamped, Polygon, PolygonStamped, Pose, PoseArray, PoseStamped,
               PoseWithCovarianceStamped, Quaternion, Transform, TransformStamped, Twist,
               TwistStamped, Vector3, Vector3Stamped, Wrench, WrenchStamped>(codecs);
  add_messages<OccupancyGrid, Odometry, Path>(codecs);
#if __has_include(<nav_msgs/msg/goals.hpp>)
  add_message<Goals>(codecs);
#endif
#if __has_include(<geometry_msgs/msg/pose2_d.hpp>)
  add_message<Pose2D>(codecs);
#endif
#endif
  return codecs;
}

}  // namespace tickwood
