#include "paddle_parameter.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace millstream::detail {
namespace {

struct ValueHeader {
  std::uint32_t format = 0;
  std::uint32_t value_size = sizeof(float);
  std::uint64_t count = 0;

  bool operator==(const ValueHeader&) const = default;
};

struct Field {
  enum : std::uint8_t {
    name = 1,
    size = 2,
    learning_rate = 3,
    initial_mean = 5,
    initial_std = 6,
    dims = 9,
    initial_strategy = 11,
    initial_smart = 12,
    clipping_threshold = 17,
    is_static = 18,
  };
};

constexpr std::uint32_t whole_field(std::uint8_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t real_field(std::uint8_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed64);
}

/// Without overflow, whatever the file says.
bool multiplies_to(const Shape& shape, std::int64_t count) {
  for (const std::int64_t extent : shape) {
    if (extent <= 0 || count % extent != 0) return false;
    count /= extent;
  }
  return count == 1;
}

[[noreturn]] void throw_damaged_description(const std::string& name) {
  throw Error(fmt::format("the description of '{}' is damaged", name));
}

}  // namespace

Shape declared_shape(const Shape& shape) { return shape.size() == 2 ? shape : Shape{1, size_of(shape)}; }

std::string encode_header(std::size_t count) {
  const ValueHeader header{.count = count};
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

Tensor decode_values(const std::string& name, std::string_view member, const Shape& shape) {
  const auto count = static_cast<std::uint64_t>(size_of(shape));
  ValueHeader header;
  if (member.size() >= sizeof header) std::memcpy(&header, member.data(), sizeof header);
  if (header != ValueHeader{.count = count} || count > member.size() ||
      member.size() != sizeof header + count * sizeof(float))
    throw Error(fmt::format("'{}' does not hold {} plain float32 values", name, count));
  std::vector<float> floats(count);
  member.copy(reinterpret_cast<char*>(floats.data()), member.size(), sizeof header);
  return Tensor::from(std::move(floats), shape);
}

std::string encode_description(const Parameter& parameter) {
  const bool matrix = parameter.shape.size() == 2;
  std::string member;
  protozero::pbf_writer message(member);
  message.add_string(Field::name, parameter.name);
  message.add_int64(Field::size, size_of(parameter.shape));
  if (parameter.rate != 1) message.add_double(Field::learning_rate, parameter.rate);
  message.add_double(Field::initial_mean, parameter.mean);
  message.add_double(Field::initial_std, parameter.deviation);
  if (matrix) {
    for (const std::int64_t extent : parameter.shape) message.add_int64(Field::dims, extent);
  }
  message.add_bool(Field::initial_strategy, parameter.uniform);
  message.add_bool(Field::initial_smart, matrix && parameter.deviation == 1 / std::sqrt(parameter.shape[0]));
  if (parameter.clip != 0) message.add_double(Field::clipping_threshold, parameter.clip);
  if (!parameter.trainable) message.add_bool(Field::is_static, true);
  return member;
}

Parameter decode_description(const std::string& name, std::string_view member) try {
  Parameter parameter{.name = name, .deviation = 0.01};
  std::int64_t count = 0;
  for (protozero::pbf_reader message(member.data(), member.size()); message.next();) {
    switch (message.tag_and_type()) {
      case whole_field(Field::size):
        count = message.get_int64();
        break;
      case whole_field(Field::dims):
        parameter.shape.push_back(message.get_int64());
        break;
      case whole_field(Field::initial_strategy):
        parameter.uniform = message.get_int64() == 1;
        break;
      case whole_field(Field::is_static):
        parameter.trainable = message.get_int64() == 0;
        break;
      case real_field(Field::learning_rate):
        parameter.rate = message.get_double();
        break;
      case real_field(Field::initial_mean):
        parameter.mean = message.get_double();
        break;
      case real_field(Field::initial_std):
        parameter.deviation = message.get_double();
        break;
      case real_field(Field::clipping_threshold):
        parameter.clip = message.get_double();
        break;
      default:
        message.skip();
    }
  }
  if (parameter.shape.empty()) parameter.shape = {1, count};
  if (!multiplies_to(parameter.shape, count)) throw_damaged_description(name);
  return parameter;
} catch (const protozero::exception&) {
  throw_damaged_description(name);
}

}  // namespace millstream::detail
