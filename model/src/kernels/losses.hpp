#pragma once

#include <cmath>

#include "elementwise.hpp"

// One call per sample.
namespace millstream::kernels {

struct Softmax {
  const float* x;
  Index classes;
  float* y;

  MILLSTREAM_SHARED void operator()(Index row) const {
    const float* in = x + row * classes;
    float* out = y + row * classes;
    float high = in[0];
    for (Index k = 1; k < classes; ++k) high = high < in[k] ? in[k] : high;
    float sum = 0;
    for (Index k = 0; k < classes; ++k) sum += out[k] = std::exp(in[k] - high);
    for (Index k = 0; k < classes; ++k) out[k] /= sum;
  }
};

struct SoftmaxGradient {
  const float* y;
  const float* dy;
  Index classes;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index row) const {
    const Index end = (row + 1) * classes;
    float mean = 0;
    for (Index i = row * classes; i < end; ++i) mean += y[i] * dy[i];
    for (Index i = row * classes; i < end; ++i) dx[i] = y[i] * (dy[i] - mean);
  }
};

/// Stands in for infinity, so that one probability of 0 does not end a run.
constexpr float tolerable = 1e20F;

/// A label that is no class has the loss NaN and no gradient.
struct CrossEntropy {
  const float* x;
  const std::int32_t* labels;
  Index classes;
  float* loss;

  MILLSTREAM_SHARED void operator()(Index row) const {
    const Index label = labels[row];
    loss[row] = label >= 0 && label < classes ? clamp(-std::log(x[row * classes + label]), tolerable) : NAN;
  }
};

struct CrossEntropyGradient {
  const float* x;
  const std::int32_t* labels;
  const float* dloss;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index at = row * lanes.width;
    lanes.each(
        [&](Index k) { dx[at + k] = k == labels[row] ? clamp(-dloss[row] / x[at + k], tolerable) : 0; });
  }
};

struct LogisticLoss {
  const float* logit;
  const float* target;
  float* loss;

  MILLSTREAM_SHARED void operator()(Index i) const {
    const float against = target[i] > 0.5F ? -logit[i] : logit[i];
    loss[i] = rectify(against) + std::log1p(std::exp(-std::abs(against)));
  }
};

struct LogisticLossGradient {
  const float* logit;
  const float* target;
  const float* dloss;
  float* dlogit;

  MILLSTREAM_SHARED void operator()(Index i) const {
    dlogit[i] = dloss[i] * (sigmoid(logit[i]) - (target[i] > 0.5F ? 1.0F : 0.0F));
  }
};

struct SquaredError {
  const float* x;
  const float* target;
  float* loss;

  MILLSTREAM_SHARED void operator()(Index i) const { loss[i] = (x[i] - target[i]) * (x[i] - target[i]); }
};

struct SquaredErrorGradient {
  const float* x;
  const float* target;
  const float* dloss;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index i) const { dx[i] = 2 * dloss[i] * (x[i] - target[i]); }
};

}  // namespace millstream::kernels
