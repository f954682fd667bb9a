#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/detail/gather.hpp"
#include "millstream/pipeline/detail/row_rewrites.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

struct BatchOptions {
  /// Leaves out the samples at the end that do not fill a batch.
  bool drop_last = false;
  /// A skipped sample's place goes to the next one. Which samples share a batch then depends on failures,
  /// and resuming has to redo the maps before.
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

/// Collates each `size` consecutive samples into a Batch; the last may be short. A batch that holds a failed
/// sample fails with the first such error or, if those are skipped, goes without them. See Columns for what
/// makes a type batchable.
inline auto batch(std::size_t size, BatchOptions options = {}) {
  detail::require(size > 0 && size <= INT32_MAX, "batch: the size must be from 1 to 2^31 - 1");
  return [size, options]<class T>(const Reader<T>& reader) {
    static_assert(Batchable<T>, "batch: the sample's type needs a function columns(const T&, Columns&)");
    Reader<Batch> plain = detail::collated(detail::gather_runs(reader, size, options));
    if (options.refill) return plain;
    return Reader<Batch>(detail::batched_as_rows(node_of(plain), node_of(reader), size, options.drop_last));
  };
}

/// Like `batch`, but gives plain vectors, of any type.
inline auto group(std::size_t size, BatchOptions options = {}) {
  detail::require(size > 0 && size <= INT32_MAX, "group: the size must be from 1 to 2^31 - 1");
  return [size, options]<class T>(const Reader<T>& reader) {
    return detail::gather_runs(reader, size, options) |
           map({.name = "group", .version = detail::version_of()},
               [](detail::Rows<T>&& rows) { return std::move(rows.samples); });
  };
}

}  // namespace millstream
