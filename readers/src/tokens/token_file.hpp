#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "millstream/pipeline/storage.hpp"
#include "millstream/readers/tokens.hpp"

namespace millstream::detail {

/// A flat file of token ids, which any number of threads may read.
class TokenFile {
 public:
  /// Reads the header. `stored` is the type of a file that has none. Unless it is to `stay_open`, the file is
  /// opened again for each read.
  TokenFile(std::string path, std::optional<DType> stored, bool stay_open);

  /// These two throw only RunFaults, since no window is to blame for a file that cannot be read.
  Tokens read(std::uint64_t first, std::uint64_t count) const;
  void read(std::uint64_t first, std::span<std::int64_t> ids) const;

  const std::string& path() const { return path_; }
  std::uint64_t size() const { return (status_.size - header_) / size_of(dtype_); }
  /// A hash of the size, the type and the first bytes, which is the same wherever the file is stored.
  std::uint64_t fingerprint() const { return fingerprint_; }
  /// A hash of the path, and one of the version, for caches.
  std::uint64_t key() const { return key_; }
  std::uint64_t state() const { return state_; }

 private:
  void read_header(std::string_view start, std::optional<DType> stored);
  void read_stored(std::uint64_t first, std::span<char> into) const;

  std::string path_;
  std::unique_ptr<OpenFile> file_;
  FileStatus status_;
  std::uint64_t header_ = 0;
  DType dtype_ = DType::uint16;
  std::uint64_t fingerprint_ = 0;
  std::uint64_t key_;
  std::uint64_t state_;
};

}  // namespace millstream::detail
