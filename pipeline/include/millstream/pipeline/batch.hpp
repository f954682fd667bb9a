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

enum class Layout : std::uint8_t {
  dense,   ///< Values [rows, ...].
  ragged,  ///< Row r is the values from offsets[r] up to offsets[r + 1].
  nested,  ///< Ragged, and `inner_offsets` cuts the values into the rows' lists.
  sparse,  ///< CSR: ragged, and `indices` gives the place of each value among `width`.
};

/// One named part of every sample in a batch. As a Tensor it is the values. Offsets and indices are
/// int32, counted in values, and empty in the layouts that have no use for them.
struct Column : Tensor {
  /// The values of one row.
  template <Element E>
  std::span<const E> row(std::size_t index) const {
    const auto [first, count] = extent(index);
    return values<E>().subspan(first, count);
  }

  std::string name;
  Layout layout = Layout::dense;
  Tensor offsets;
  Tensor inner_offsets;
  Tensor indices;
  std::int32_t width = 0;

 private:
  std::pair<std::size_t, std::size_t> extent(std::size_t row) const;
};

class Batch;

namespace detail {
/// The copy of `host` that lies in `columns`. `before_use` runs once, before they are first handed out.
Batch on_device(const Batch& host, std::vector<Column> columns, Stream stream,
                std::function<void()> before_use);
}  // namespace detail

/// Named columns in one slab of memory. A batch is an owning handle: it stays valid for as long as it
/// is kept, also after its run has ended, and its memory is reused once the last copy is gone.
///
///     const Column& labels = batch["label"];
///     for (std::size_t row = 0; row < batch.size(); ++row) use(labels.row<std::int32_t>(row));
class Batch {
 public:
  /// `keep` owns whatever the origins point at.
  Batch(std::vector<Column> columns, std::vector<Origin> origins, std::shared_ptr<const void> keep = {});

  /// The number of rows.
  std::size_t size() const;
  std::size_t bytes() const;
  std::span<const Column> columns() const;
  /// Throws std::invalid_argument, naming the columns that exist, if this one does not.
  const Column& operator[](std::string_view name) const;
  /// Where each row came from.
  std::span<const Origin> origins() const;

  /// The same rows with other columns.
  Batch with_columns(std::vector<Column> columns) const;

  Device device() const;
  /// On a GPU, the stream whose work may use the columns.
  Stream stream() const;
  /// The same batch on the CPU. A batch on a GPU keeps the one it was copied from, so this costs nothing.
  Batch host() const;

 private:
  struct Contents;
  friend Batch detail::on_device(const Batch&, std::vector<Column>, Stream, std::function<void()>);

  std::shared_ptr<Contents> contents_;
};

/// A hash of the shapes and bytes of every column. Pass the previous result to cover many batches.
/// It reads a batch on a GPU back from there, and waits for that.
std::uint64_t digest(const Batch& batch, std::uint64_t previous = 0);

}  // namespace millstream
