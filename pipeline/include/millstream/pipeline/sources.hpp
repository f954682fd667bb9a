#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/source.hpp"

// The sources that are indexable: they resume at once, and `shuffle()` permutes only their indices.
namespace millstream {
namespace detail {

template <class T, class At>
Slot<T> slot_at(Source<T>& source, std::uint64_t index, const At& at) {
  set_next_id(source, index);
  return source.slot(index + 1, [&] { return at(index); });
}

/// Indices in the order of a shuffle that holds them all, so it makes no difference which of the two runs.
class Permutation {
 public:
  /// It starts at the context's window.
  Permutation(std::uint64_t count, const Context& context);
  std::optional<std::uint64_t> next();

 private:
  Reservation reservation_;
  Random random_;
  std::vector<std::uint64_t> left_;
};

/// The samples `at(0)` to `at(count - 1)`, made on one thread.
template <class T, class At>
Reader<T> indexable(std::uint64_t count, const SourceOptions& options, const At& at) {
  const auto in_order = [count, at](Source<T> source) -> Sequence<T> {
    for (auto index = context_of(source).window.first; index < count; ++index)
      co_yield slot_at(source, index, at);
  };
  const auto shuffled = [count, at](Source<T> source) -> Sequence<T> {
    Permutation order(count, context_of(source));
    while (const auto index = order.next()) co_yield slot_at(source, *index, at);
  };
  SourceNode node{.seeks = true, .keeps_samples = true};
  node.start_shuffled = [options, shuffled](Context& context, std::span<Port>) {
    return shuffled(Source<T>(context, options));
  };
  return add_source<T>(options, in_order, {}, std::move(node));
}

Reader<std::int64_t> indices(std::int64_t count, SourceOptions options);

}  // namespace detail

/// Gives the numbers from 0 to `count - 1`.
inline Reader<std::int64_t> range(std::int64_t count) { return detail::indices(count, {.name = "range"}); }

/// Gives `function(0)` to `function(count - 1)`, for data with random access. The function runs in parallel,
/// under the rules of `map`. Resuming calls it on no earlier index, and a `shuffle()` of the whole reader
/// holds only the indices.
///
///     indexed(table.size(), [&table](std::int64_t row) { return table.fetch(row); })
template <class F>
auto indexed(std::int64_t count, F function, SourceOptions options = {}) {
  if (options.name.empty()) options.name = "indexed";
  return detail::indices(count, {.name = "range",
                                 .file = options.file.empty() ? options.name : options.file,
                                 .fingerprint = options.fingerprint}) |
         map(StageOptions{options.name, options.version, options.blocking}, std::move(function));
}

/// Gives copies of samples that are already in memory. The reader keeps the vector, and a `shuffle()` of the
/// whole reader holds only the indices.
///
///     items(std::vector<std::string>{"one", "two"}) | shuffle()
template <class T>
Reader<T> items(std::vector<T> samples) {
  auto shared = std::make_shared<const std::vector<T>>(std::move(samples));
  const auto fingerprint = [shared] { return detail::fingerprint_of(*shared); };
  return detail::indexable<T>(shared->size(), {.name = "items", .fingerprint = fingerprint},
                              [shared](std::uint64_t index) -> T { return (*shared)[index]; });
}

}  // namespace millstream
