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
    const bool is_costly = cost > factor * first_cost;
    in_a_row = is_costly ? in_a_row + 1 : 0;
    in_all += is_costly ? 1 : 0;
    if (in_a_row >= patience) fail(fmt::format("each of the last {} batches", in_a_row), factor);
  }

  /// One sample with a probability of 0 is enough to swell a pass's cost, so that alone is no sign either.
  void finish(double cost_of_last_pass, double factor) const {
    if (in_a_row >= patience_at_the_end) fail(fmt::format("each of the last {} batches", in_a_row), factor);
    if (in_all >= patience_at_the_end && cost_of_last_pass > factor * first_cost)
      fail("the last pass", factor);
  }

  [[noreturn]] static void fail(const std::string& what, double factor) {
    throw Diverged(fmt::format("the cost of {} was over {:g} times that of the first batch", what, factor));
  }

  double first_cost = 0;  ///< But at least 1, once there has been one.
  // The batches that cost too much.
  std::int64_t in_a_row = 0;
  std::int64_t in_all = 0;
};

}  // namespace millstream::detail
