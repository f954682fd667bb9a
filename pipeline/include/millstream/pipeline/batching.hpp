#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/detail/gather.hpp"
#include "millstream/pipeline/detail/row_rewrites.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

/// The options of `batch` and `group`.
struct BatchOptions {
  /// Leaves out the samples at the end that do not fill a batch.
  bool drop_last = false;
  /// Gives the place of a skipped sample to the next sample, so that batches stay full. Which samples share a
  /// batch then depends on failures, so repairing a sample moves all later batches and positions. Resuming
  /// must also run the earlier maps again, and every rank must run them on all samples.
  bool refill = false;
};

namespace detail {

template <class T>
Reader<Rows<T>> gather_runs(const Reader<T>& reader, std::size_t size, const BatchOptions& options) {
  return gather(reader, {size, 1, options.drop_last, options.refill},
                [](SlotRef<T>) { return std::size_t{0}; });
}

template <class T>
Reader<Batch> collated(const Reader<Rows<T>>& groups) {
  return add_map(groups, {.name = "batch", .version = version_of()},
                 [](Rows<T>& rows, const Tag&, const Context& context) {
                   const auto list = [](const void* samples, std::size_t row, Columns& out) {
                     columns((*static_cast<const std::vector<T>*>(samples))[row], out);
                   };
                   return collate(rows.tags, &rows.samples, list, context);
                 });
}

}  // namespace detail

/// Collates every `size` consecutive samples into a Batch. The last batch may be short. The samples may be of
/// any Batchable type, and `size` may be from 1 to 2^31 - 1.
///
/// If a sample has failed, its batch fails with the first such error. With OnError::skip, the batch is
/// delivered without that sample.
///
/// `mnist`, `idx_images`, `ctr_lines` and `npy_rows` are fastest if `batch` follows them directly, or after
/// one `shuffle`, because their rows then travel in blocks. The first two also allow a `normalize` to float32
/// in between. The batches and positions are identical either way.
///
///     images | resize(size) | batch(64, {.drop_last = true})
inline auto batch(std::size_t size, BatchOptions options = {}) {
  detail::require(size > 0 && size <= INT32_MAX, "batch: the size must be from 1 to 2^31 - 1");
  return [size, options]<class T>(const Reader<T>& reader) {
    static_assert(!std::same_as<T, Batch>, "batch: the reader gives batches already");
    static_assert(
        Batchable<T>,
        "batch: files must be decoded first, as by decode_image, and a type of your own needs a function "
        "columns(const T&, Columns&)");
    Reader<Batch> plain = detail::collated(detail::gather_runs(reader, size, options));
    if (options.refill) return plain;
    return Reader<Batch>(detail::batched_as_rows(node_of(plain), node_of(reader), size, options.drop_last));
  };
}

/// Gathers every `size` consecutive samples into a `std::vector`, for samples that are not Batchable or that
/// you collate yourself. The last vector may be short. Failed samples and ranks are treated as in `batch`.
///
///     documents | group(8) | map(my_collate)
inline auto group(std::size_t size, BatchOptions options = {}) {
  detail::require(size > 0 && size <= INT32_MAX, "group: the size must be from 1 to 2^31 - 1");
  return [size, options]<class T>(const Reader<T>& reader) {
    return detail::gather_runs(reader, size, options) |
           map({.name = "group", .version = detail::version_of()},
               [](detail::Rows<T>&& rows) { return std::move(rows.samples); });
  };
}

}  // namespace millstream
