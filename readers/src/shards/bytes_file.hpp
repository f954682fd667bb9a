#pragma once

#include <memory>
#include <string_view>

#include "millstream/pipeline/storage.hpp"

namespace millstream::detail {

/// Lets the readers of files read bytes in memory, which must outlive it.
class BytesFile final : public OpenFile {
 public:
  explicit BytesFile(std::string_view bytes)
      : OpenFile({.kind = FileKind::file, .size = bytes.size()}), bytes_(bytes) {}

  std::size_t read(std::uint64_t offset, std::span<char> into,
                   const std::stop_token& /*stop*/) const override {
    return offset < bytes_.size() ? bytes_.copy(into.data(), into.size(), offset) : 0;
  }

 private:
  std::string_view bytes_;
};

}  // namespace millstream::detail
