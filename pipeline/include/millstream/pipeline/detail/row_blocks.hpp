#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/source.hpp"

// Making an MNIST row is cheaper than the engine's bookkeeping for one sample. So a source of such rows also
// offers them in blocks. `shuffle` and `batch` then move only row numbers, and a row is first touched by the
// thread that collates it. The batches, errors and positions are those of the same chain of slots.
namespace millstream::detail {

/// The rows numbered from `first` to `first + count - 1`.
struct RowBlock {
  std::size_t bytes() const { return content_bytes; }

  std::uint64_t first = 0;
  std::uint32_t count = 0;
  /// Whatever the source needs to make those rows. It is null if the numbers are enough.
  std::shared_ptr<const void> contents;
  std::size_t content_bytes = 0;
};

struct Row {
  const void* contents;  ///< Of its block.
  std::uint64_t number;
};

/// The rows of one batch on their way to being collated, which gives them the tags that their slots would
/// have.
class BatchRows {
 public:
  BatchRows(std::span<const Row> rows, Tag& group, Share share, const Context& context, std::stop_token stop)
      : rows_(rows), group_(&group), share_(share), context_(&context), stop_(std::move(stop)) {}

  std::size_t size() const { return rows_.size(); }
  std::span<const Row> all() const { return rows_; }
  const Context& context() const { return *context_; }
  /// Once it fires, the batch is thrown away.
  const std::stop_token& stop() const { return stop_; }

  /// Calls `take(row, tag)` on each row that is this rank's, and `line_of(row)` on all. What `take` throws
  /// becomes the row's error, from the stage named. Returns the tags of the sound rows, or throws if the
  /// whole batch has failed.
  template <class LineOf, class Take>
  std::span<const Tag> take_each(const char* stage, const LineOf& line_of, const Take& take) {
    tags_.reserve(rows_.size());
    for (const Row& row : rows_) {
      const bool own = share_.ranks == 1 || share_.owns(tags_.size());
      const std::uint64_t line = line_of(row);
      Tag& tag = tags_.emplace_back();
      tag.id = line - 1;
      tag.round = group_->round;
      tag.origin = {group_->origin.file, line};
      try {
        own ? take(row, std::as_const(tag)) : void(tag.error = of_another_rank());
      } catch (...) {
        tag.error = blame(tag.origin, stage);
      }
    }
    return seal();
  }

  /// For a table: collates the samples `make(number)`, which may refer to the source's memory.
  template <class Make>
  Batch collate_table(const char* stage, const Make& make) {
    using Sample = decltype(make(0));
    std::vector<Sample> samples;
    samples.reserve(size());
    const auto sound =
        take_each(stage, line_in_table, [&](Row row, const Tag&) { samples.push_back(make(row.number)); });
    const auto list = [](const void* all, std::size_t row, Columns& out) {
      columns(static_cast<const Sample*>(all)[row], out);
    };
    return collate(sound, samples.data(), list, *context_);
  }

  static std::uint64_t line_in_table(Row row) { return row.number + 1; }

 private:
  std::span<const Tag> seal();

  std::span<const Row> rows_;
  Tag* group_;
  Share share_;
  const Context* context_;
  std::stop_token stop_;
  std::vector<Tag> tags_;
};

/// A source's samples as blocks of rows.
struct RowSource {
  /// The rows in order. It is told whether they are going to be shuffled.
  std::function<Reader<RowBlock>(bool shuffled)> blocks;
  /// Makes the batch that `batch` would make of those rows' samples. It is called on many threads at once.
  std::function<Batch(BatchRows&)> collate;
  Blocking blocking = Blocking::never;  ///< Of `collate`.
  /// What a row takes in a batch, apart from its share of a block's contents.
  std::size_t row_bytes = 0;
  /// The number of rows, if it is known.
  std::optional<std::uint64_t> count;
  /// Makes a block of copies of those rows. Without it, a shuffle keeps the contents of every block.
  RowBlock (*copy)(std::span<const Row>) = nullptr;
};

/// The rows of a table, whose numbers are enough to find them. `name` and `file` are as in SourceOptions.
RowSource table_rows(std::uint64_t count, std::size_t row_bytes, const SourceOptions& options,
                     std::function<Batch(BatchRows&)> collate);

struct RowOffer : Offer {
  explicit RowOffer(RowSource source, std::optional<std::size_t> shuffle = {})
      : source(std::move(source)), shuffle(shuffle) {}

  RowSource source;
  std::optional<std::size_t> shuffle;  ///< The size of the shuffle that the rows have been through.
};

/// Stands in for `plain`, which must give the same batches as the offer's rows do.
Chain row_batches(const Chain& plain, const RowOffer& rows, std::size_t size, bool drop_last);

}  // namespace millstream::detail
