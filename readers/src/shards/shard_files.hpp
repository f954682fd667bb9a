#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "files/matched_files.hpp"
#include "millstream/pipeline/detail/fork.hpp"
#include "shards/index_file.hpp"

namespace millstream::detail {

/// A data set of tar or TFRecord files, which can seek if each has an index.
class ShardFiles final : public ShardFormat {
 public:
  /// `index` is the folder of the indexes, or empty if any lie beside the shards.
  ShardFiles(Container container, const std::vector<std::string>& patterns, std::string index);

  std::vector<Shard> shards() const override;
  std::unique_ptr<ShardCursor> open(std::size_t shard, std::uint64_t first, Memory& memory,
                                    const std::stop_token& stop) const override;
  std::vector<ShardSample> read(std::size_t shard, std::uint64_t first, std::uint64_t end,
                                std::size_t most_bytes) const override;

  const std::vector<std::string>& paths() const { return files_.paths; }
  /// Once `shards` has been called: whether all can seek, and each of their samples is one image.
  bool seeks_single_images() const;

 private:
  struct Indexed {
    IndexHeader header;
    /// Only for a remote shard, which holds no descriptor, and may have been reached through a redirect.
    std::shared_ptr<const OpenFile> file;
  };

  std::optional<Indexed> look_up(std::size_t shard) const;
  std::vector<IndexEntry> entries(std::size_t shard, const IndexHeader& header, std::uint64_t first,
                                  std::uint64_t end) const;
  RunFault stale(std::size_t shard, std::uint64_t line = 0) const;

  Container container_;
  MatchedFiles files_;
  std::string folder_;

  mutable ForkSafeMutex mutex_;
  mutable std::vector<Indexed> indexed_;  // Of all shards, or of none.
  /// Entries that were read lately, by shard and page. They save a request for each short range.
  mutable std::map<std::pair<std::size_t, std::uint64_t>, std::vector<IndexEntry>> pages_;
};

/// The source for those files. Its samples are those of a SampleFile.
Reader<Record> read_shard_files(const std::string& name, std::shared_ptr<const ShardFiles> files,
                                std::size_t strands);

}  // namespace millstream::detail
