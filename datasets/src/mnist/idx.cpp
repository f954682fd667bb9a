#include "mnist/idx.hpp"

#include <fmt/format.h>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

constexpr std::size_t word = 4;

std::int64_t big_endian(std::string_view bytes) {
  std::int64_t number = 0;
  for (const char byte : bytes) number = number * 256 + static_cast<std::uint8_t>(byte);
  return number;
}

}  // namespace

std::int32_t IdxArray::operator[](std::size_t index) const {
  return static_cast<std::int32_t>(big_endian(values.substr(index * value_bytes, value_bytes)));
}

IdxArray parse_idx(std::string_view file) {
  // The magic number is two zeros, the type of the values and the number of axes.
  if (file.size() < word || big_endian(file.substr(0, 2)) != 0 || file[3] == 0)
    throw Error("not an IDX file");
  if (file[2] != 0x08 && file[2] != 0x0C)
    throw Error("the IDX file's values are neither unsigned bytes nor 32-bit integers");
  const std::size_t header = word * (1 + big_endian(file.substr(3, 1)));
  if (file.size() < header) throw Error("the IDX file ends inside its header");

  IdxArray array{.values = file.substr(header), .value_bytes = file[2] == 0x08 ? 1 : word};
  // A double cannot wrap around, and is exact for any length that a file can have.
  auto count = static_cast<double>(array.value_bytes);
  for (std::size_t at = word; at < header; at += word) {
    const std::int64_t extent = array.shape.emplace_back(big_endian(file.substr(at, word)));
    if (extent == 0) throw Error("the IDX file holds nothing");
    count *= static_cast<double>(extent);
  }
  if (count != static_cast<double>(array.values.size())) {
    throw Error(fmt::format("the IDX header promises {}, but {} bytes follow it", to_string(array.shape),
                            array.values.size()),
                count > static_cast<double>(array.values.size()) ? "the file may be cut short" : "");
  }
  return array;
}

}  // namespace millstream::detail
