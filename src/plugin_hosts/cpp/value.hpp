// A value as it crosses the socket, and its form in MessagePack.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tickwood {

struct Message {
  std::string type;
  std::string cdr;
};

struct Value;
using List = std::vector<Value>;
using Map = std::vector<std::pair<std::string, Value>>;

struct Value {
  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, List, Map, Message>
      data;

  Value() = default;
  Value(bool flag) : data(flag) {}
  Value(int number) : data(int64_t{number}) {}
  Value(int64_t number) : data(number) {}
  Value(uint64_t number) : data(number) {}
  Value(double number) : data(number) {}
  Value(const char* text) : data(std::string(text)) {}
  Value(std::string text) : data(std::move(text)) {}
  Value(List items) : data(std::move(items)) {}
  Value(Map fields) : data(std::move(fields)) {}
  Value(Message message) : data(std::move(message)) {}

  // Null unless it is a `T`.
  template <typename T>
  const T* find() const {
    return std::get_if<T>(&data);
  }

  template <typename T>
  const T& as() const {
    return std::get<T>(data);
  }

  bool is_nil() const { return find<std::monostate>(); }

  const Value& operator[](size_t index) const { return as<List>().at(index); }

  // Null unless it is a map with that field.
  const Value* field(std::string_view name) const {
    if (const auto* fields = find<Map>()) {
      for (const auto& [key, value] : *fields) {
        if (key == name) return &value;
      }
    }
    return nullptr;
  }
};

class Packer {
 public:
  explicit Packer(std::string& out) : out_(out) {}

  void pack(const Value& value) { std::visit(*this, value.data); }

  void operator()(std::monostate) { number(0xc0, 0, 0); }
  void operator()(bool flag) { number(flag ? 0xc3 : 0xc2, 0, 0); }
  void operator()(int64_t value) { number(0xd3, value, 8); }
  void operator()(uint64_t value) { number(0xcf, value, 8); }

  void operator()(double value) {
    uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    number(0xcb, bits, 8);
  }

  void operator()(const std::string& text) {
    number(0xdb, text.size(), 4);
    out_ += text;
  }

  void operator()(const List& items) {
    number(0xdd, items.size(), 4);
    for (const auto& item : items) pack(item);
  }

  void operator()(const Map& fields) {
    number(0xdf, fields.size(), 4);
    for (const auto& [name, value] : fields) {
      (*this)(name);
      pack(value);
    }
  }

  void operator()(const Message& message) {
    number(0xc9, message.type.size() + 1 + message.cdr.size(), 4);
    out_.append(1, '\1').append(message.type).append(1, '\0').append(message.cdr);
  }

 private:
  void number(int tag, uint64_t value, int bytes) {
    out_ += static_cast<char>(tag);
    while (bytes-- > 0) out_ += static_cast<char>(value >> 8 * bytes);
  }

  std::string& out_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  Value unpack() {
    const auto tag = static_cast<int>(number(1));
    if (tag < 0x80) return tag;
    if (tag < 0x90) return map(tag & 0x0f);
    if (tag < 0xa0) return list(tag & 0x0f);
    if (tag < 0xc0) return std::string(take(tag & 0x1f));
    if (tag == 0xc0) return {};
    if (tag == 0xc2 || tag == 0xc3) return tag == 0xc3;
    if (tag >= 0xc7 && tag <= 0xc9) return message(number(1 << (tag - 0xc7)));
    if (tag == 0xcb) return real(number(8));
    if (tag >= 0xcc && tag <= 0xcf) {
      const uint64_t value = number(1 << (tag - 0xcc));
      return value > INT64_MAX ? Value(value) : Value(static_cast<int64_t>(value));
    }
    if (tag >= 0xd0 && tag <= 0xd3) {
      const int bytes = 1 << (tag - 0xd0), unused = 64 - 8 * bytes;
      return static_cast<int64_t>(number(bytes) << unused) >> unused;
    }
    if (tag >= 0xd4 && tag <= 0xd8) return message(1 << (tag - 0xd4));
    if (tag >= 0xd9 && tag <= 0xdb) return std::string(take(number(1 << (tag - 0xd9))));
    if (tag == 0xdc || tag == 0xdd) return list(number(2 << (tag - 0xdc)));
    if (tag == 0xde || tag == 0xdf) return map(number(2 << (tag - 0xde)));
    if (tag >= 0xe0) return tag - 0x100;
    throw std::runtime_error("a frame has a value of an unknown kind");
  }

 private:
  std::string_view take(size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_ = rest_.substr(count);
    return taken;
  }

  uint64_t number(int bytes) {
    uint64_t value = 0;
    for (const unsigned char byte : take(bytes)) value = value << 8 | byte;
    return value;
  }

  static double real(uint64_t bits) {
    double value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  List list(size_t count) {
    List items(count);
    for (auto& item : items) item = unpack();
    return items;
  }

  Map map(size_t count) {
    Map fields(count);
    for (auto& [name, value] : fields) {
      name = unpack().as<std::string>();
      value = unpack();
    }
    return fields;
  }

  Message message(size_t size) {
    const auto body = take(1 + size).substr(1);
    const auto name_end = body.find('\0');
    return {std::string(body.substr(0, name_end)), std::string(body.substr(name_end + 1))};
  }

  std::string_view rest_;
};

}  // namespace tickwood
