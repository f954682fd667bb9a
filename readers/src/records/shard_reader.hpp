#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/matched_files.hpp"
#include "millstream/pipeline/detail/tar_reader.hpp"
#include "millstream/readers/tar_samples.hpp"

namespace millstream::detail {

/// Groups the members of one shard into samples.
class ShardReader {
 public:
  /// With TarContents::files, a group of several members is cut at this size.
  static constexpr std::size_t largest_group_of_files = 64U << 20U;

  ShardReader(ByteStream stream, TarReader::EndBlocks end_blocks, TarContents contents);

  std::optional<TarSample> next();
  /// Where the next sample starts, as TarReader::Member has it.
  std::optional<std::uint64_t> offset() const { return ahead_ ? ahead_->offset : std::nullopt; }
  /// Whether a member has been left out that TarContents::files would give.
  bool has_passed_strays() const { return passed_strays_; }

 private:
  std::optional<TarReader::Member> next_member();

  std::string path_;
  TarContents contents_;
  TarReader tar_;
  bool passed_strays_ = false;
  std::optional<TarReader::Member> ahead_;  // Its header has been read, but not its contents.
};

/// The files that the patterns match, but for the indexes that lie beside shards.
MatchedFiles matching_shards(const std::vector<std::string>& patterns);
/// What a position knows shards by. They are too large to read for this.
std::uint64_t hash_names_and_sizes(const std::vector<std::string>& shards);

}  // namespace millstream::detail
