#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

/// Streams the lines of a text file. A line ends at LF, CRLF, CR or the end of the file, and a UTF-8
/// byte order mark at the start of the file is dropped.
class LineReader {
 public:
  static constexpr std::size_t longest_line = 1U << 20U;

  explicit LineReader(const std::string& path);
  LineReader(std::string_view text, std::string name);

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// Of the line last returned.
  Origin origin() const { return {name_, line_}; }

 private:
  bool refill();

  std::string name_;
  std::unique_ptr<std::istream> stream_;
  std::string buffer_;
  std::size_t start_ = 0;  // Of the part of the buffer that has not been returned.
  std::uint64_t line_ = 0;
  bool after_return_ = false;
};

}  // namespace millstream::detail
