#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "millstream/pipeline/storage.hpp"
#include "millstream/readers/detail/parquet_library.hpp"

namespace millstream::detail {

struct ByteRange {
  std::uint64_t end() const { return offset + size; }

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Serves Arrow's reads of a file. It can fetch the column chunks of a row group ahead of them.
class ChunkInput final : public ParquetInput {
 public:
  /// `before_read` is told of each read, and may throw.

  ChunkInput(std::shared_ptr<const OpenFile> file, const std::stop_token& stop,
             std::function<void(ByteRange)> before_read = {});
  ChunkInput(const ChunkInput&) = delete;
  ChunkInput& operator=(const ChunkInput&) = delete;
  ~ChunkInput() override { stop_.request_stop(); }

  /// The most that `fetch_ahead` holds of those chunks.
  static std::uint64_t most_ahead(std::span<const ByteRange> chunks);
  /// Starts on `chunks`, which are in the order of the file. Arrow reads each of them from start to end, and
  /// all side by side.
  void fetch_ahead(std::span<const ByteRange> chunks);

  std::uint64_t size() const override { return file_->status().size; }
  bool read(std::uint64_t offset, std::span<char> into) noexcept override;

  /// For a handler of what Arrow has thrown: throws the failure of a read, if that was the cause.
  void rethrow_failure() const;

 private:
  struct Block {
    ByteRange range;
    std::uint64_t unread = 0;
    double turn = 1;  ///< The share of its chunks' rows that Arrow gets through before it needs the block.
    std::shared_future<std::string> bytes;  ///< From the start of its fetch until it has been read.
  };

  void fill(std::uint64_t offset, std::span<char> into);
  void start(Block& block);
  void top_up();

  struct PassOn {
    void operator()() const { stop->request_stop(); }
    std::stop_source* stop;
  };

  std::shared_ptr<const OpenFile> file_;
  std::function<void(ByteRange)> before_read_;
  std::stop_source stop_;
  std::stop_callback<PassOn> with_the_run_;
  std::exception_ptr failure_;

  std::vector<Block> blocks_;       // In the order of the file. Destroying one waits for its fetch.
  std::vector<Block*> waiting_;     // The one that is needed first comes last.
  std::vector<const Block*> busy_;  // Those whose fetch was last seen under way.
  std::uint64_t held_ = 0;
  std::uint64_t most_held_ = 0;
};

}  // namespace millstream::detail
