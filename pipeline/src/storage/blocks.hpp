#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "millstream/pipeline/storage.hpp"

namespace millstream::detail {

/// One layer of a ByteStream. Each takes the name by which its errors call the file.
class Blocks {
 public:
  /// A block of this size stays in the processor's cache on its way through the layers.
  static constexpr std::size_t usual_size = 1U << 16U;

  virtual ~Blocks() = default;

  /// At least one byte, or none at the end. Valid until the next call.
  virtual std::string_view next() = 0;
};

/// The stored bytes. While the storage is seen to be slow, large blocks are read ahead, several at once.
std::unique_ptr<Blocks> stored_blocks(std::unique_ptr<OpenFile> file, std::string name);

/// Inflates gzip or zlib data, and passes anything else on.
std::unique_ptr<Blocks> inflated_if_packed(std::unique_ptr<Blocks> input, std::string name);

/// UTF-8, from text in `encoding`. Throws std::invalid_argument unless iconv knows that.
std::unique_ptr<Blocks> recoded(std::unique_ptr<Blocks> input, std::string name, std::string encoding);

}  // namespace millstream::detail
