#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace millstream {

/// What `index_shards` reports about one shard.
struct IndexedShard {
  std::string shard;          ///< The shard's path or URL.
  std::string index;          ///< The path of the index that was written.
  std::uint64_t samples = 0;  ///< The number of samples in the shard.
  /// Whether a run can start in the middle of the shard. This is false for a compressed shard, whose index
  /// only lets a run leave the whole shard out.
  bool seeks = false;
};

/// Reads each tar or TFRecord shard once, and writes its index, `<shard>.msidx`. With indexes, each rank of
/// `webdataset` or `tfrecord` fetches only its own share, and resuming seeks. The batches do not change.
///
/// `shards` are files, URLs or patterns for `glob_files`. An index is written beside its shard, or into the
/// local `folder` if you give one, as you must for remote shards. `on_wait` is called twenty times a second
/// meanwhile, and may throw to give up.
///
///     index_shards({"photos/train-*.tar"});
std::vector<IndexedShard> index_shards(const std::vector<std::string>& shards, const std::string& folder = {},
                                       const std::function<void()>& on_wait = {});

}  // namespace millstream
