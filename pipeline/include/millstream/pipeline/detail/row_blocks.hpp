#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/rewrites.hpp"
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

/// The rows of one batch on their way to being collated. It gives their group the tag that a group of their
/// slots would have.
class BatchRows {
 public:
  BatchRows(std::span<const Row> rows, Tag& group, Share share, const Context& context, std::stop_token stop)
      : rows_(rows), group_(&group), share_(share), context_(&context), stop_(std::move(stop)) {}

  /// The most rows that can be this rank's.
  std::size_t size() const { return (rows_.size() + share_.ranks - 1) / share_.ranks; }
  /// Those of all ranks.
  std::span<const Row> all() const { return rows_; }
  const Context& context() const { return *context_; }
  /// Once it fires, the batch is thrown away.
  const std::stop_token& stop() const { return stop_; }

  /// Calls `take(row, origin)` on each row that is this rank's, and `line_of(row)` on all. What `take` throws
  /// becomes the row's error, from the stage named. Throws if the whole batch has failed.
  template <class LineOf, class Take>
  void take_each(const char* stage, const LineOf& line_of, const Take& take) {
    origins_.assign(rows_.size(), group_->origin);
    for (std::size_t place = 0; place < rows_.size(); ++place) {
      Origin& origin = origins_[place];
      origin.line = line_of(rows_[place]);
      if (share_.ranks > 1 && !share_.owns(place)) continue;
      try {
        take(rows_[place], std::as_const(origin));
      } catch (...) {
        failures_.emplace_back(place, blame(origin, stage));
      }
    }
    seal();
  }

  /// The batch whose columns hold the rows that were taken without an error.
  Batch batch_of(std::vector<Column> columns);

  static std::uint64_t line_in_table(Row row) { return row.number + 1; }

 private:
  void seal();

  std::span<const Row> rows_;
  Tag* group_;
  Share share_;
  const Context* context_;
  std::stop_token stop_;
  std::vector<Origin> origins_;
  std::vector<std::pair<std::size_t, std::exception_ptr>> failures_;
};

struct RowTable;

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
  /// Set if the rows are those of a table, as row_table.hpp has them.
  std::shared_ptr<const RowTable> table;
};

struct RowOffer : Offer {
  explicit RowOffer(RowSource source, std::optional<std::size_t> shuffle = {})
      : source(std::move(source)), shuffle(shuffle) {}

  RowSource source;
  std::optional<std::size_t> shuffle;  ///< The size of the shuffle that the rows have been through.
};

/// Stands in for `plain`, which must give the same batches as the offer's rows do.
Chain row_batches(const Chain& plain, const RowOffer& rows, std::size_t size, bool drop_last);

}  // namespace millstream::detail
