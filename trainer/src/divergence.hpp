#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "millstream/trainer/trainer.hpp"

namespace millstream::detail {

/// Notices a cost that has run away while staying finite. A few costly batches in a row are no sign of that,
/// since training often recovers from them.
struct CostWatch {
  static constexpr std::int64_t patience = 20;
  static constexpr std::int64_t patience_at_the_end = 3;

  void add(double cost, double factor) {
    if (first_cost == 0) first_cost = std::max(cost, 1.0);
    costly_batches = cost > factor * first_cost ? costly_batches + 1 : 0;
    if (costly_batches >= patience) fail(factor);
  }

  void finish(double factor) const {
    if (costly_batches >= patience_at_the_end) fail(factor);
  }

  [[noreturn]] void fail(double factor) const {
    throw Diverged(fmt::format("the last {} batches each cost over {:g} times as much as the first",
                               costly_batches, factor));
  }

  double first_cost = 0;  ///< But at least 1, once there has been one.
  std::int64_t costly_batches = 0;
};

}  // namespace millstream::detail
