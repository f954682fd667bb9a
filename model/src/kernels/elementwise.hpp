#pragma once

#include "kernels/lanes.hpp"

namespace millstream::kernels {

/// NaN stays NaN, so that a diverged run shows in its loss.
MILLSTREAM_SHARED inline float rectify(float x) { return x < 0 ? 0 : x; }

struct Fill {
  float* out;
  float value;

  MILLSTREAM_SHARED void operator()(Index i) const { out[i] = value; }
};

struct ToFloat {
  const std::uint8_t* x;
  float* out;
  float scale;

  MILLSTREAM_SHARED void operator()(Index i) const { out[i] = static_cast<float>(x[i]) * scale; }
};

struct Add {
  const float* a;
  const float* b;
  float* out;

  MILLSTREAM_SHARED void operator()(Index i) const { out[i] = a[i] + b[i]; }
};

struct Relu {
  const float* x;
  float* y;

  MILLSTREAM_SHARED void operator()(Index i) const { y[i] = rectify(x[i]); }
};

struct ReluGradient {
  const float* y;
  const float* dy;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index i) const {
    const float gradient = dy[i];
    dx[i] = y[i] > 0 ? gradient : 0;
  }
};

}  // namespace millstream::kernels
