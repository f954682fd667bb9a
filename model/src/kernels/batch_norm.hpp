#pragma once

#include <cmath>

#include "kernels/rows.hpp"

namespace millstream::kernels {

MILLSTREAM_SHARED inline float inverse_deviation(float variance) { return 1 / std::sqrt(variance + 1e-5F); }

/// For each part, the sums of d and then of d², where d is x less its first row. Measuring from a real
/// value keeps a large mean from swamping the variance.
struct MomentParts {
  static constexpr Index depth = rows_per_part;

  const float* x;
  Index rows;
  float* parts;

  MILLSTREAM_SHARED void operator()(Index part, Lanes lanes) const {
    sum_part<2>(part, lanes, rows, parts, [&](Index at, Index c, float* sums) {
      const float d = x[at + c] - x[c];
      sums[c] += d;
      sums[lanes.width + c] += d * d;
    });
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

  MILLSTREAM_SHARED void operator()(Index c) const {
    const float offset = moments[c] / static_cast<float>(rows);
    const float spread = moments[channels + c] / static_cast<float>(rows) - offset * offset;
    const float variance = spread < 0 ? 0 : spread;
    out.mean[c] = x[c] + offset;
    out.inverse[c] = inverse_deviation(variance);
    out.running_mean[c] = 0.9F * out.running_mean[c] + 0.1F * out.mean[c];
    out.running_variance[c] = 0.9F * out.running_variance[c] + 0.1F * variance;
  }
};

struct InferenceStatistics {
  Statistics out;

  MILLSTREAM_SHARED void operator()(Index c) const {
    out.mean[c] = out.running_mean[c];
    out.inverse[c] = inverse_deviation(out.running_variance[c]);
  }
};

/// x, normalised.
struct Standardized {
  const float* x;
  const float* mean;
  const float* inverse;

  MILLSTREAM_SHARED float operator()(Index at, Index c) const { return (x[at + c] - mean[c]) * inverse[c]; }
};

struct ScaleAndShift {
  Standardized z;
  const float* scale;
  const float* shift;
  float* y;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    for (const Index c : lanes) y[at + c] = z(at, c) * scale[c] + shift[c];
  }
};

/// For each part, the sums of dy and then of dy * z: the gradients of the shift and the scale.
struct NormGradientParts {
  static constexpr Index depth = rows_per_part;

  Standardized z;
  const float* dy;
  Index rows;
  float* parts;

  MILLSTREAM_SHARED void operator()(Index part, Lanes lanes) const {
    sum_part<2>(part, lanes, rows, parts, [&](Index at, Index c, float* sums) {
      sums[c] += dy[at + c];
      sums[lanes.width + c] += dy[at + c] * z(at, c);
    });
  }
};

struct NormInputGradient {
  Standardized z;
  const float* dy;
  const float* scale;
  const float* dshift;
  const float* dscale;
  float per_row;  // 1 / rows
  float* dx;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    for (const Index c : lanes) {
      dx[at + c] = scale[c] * z.inverse[c] * (dy[at + c] - (dshift[c] + z(at, c) * dscale[c]) * per_row);
    }
  }
};

}  // namespace millstream::kernels
