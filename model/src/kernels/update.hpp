#pragma once

#include <cmath>
#include <variant>

#include "elementwise.hpp"

// One call per element of the gradient.
namespace millstream::kernels {

/// A parameter and its gradient.
struct Weights {
  /// The weight that an element of the gradient belongs to.
  MILLSTREAM_SHARED Index place(Index i) const {
    return rows == nullptr ? i : rows[i / width] * width + i % width;
  }
  MILLSTREAM_SHARED float clipped(Index i) const { return clamp(gradient[i], clip); }
  MILLSTREAM_SHARED float slope(Index i, Index at) const { return clipped(i) + l2 * values[at]; }

  float* values;
  const float* gradient;
  const std::int32_t* rows;  // Those that the gradient covers, or null for all.
  Index width;
  float clip;
  float l2;
};

struct SgdUpdate {
  Weights weights;
  float rate;

  MILLSTREAM_SHARED void operator()(Index i) const {
    const Index at = weights.place(i);
    weights.values[at] -= rate * weights.slope(i, at);
  }
};

struct AdaGradUpdate {
  Weights weights;
  float* square;
  float rate;
  float epsilon;

  MILLSTREAM_SHARED void operator()(Index i) const {
    const Index at = weights.place(i);
    square[at] += weights.clipped(i) * weights.clipped(i);
    // A weight that has had little gradient has a tiny root, and L2 would throw it past 0, further each time.
    const float root = std::sqrt(square[at] + epsilon);
    const float least = rate * weights.l2;
    weights.values[at] -= rate * weights.slope(i, at) / (root < least ? least : root);
  }
};

struct MomentumUpdate {
  Weights weights;
  float* velocity;
  float rate;
  float momentum;

  MILLSTREAM_SHARED void operator()(Index i) const {
    velocity[i] = momentum * velocity[i] - rate * weights.slope(i, i);
    weights.values[i] += velocity[i];
  }
};

struct AdamUpdate {
  Weights weights;
  float* mean;
  float* square;
  float rate;       // With both bias corrections folded in.
  float mean_gain;  // 1 - beta1
  float square_gain;
  float epsilon;

  MILLSTREAM_SHARED void operator()(Index i) const {
    const float slope = weights.slope(i, i);
    mean[i] += mean_gain * (slope - mean[i]);
    square[i] += square_gain * (slope * slope - square[i]);
    weights.values[i] -= rate * mean[i] / (std::sqrt(square[i]) + epsilon);
  }
};

/// The update of one parameter.
struct Update {
  std::variant<SgdUpdate, AdaGradUpdate, MomentumUpdate, AdamUpdate> rule;
  Index size;       // Of the gradient.
  Index first = 0;  // In a table, the sum of the sizes before it.
};

/// Independent updates as one launch, with their gradients' elements numbered one after another.
struct UpdateTable {
  const Update* updates;
  Index count;

  MILLSTREAM_SHARED void operator()(Index i) const {
    Index low = 0;
    for (Index high = count; high - low > 1;) {
      const Index middle = (low + high) / 2;
      (updates[middle].first <= i ? low : high) = middle;
    }
    apply(updates[low], i - updates[low].first);
  }

  /// Device code cannot call std::visit.
  template <std::size_t Kind = 0>
  MILLSTREAM_SHARED static void apply(const Update& update, Index i) {
    if constexpr (Kind < std::variant_size_v<decltype(Update::rule)>) {
      const auto* found = std::get_if<Kind>(&update.rule);
      if (found == nullptr) return apply<Kind + 1>(update, i);
      const auto rule = *found;  // No store can change a copy, so its fields stay in registers.
      rule(i);
    }
  }
};

}  // namespace millstream::kernels
