#pragma once

#include <cstdint>
#include <cstring>
#include <numbers>

#include "lanes.hpp"

namespace millstream::kernels {

/// NaN stays NaN, so that a diverged run shows in its loss.
MILLSTREAM_SHARED inline float rectify(float x) { return x < 0 ? 0 : x; }

/// To within `limit` of 0. Here too, NaN stays NaN.
MILLSTREAM_SHARED inline float clamp(float x, float limit) {
  const float below = x > limit ? limit : x;
  return below < -limit ? -limit : below;
}

/// 1 / (1 + e^-x) to within 2e-7, with no call to the C library, so that a loop over it vectorises.
MILLSTREAM_SHARED inline float sigmoid(float x) {
  // e^-x = 2^n e^r. Adding 1.5 * 2^23 rounds to a whole number, which lands in the lowest bits.
  constexpr float rounder = 12582912;
  const float power = clamp(-x, 80);
  const float rounded = power * std::numbers::log2e_v<float> + rounder;
  const float r = power - (rounded - rounder) * std::numbers::ln2_v<float>;
  const float series =
      1 + r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  std::uint32_t bits = 0;
  std::memcpy(&bits, &rounded, sizeof bits);
  bits = (bits + 127) << 23U;
  float scale = 0;
  std::memcpy(&scale, &bits, sizeof scale);
  return 1 / (1 + scale * series);
}

/// The hyperbolic tangent.
MILLSTREAM_SHARED inline float squash(float x) { return 2 * sigmoid(2 * x) - 1; }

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

struct Sigmoid {
  const float* x;
  float* y;

  MILLSTREAM_SHARED void operator()(Index i) const { y[i] = sigmoid(x[i]); }
};

struct SigmoidGradient {
  const float* y;
  const float* dy;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index i) const { dx[i] = dy[i] * y[i] * (1 - y[i]); }
};

struct Tanh {
  const float* x;
  float* y;

  MILLSTREAM_SHARED void operator()(Index i) const { y[i] = squash(x[i]); }
};

struct TanhGradient {
  const float* y;
  const float* dy;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index i) const { dx[i] = dy[i] * (1 - y[i] * y[i]); }
};

/// Each element's fate is a hash of the key and its place, so the gradient can draw the same mask again.
struct Dropout {
  const float* x;
  float* y;
  const std::int32_t* key;  // Two numbers.
  std::uint32_t threshold;  // The rate, in units of 2^-32.
  float scale;

  MILLSTREAM_SHARED void operator()(Index i) const {
    std::uint32_t bits = (static_cast<std::uint32_t>(i) + key[0]) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 16U) ^ key[1]) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
    y[i] = x[i] * (bits < threshold ? 0 : scale);
  }
};

/// Leaves a key on the device, for the kernels that follow.
struct SetKey {
  std::int32_t* key;
  std::uint64_t value;

  MILLSTREAM_SHARED void operator()(Index half) const {
    key[half] = static_cast<std::int32_t>(value >> (32 * half));
  }
};

}  // namespace millstream::kernels
