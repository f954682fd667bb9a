#pragma once

#include <cmath>

#include "elementwise.hpp"

// One frame of a GRU. A row is one sample, and its columns are the H units.
//
//     u = sigmoid(x_u + h U_u)    r = sigmoid(x_r + h U_r)
//     c = relu(x_c + (r h) U_c)   h' = h + u (c - h)
//
// In a bounded GRU, tanh takes the place of the ReLU.
namespace millstream::kernels {

/// Arrays hold every frame: `gates` is [batch, frames, 3H], and the others are [batch, frames, H].
struct GruFrame {
  Index frames;
  Index frame;
  float* gates;     // Sums, which the forward pass replaces by u, r and c.
  float* previous;  // h
  float* gated;     // r h
  bool bounded;

  MILLSTREAM_SHARED Index at(Index sample, Index units) const { return (sample * frames + frame) * units; }
};

struct GruGates {
  GruFrame now;

  MILLSTREAM_SHARED void operator()(Index sample, Lanes lanes) const {
    const Index at = now.at(sample, lanes.width);
    float* u = now.gates + 3 * at;
    float* r = u + lanes.width;
    lanes.each([&](Index i) {
      u[i] = sigmoid(u[i]);
      r[i] = sigmoid(r[i]);
      now.gated[at + i] = r[i] * now.previous[at + i];
    });
  }
};

struct GruState {
  GruFrame now;
  Index onward;  // The step to the next frame: 1, -1, or 0 if there is none.
  float* y;

  MILLSTREAM_SHARED void operator()(Index sample, Lanes lanes) const {
    const Index at = now.at(sample, lanes.width);
    const float* u = now.gates + 3 * at;
    float* c = now.gates + 3 * at + 2 * lanes.width;
    float* h = now.previous + at;
    if (now.bounded) {
      lanes.each([&](Index i) { c[i] = squash(c[i]); });
    } else {
      lanes.each([&](Index i) { c[i] = rectify(c[i]); });
    }
    lanes.each([&](Index i) { y[at + i] = h[i] + u[i] * (c[i] - h[i]); });
    if (onward == 0) return;
    lanes.each([&](Index i) { h[onward * lanes.width + i] = y[at + i]; });
  }
};

/// `carry`, [batch, H], brings the gradient of h' from later frames and leaves with part of that of h.
struct GruStateGradient {
  GruFrame now;
  const float* dy;
  float* carry;
  float* dgates;

  MILLSTREAM_SHARED void operator()(Index sample, Lanes lanes) const {
    const Index units = lanes.width;
    const Index at = now.at(sample, units);
    lanes.each([&](Index i) {
      const float u = now.gates[3 * at + i];
      const float c = now.gates[3 * at + 2 * units + i];
      const float dstate = dy[at + i] + carry[sample * units + i];
      dgates[3 * at + i] = dstate * (c - now.previous[at + i]) * u * (1 - u);
      const float rectified = c > 0 ? dstate * u : 0;
      dgates[3 * at + 2 * units + i] = now.bounded ? dstate * u * (1 - c * c) : rectified;
      carry[sample * units + i] = dstate * (1 - u);
    });
  }
};

struct GruResetGradient {
  GruFrame now;
  const float* dgated;  // [batch, H]
  float* carry;
  float* dgates;

  MILLSTREAM_SHARED void operator()(Index sample, Lanes lanes) const {
    const Index units = lanes.width;
    const Index at = now.at(sample, units);
    lanes.each([&](Index i) {
      const float r = now.gates[3 * at + units + i];
      const float gradient = dgated[sample * units + i];
      dgates[3 * at + units + i] = gradient * now.previous[at + i] * r * (1 - r);
      carry[sample * units + i] += gradient * r;
    });
  }
};

}  // namespace millstream::kernels
