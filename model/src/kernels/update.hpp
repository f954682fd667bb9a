#pragma once

#include <cmath>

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

}  // namespace millstream::kernels
