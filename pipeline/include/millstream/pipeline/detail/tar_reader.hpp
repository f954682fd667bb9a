#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "millstream/pipeline/detail/byte_stream.hpp"

namespace millstream::detail {

/// Streams the regular files in a tar file: plain, gzip, bzip2, xz or zstd, or several joined with cat. A
/// file that is cut short or damaged is an Error that names it.
class TarReader {
 public:
  /// Whether the archive must end with the blocks of zeros that show it to be whole.
  enum class EndBlocks : std::uint8_t {
    optional,
    required,
    unchecked,  ///< For a part of an archive, in which the length of any padding cannot be judged.
  };

  struct Member {
    std::string path;
    std::size_t size = 0;
    /// Where its headers start in the stream, unless the archive is under bzip2, xz or zstd.
    std::optional<std::uint64_t> offset;
  };

  TarReader(const std::string& path, EndBlocks end_blocks) : TarReader(ByteStream(path), end_blocks) {}
  TarReader(ByteStream stream, EndBlocks end_blocks);
  TarReader(const TarReader&) = delete;
  TarReader& operator=(const TarReader&) = delete;
  ~TarReader();

  /// Goes on to the next member, and reads only its header.
  std::optional<Member> next();
  /// Reads the member that `next` gave last.
  std::string contents();

 private:
  struct Archive;

  void check(bool success) const;
  void expect_only_padding(std::int64_t header_size) const;

  std::unique_ptr<Archive> archive_;
  EndBlocks end_blocks_;
  std::size_t size_ = 0;  // Of the latest member.
};

}  // namespace millstream::detail
