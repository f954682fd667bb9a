#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/tensor.hpp"

namespace millstream {

/// How a Column arranges the values of its rows.
enum class Layout : std::uint8_t {
  dense,   ///< All rows have one shape, and the values have the shape `[rows, ...]`.
  ragged,  ///< Each row is a list: row `r` is the values from `offsets[r]` up to `offsets[r + 1]`.
  nested,  ///< Each row is a list of lists: `offsets` bounds the rows, and `inner_offsets` the inner lists.
  sparse,  ///< A CSR matrix: `offsets` bounds the rows, and `indices` has each value's index in its row.
};

/// One named part of every sample in a Batch, such as the images or the labels. The Tensor that a column
/// derives from holds the values. Offsets and indices are int32 tensors, which are empty in the layouts that
/// do not use them. Both kinds of offsets count values.
struct Column : Tensor {
  /// The values of one row. Throws `std::out_of_range` if there is no such row, and `std::invalid_argument`
  /// if the values are not of type `E` or not on the CPU.
  template <Element E>
  std::span<const E> row(std::size_t index) const {
    const auto [first, count] = extent(index);
    return values<E>().subspan(first, count);
  }

  std::string name;
  Layout layout = Layout::dense;
  Tensor offsets;          ///< Where each row starts, and where the last row ends. Empty in a dense column.
  Tensor inner_offsets;    ///< In a nested column, where each inner list starts, and where the last one ends.
  Tensor indices;          ///< In a sparse column, the index of each value, from 0 to `width - 1`.
  std::int32_t width = 0;  ///< In a sparse column, the length that a row would have if it were dense.

 private:
  std::pair<std::size_t, std::size_t> extent(std::size_t row) const;
};

class Batch;

namespace detail {
/// The copy of `host` that lies in `columns`. `before_use` runs once, before they are first handed out.
Batch on_device(const Batch& host, std::vector<Column> columns, Stream stream,
                std::function<void()> before_use);
}  // namespace detail

/// Samples collated into named columns, with one row for each sample. A batch is an owning handle that is
/// cheap to copy. It stays valid for as long as you keep it, even after its run has ended, and its memory is
/// reused once the last copy has gone.
///
///     const Column& labels = batch["label"];
///     for (std::size_t row = 0; row < batch.size(); ++row) use(labels.row<std::int32_t>(row));
class Batch {
 public:
  /// Makes a batch from finished columns and one origin for each row. `keep` must own the file names that the
  /// origins point at, unless those outlive the batch anyway.
  Batch(std::vector<Column> columns, std::vector<Origin> origins, std::shared_ptr<const void> keep = {});

  /// The number of rows.
  std::size_t size() const;
  /// The size of all the columns, with their offsets and indices.
  std::size_t bytes() const;
  std::span<const Column> columns() const;
  /// The column called `name`. If there is none, throws a `std::invalid_argument` that lists the columns.
  const Column& operator[](std::string_view name) const;
  /// The file and line that each row came from.
  std::span<const Origin> origins() const;

  /// A batch with this batch's origins and the given columns. A `map` after `batch` uses it to add, replace
  /// or remove a column.
  Batch with_columns(std::vector<Column> columns) const;

  /// The device whose memory holds the columns. A batch with no columns is on the CPU.
  Device device() const;
  /// For a batch on a GPU, the CUDA stream on which work that uses the columns must be queued.
  Stream stream() const;
  /// This batch in the CPU's memory. A batch on a GPU keeps the pinned original from which it was copied, so
  /// the call copies nothing. Throws `std::invalid_argument` for a GPU batch that `with_columns` has made.
  Batch host() const;

 private:
  struct Contents;
  friend Batch detail::on_device(const Batch&, std::vector<Column>, Stream, std::function<void()>);

  std::shared_ptr<Contents> contents_;
};

/// A hash of the shapes and bytes of every column, for checking that two runs give identical batches. To
/// cover many batches, pass each result as the next `previous`. A batch on a GPU is read back from the GPU,
/// and the call waits for that copy.
std::uint64_t digest(const Batch& batch, std::uint64_t previous = 0);

}  // namespace millstream
