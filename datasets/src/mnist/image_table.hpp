#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

enum class ImageLabels : bool { ignored, needed };

/// The grey images of one file, all of one size, in memory.
struct ImageTable {
  static constexpr std::int32_t largest_label = 65'535;

  /// Adds to `bytes`. Throws an Error if they would be over 1 GiB.
  void append(std::string_view more);
  const std::uint8_t* pixels() const { return reinterpret_cast<const std::uint8_t*>(bytes.data()) + header; }
  Origin origin(std::uint64_t row) const { return {path, lines.empty() ? row + 1 : lines[row]}; }

  std::string path;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::string bytes;
  std::size_t header = 0;  ///< The bytes before the first pixel.
  /// One for each row. It is 0 if the row has a fault, or if labels are ignored.
  std::vector<std::int32_t> labels;
  std::vector<std::uint64_t> lines;  ///< Where each row of a text file stands.
  /// What is wrong with a row. It is that sample's error, so it can be skipped.
  std::map<std::uint64_t, std::string> faults;
  std::uint64_t fingerprint = 0;
};

}  // namespace millstream::detail
