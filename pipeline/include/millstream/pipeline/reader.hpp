#pragma once

#include <memory>
#include <utility>

#include "millstream/pipeline/run.hpp"

namespace millstream {

/// A cheap, immutable description of a stream of T. Nothing is read until it is opened, and it can be
/// opened any number of times, also at once.
///
///     auto squares = range(10) | map([](std::int64_t n) { return n * n; });
///     for (auto square : squares.open()) std::cout << square << '\n';
template <class T>
class Reader {
 public:
  using Sample = T;

  explicit Reader(detail::Chain chain) : node_(std::move(chain)) {}

  /// Starts one pass.
  [[nodiscard]] Run<T> open(const OpenOptions& options = {}) const {
    return Run<T>(detail::execute(node_, options));
  }

  /// The last stage, for the functions that add the next.
  friend const detail::Chain& node_of(const Reader& reader) { return reader.node_; }

 private:
  detail::Chain node_;
};

/// Applies a stage, which is any callable from one reader to another.
template <class T, class Stage>
[[nodiscard]] auto operator|(const Reader<T>& reader, const Stage& stage) {
  return stage(reader);
}

}  // namespace millstream
