#pragma once

#include <cmath>

#include "rows.hpp"

namespace millstream::kernels {

MILLSTREAM_SHARED inline float inverse_deviation(float variance) { return 1 / std::sqrt(variance + 1e-5F); }

/// The terms d and d², where d is x less its first row. Measuring from a real value keeps a large mean from
/// swamping the variance.
struct Moments {
  static constexpr int count = 2;

  const float* x;

  MILLSTREAM_SHARED void add(Index at, Index c, float* sums, Index stride) const {
    const float d = x[at + c] - x[c];
    sums[0] += d;
    sums[stride] += d * d;
  }
};

/// The statistics that normalise this batch, and the running ones, by channel.
struct Statistics {
  float* mean;
  float* inverse;
  float* running_mean;
  float* running_variance;
};

struct TrainingStatistics {
  const float* x;
  const float* moments;
  Index rows;
  Index channels;
  Statistics out;
  float share;  // Of this batch in the running statistics.

  MILLSTREAM_SHARED void operator()(Index c) const {
    const float offset = moments[c] / static_cast<float>(rows);
    const float spread = moments[channels + c] / static_cast<float>(rows) - offset * offset;
    const float variance = spread < 0 ? 0 : spread;
    out.mean[c] = x[c] + offset;
    out.inverse[c] = inverse_deviation(variance);
    out.running_mean[c] = (1 - share) * out.running_mean[c] + share * out.mean[c];
    out.running_variance[c] = (1 - share) * out.running_variance[c] + share * variance;
  }
};

struct InferenceStatistics {
  Statistics out;

  MILLSTREAM_SHARED void operator()(Index c) const {
    out.mean[c] = out.running_mean[c];
    out.inverse[c] = inverse_deviation(out.running_variance[c]);
  }
};

/// The layer's arithmetic on one element, which is cheaper to do again than to keep.
struct Normalized {
  MILLSTREAM_SHARED float standard(Index at, Index c) const { return (x[at + c] - mean[c]) * inverse[c]; }
  MILLSTREAM_SHARED float scaled(Index at, Index c) const { return standard(at, c) * scale[c] + shift[c]; }
  /// The gradient of `scaled`, given that of the output.
  MILLSTREAM_SHARED float passed(float dy, Index at, Index c) const {
    return scaled(at, c) <= floor ? 0 : dy;
  }

  const float* x;
  const float* mean;
  const float* inverse;
  const float* scale;
  const float* shift;
  float floor;  // Of the output: 0 for a ReLU, or else minus infinity.
};

struct ScaleAndShift {
  Normalized norm;
  float* y;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    lanes.each([&](Index c) {
      const float value = norm.scaled(at, c);
      y[at + c] = value < norm.floor ? norm.floor : value;
    });
  }
};

/// The terms of the gradients of the shift and of the scale.
struct NormGradients {
  static constexpr int count = 2;

  Normalized norm;
  const float* dy;

  MILLSTREAM_SHARED void add(Index at, Index c, float* sums, Index stride) const {
    const float gradient = norm.passed(dy[at + c], at, c);
    const float standard = norm.standard(at, c);
    sums[0] += gradient;
    sums[stride] += gradient * standard;
  }
};

struct NormInputGradient {
  Normalized norm;
  const float* dy;
  const float* dshift;
  const float* dscale;
  float per_row;  // 1 / rows
  float* dx;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    lanes.each([&](Index c) {
      const float shared = (dshift[c] + norm.standard(at, c) * dscale[c]) * per_row;
      dx[at + c] = norm.scale[c] * norm.inverse[c] * (norm.passed(dy[at + c], at, c) - shared);
    });
  }
};

}  // namespace millstream::kernels
