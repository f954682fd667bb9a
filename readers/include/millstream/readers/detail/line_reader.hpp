#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

/// Streams the lines of a text file, plain or gzip. A line ends at the end of the file, and at `separator`
/// or, if that is empty, at LF, CRLF or CR. A UTF-8 byte order mark at the start of the file is dropped.
class LineReader {
 public:
  static constexpr std::size_t longest_line = 16U << 20U;

  explicit LineReader(const std::string& path, std::string separator = {});
  LineReader(ByteStream stream, std::string separator);
  static LineReader of_text(std::string_view text, std::string name);

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// Whether `next` will answer without reading.
  bool has_line();
  /// The next `size` bytes, or all that are left, which stay to be read. Valid until the next call.
  std::string_view peek(std::size_t size);
  /// For text whose lines do not matter: some more of it, or none at the end. Valid until the next call.
  std::string_view next_block();
  /// Of the line last returned.
  Origin origin() const { return {name_, line_}; }

 private:
  LineReader() = default;
  void refill();

  std::string name_;
  std::optional<ByteStream> stream_;  // Until its end.
  std::string separator_;
  std::string buffer_;
  std::size_t start_ = 0;   // Of the part of the buffer that has not been returned.
  std::size_t length_ = 0;  // Of the part of that which is known to be in the next line.
  std::uint64_t line_ = 0;
  bool found_ = false;        // That part is the whole line.
  bool has_returns_ = false;  // A CR has been read.
  bool after_return_ = false;
};

}  // namespace millstream::detail
