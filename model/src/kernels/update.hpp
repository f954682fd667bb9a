#pragma once

#include <cmath>

#include "kernels/lanes.hpp"

namespace millstream::kernels {

struct MomentumUpdate {
  float* weight;
  const float* gradient;
  float* velocity;
  float rate;
  float momentum;

  MILLSTREAM_SHARED void operator()(Index i) const {
    velocity[i] = momentum * velocity[i] - rate * gradient[i];
    weight[i] += velocity[i];
  }
};

struct AdamUpdate {
  float* weight;
  const float* gradient;
  float* mean;
  float* square;
  float rate;       // With both bias corrections folded in.
  float mean_gain;  // 1 - beta1
  float square_gain;
  float epsilon;

  MILLSTREAM_SHARED void operator()(Index i) const {
    mean[i] += mean_gain * (gradient[i] - mean[i]);
    square[i] += square_gain * (gradient[i] * gradient[i] - square[i]);
    weight[i] -= rate * mean[i] / (std::sqrt(square[i]) + epsilon);
  }
};

}  // namespace millstream::kernels
