#pragma once

#include <optional>
#include <string>

#include "millstream/pipeline/detail/tar_reader.hpp"
#include "millstream/readers/tar_samples.hpp"

namespace millstream::detail {

/// Groups the members of one shard into samples.
class ShardReader {
 public:
  ShardReader(const std::string& path, TarContents contents);

  std::optional<TarSample> next();

 private:
  std::optional<TarReader::Member> next_member();

  std::string path_;
  TarContents contents_;
  TarReader tar_;
  std::optional<TarReader::Member> ahead_;  // Its header has been read, but not its contents.
};

}  // namespace millstream::detail
