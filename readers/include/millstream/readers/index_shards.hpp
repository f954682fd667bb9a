#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace millstream {

struct IndexedShard {
  std::string shard;
  std::string index;  ///< The file that was written.
  std::uint64_t samples = 0;
  /// False for a compressed shard. Its index lets a run leave it out, but not start in its middle.
  bool seeks = false;
};

/// Reads each tar or TFRecord shard once, and writes "<its name>.msidx" beside it, or into the local
/// `folder`. Remote shards need the latter. `shards` are files or patterns for `glob_files`. An index changes
/// what a run fetches, and none of its batches. `on_wait` is as in OpenOptions.
std::vector<IndexedShard> index_shards(const std::vector<std::string>& shards, const std::string& folder = {},
                                       const std::function<void()>& on_wait = {});

}  // namespace millstream
