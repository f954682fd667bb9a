#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/sequence.hpp"

namespace millstream {
namespace detail {

/// Cuts the stream into runs of `size` slots, failed ones included. It only moves handles: the copying
/// is left to a map, which is parallel.
template <class T>
auto gather(const Reader<T>& reader, std::size_t size) {
  using Rows = std::vector<Slot<T>>;
  auto body = [size](Input<T> input) -> Sequence<Rows> {
    Rows rows;
    const auto seal = [&rows] {
      Tag tag = rows.front().tag;
      tag.error = nullptr;
      return Slot<Rows>(std::move(tag), std::exchange(rows, {}));
    };
    try {
      while (auto slot = co_await input) {
        rows.push_back(std::move(*slot));
        if (rows.size() < size) continue;
        co_yield seal();
        rows.reserve(size);
      }
    } catch (...) {
      for (Slot<T>& row : rows) row.get();  // A sample that failed before the stream did comes first.
      throw;
    }
    if (!rows.empty()) co_yield seal();
  };
  return sequence("gather", body, reader);
}

}  // namespace detail

/// Collates each `size` consecutive samples into a Batch; the last may be short. A batch that holds a
/// failed sample fails with the first such error. See Columns for what makes a type batchable.
inline auto batch(std::size_t size) {
  detail::require(size > 0, "batch: the size must be at least 1");
  return [size]<class T>(const Reader<T>& reader) {
    static_assert(Batchable<T>, "batch: the sample's type needs a function columns(const T&, Columns&)");
    auto collate = [](std::vector<Slot<T>>& rows, const Tag&, const detail::Context& context) {
      std::vector<Origin> origins;
      origins.reserve(rows.size());
      for (const Slot<T>& row : rows) origins.push_back(row.tag.origin);
      const auto list = [&rows](std::size_t row, Columns& out) {
        columns(std::as_const(rows[row].get()), out);
      };
      return detail::collate(std::move(origins), list, context);
    };
    return detail::add_map(detail::gather(reader, size), {.name = "batch"}, collate);
  };
}

/// Like `batch`, but gives plain vectors, of any type.
inline auto group(std::size_t size) {
  detail::require(size > 0, "group: the size must be at least 1");
  return [size]<class T>(const Reader<T>& reader) {
    return detail::gather(reader, size) | map("group", [](std::vector<Slot<T>> rows) {
             std::vector<T> samples;
             samples.reserve(rows.size());
             for (Slot<T>& row : rows) samples.push_back(std::move(row.get()));
             return samples;
           });
  };
}

}  // namespace millstream
