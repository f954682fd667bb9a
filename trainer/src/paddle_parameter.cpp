#include "paddle_parameter.hpp"

#include <fmt/core.h>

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

enum Field : std::uint8_t { name = 1, size = 2, initial_mean = 5, initial_std = 6, dims = 9, is_static = 18 };

/// PaddlePaddle declares the dimensions of matrices only. It reads all else as one row.
Shape declared_shape(const Shape& shape) { return shape.size() == 2 ? shape : Shape{1, size_of(shape)}; }

Shape stored_shape(std::string_view description) try {
  using protozero::pbf_wire_type;
  using protozero::tag_and_type;
  Shape shape;
  std::int64_t count = 0;
  for (protozero::pbf_reader message(description.data(), description.size()); message.next();) {
    if (message.tag_and_type() == tag_and_type(Field::size, pbf_wire_type::varint)) {
      count = message.get_int64();
    } else if (message.tag_and_type() == tag_and_type(Field::dims, pbf_wire_type::varint)) {
      shape.push_back(message.get_int64());
    } else {
      message.skip();
    }
  }
  return shape.empty() ? Shape{1, count} : shape;
} catch (const protozero::exception&) {
  return {};
}

}  // namespace

std::string encode_values(const Tensor& values) {
  const ValueHeader header{.count = values.size()};
  std::string member(reinterpret_cast<const char*>(&header), sizeof header);
  return member.append(static_cast<const char*>(values.data()), values.bytes());
}

std::string encode_description(const Parameter& parameter) {
  std::string member;
  protozero::pbf_writer message(member);
  message.add_string(Field::name, parameter.name);
  message.add_int64(Field::size, size_of(parameter.shape));
  message.add_double(Field::initial_mean, parameter.mean);
  message.add_double(Field::initial_std, parameter.deviation);
  if (parameter.shape.size() == 2) {
    for (const std::int64_t extent : parameter.shape) message.add_int64(Field::dims, extent);
  }
  if (!parameter.trainable) message.add_bool(Field::is_static, true);
  return member;
}

Tensor decode_parameter(const Parameter& parameter, std::string_view values, std::string_view description) {
  const Shape stored = stored_shape(description);
  if (stored.empty()) throw Error(fmt::format("the description of '{}' is damaged", parameter.name));
  if (stored != declared_shape(parameter.shape)) {
    throw Error(fmt::format("'{}' is {}, but the network needs {}", parameter.name, to_string(stored),
                            to_string(declared_shape(parameter.shape))));
  }

  std::vector<float> floats(size_of(parameter.shape));
  const std::size_t bytes = floats.size() * sizeof(float);
  ValueHeader header;
  if (values.size() == sizeof header + bytes) std::memcpy(&header, values.data(), sizeof header);
  if (header != ValueHeader{.count = floats.size()}) {
    throw Error(fmt::format("'{}' does not hold {} plain float32 values", parameter.name, floats.size()));
  }
  values.copy(reinterpret_cast<char*>(floats.data()), bytes, sizeof header);
  return Tensor::from(std::move(floats), parameter.shape);
}

}  // namespace millstream::detail
