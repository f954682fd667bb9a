#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shards/sample_file.hpp"

// The index of one shard, whose format docs/reference/formats.md gives.
namespace millstream::detail {

inline constexpr std::string_view index_extension = ".msidx";
inline constexpr std::string_view index_magic = "MSINDEX\n";

/// Where the index of `shard` lies: in `folder` or, if that is empty, beside it.
std::string index_path(const std::string& shard, const std::string& folder);

struct IndexHeader {
  static constexpr std::size_t size = 32;

  /// Nothing if there is no such file. Throws an Error unless it is a whole index.
  static std::optional<IndexHeader> read(const std::string& path);
  std::string bytes() const;

  Container container = Container::tar;
  bool has_entries = false;
  bool single_images = false;
  std::uint64_t shard_bytes = 0;
  std::uint64_t samples = 0;
};

/// Where a sample starts, and 24 bits of its checksum. One more entry than there are samples marks the end.
class IndexEntry {
 public:
  static constexpr std::uint64_t offset_limit = std::uint64_t{1} << 40U;

  IndexEntry() = default;
  explicit IndexEntry(std::uint64_t offset) : bits_(offset) {}
  IndexEntry(std::uint64_t offset, const ShardSample& sample);

  std::uint64_t offset() const { return bits_ % offset_limit; }
  bool describes(const ShardSample& sample) const { return IndexEntry(offset(), sample).bits_ == bits_; }

 private:
  std::uint64_t bits_ = 0;
};

/// The entries from `first` up to `end`, whose offsets are sure to rise and to lie within the shard.
std::vector<IndexEntry> read_entries(const std::string& path, const IndexHeader& header, std::uint64_t first,
                                     std::uint64_t end);

}  // namespace millstream::detail
