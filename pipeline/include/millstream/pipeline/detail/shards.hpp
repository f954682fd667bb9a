#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "millstream/pipeline/record.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/pipeline/storage.hpp"

// What a format of sharded data supplies, and the source that shuffles, shares and resumes it.
// docs/architecture.md describes how.
namespace millstream::detail {

/// Samples that are stored together and read in order: a tar file, or a row group.
struct Shard {
  std::string file;              ///< What origins name.
  std::uint64_t first_line = 1;  ///< The origin's line of its first sample.
  /// Unless every shard has its count, each rank reads everything, and so does resuming. The order of the
  /// samples is the same either way.
  std::optional<std::uint64_t> samples;
  /// The most memory that a cursor over it holds, if that is more than a few blocks of a ByteStream.
  std::size_t cursor_bytes = 0;
  /// Set if `ShardFormat::read` serves it: about what all its samples take.
  std::optional<std::uint64_t> seekable_bytes;
};

/// A sample, or the fault of that one sample. It should own its bytes, since it may outlive its cursor.
struct ShardSample {
  Record record;
  std::optional<Error> error;
};

/// Reads one shard in order, on a thread of its own. What it throws ends the run.
class ShardCursor {
 public:
  virtual ~ShardCursor() = default;

  /// Gives nothing at the end of the shard.
  virtual std::optional<ShardSample> next() = 0;
};

/// One data set in some format. Its functions are called on many threads at once, and may wait. What they
/// read through files.hpp or a ByteStream stops with the run.
class ShardFormat {
 public:
  virtual ~ShardFormat() = default;

  /// Called when a run starts, until it has once given every shard's count.
  virtual std::vector<Shard> shards() const = 0;

  /// A cursor that starts at sample `first` of a shard, from 0. Shards are opened before they are needed, so
  /// this is the place to wait for the first bytes. `memory` is the run's, and `stop` fires once the cursor
  /// is no longer wanted.
  virtual std::unique_ptr<ShardCursor> open(std::size_t shard, std::uint64_t first, Memory& memory,
                                            const std::stop_token& stop) const = 0;

  /// The samples from `first` up to `end`, or as many of them as fit in `most_bytes`, but at least one. Only
  /// a format that sets `Shard::seekable_bytes` needs it.
  virtual std::vector<ShardSample> read(std::size_t shard, std::uint64_t first, std::uint64_t end,
                                        std::size_t most_bytes) const;

  /// How many strands a shuffle has, unless the user says. The batches depend on it.
  virtual std::size_t usual_strands(std::span<const Shard> /*shards*/) const { return 16; }
};

/// The samples of `format`, in their stored order. A `shuffle` that follows with only maps between is carried
/// out by this source. `strands` is the user's choice, or 0; it is added to the version. `options.blocking`
/// is not used.
Reader<Record> sharded_source(std::shared_ptr<const ShardFormat> format, const SourceOptions& options,
                              std::size_t strands);

/// The number of samples of a `sharded_source` and any maps after it, if its format knows that.
std::optional<std::uint64_t> sharded_length(const Chain& chain);

/// The numbers below `count`, in a random order if `shuffled`. Batches depend on its draws.
std::vector<std::size_t> shard_order(std::size_t count, bool shuffled, Random& random);

/// `Storage::read`, which stops with the run. Unlike opening the file first, it takes one request.
FileStatus read_range(const std::string& path, std::uint64_t offset, std::span<char> into);

}  // namespace millstream::detail
