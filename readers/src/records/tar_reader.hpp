#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "millstream/readers/detail/byte_stream.hpp"
#include "millstream/readers/tar_samples.hpp"

struct archive;

namespace millstream::detail {

/// Streams the samples of one shard.
class TarReader {
 public:
  TarReader(const std::string& path, TarContents contents, std::stop_token stop);
  TarReader(const TarReader&) = delete;
  TarReader& operator=(const TarReader&) = delete;
  ~TarReader() = default;

  std::optional<TarSample> next();

 private:
  struct Member {
    std::string path;
    std::size_t key_length = 0;
    std::size_t size = 0;
  };

  std::optional<Member> next_member();
  void check(bool success) const;
  void expect_only_padding(std::int64_t header_size) const;

  TarContents contents_;
  // ByteStream undoes a gzip layer, because libarchive does not verify its checksum.
  ByteStream stream_;
  std::array<char, 1U << 16U> block_{};
  std::exception_ptr failure_;  // Of the stream. It may not pass through libarchive.
  std::unique_ptr<archive, int (*)(archive*)> tar_;
  std::optional<Member> ahead_;  // Its header has been read, but not its contents.
};

}  // namespace millstream::detail
