#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// An IDX file of bytes.
inline std::string idx_file(const std::vector<std::uint32_t>& shape, const std::string& values) {
  std::string file{0, 0, 8, static_cast<char>(shape.size())};
  for (const std::uint32_t extent : shape) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) file += static_cast<char>(extent >> shift);
  }
  return file + values;
}
