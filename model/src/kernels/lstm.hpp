#pragma once

#include <cstdint>
#include <cstring>
#include <numbers>

#include "kernels/elementwise.hpp"

// One step of an LSTM. A row is one of the sequences that are still running, and its columns are the H units.
//
//     z = x + h U + b    g = tanh(z_g)    i, f, o = sigmoid(z_i, z_f, z_o)
//     c' = f c + i g     h' = o tanh(c')
namespace millstream::kernels {

/// Within 2e-7 of `sigmoid`, but with no call to the C library, so that a loop over it vectorises.
MILLSTREAM_SHARED inline float inline_sigmoid(float x) {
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

MILLSTREAM_SHARED inline float inline_tanh(float x) { return 2 * inline_sigmoid(2 * x) - 1; }

/// The arrays start at this step's rows, and those of the next step follow them.
struct LstmStep {
  /// The row of the operator's input and output.
  MILLSTREAM_SHARED Index place(Index row) const { return origins[row] + shift; }

  const std::int32_t* origins;  // Where each sequence begins,
  Index shift;                  // and how far this step is from there.
  Index rows;
  float* gates;     // [rows, 4H]: h U, which the forward pass replaces by g, i, f and o.
  float* state;     // h
  float* cell;      // c
  float* squashed;  // tanh(c')
};

// These use many short loops, since a compiler gives up on one in which many arrays might overlap.

struct LstmForward {
  static constexpr Index depth = 16;

  LstmStep now;
  Index continuing;  // The rows that have a next step.
  const float* x;
  const float* bias;
  float* y;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index units = lanes.width;
    const float* input = x + now.place(row) * 4 * units;
    float* z = now.gates + row * 4 * units;
    for (const Index u : lanes) z[u] = inline_tanh(z[u] + input[u] + bias[u]);
    for (Index at = units; at < 4 * units; at += units) {
      for (const Index u : lanes) z[at + u] = inline_sigmoid(z[at + u] + input[at + u] + bias[at + u]);
    }

    const float* cell = now.cell + row * units;
    float* squashed = now.squashed + row * units;
    float* out = y + now.place(row) * units;
    const Index next = (now.rows + row) * units;
    for (const Index u : lanes) out[u] = z[2 * units + u] * cell[u] + z[units + u] * z[u];
    if (row < continuing) {
      for (const Index u : lanes) now.cell[next + u] = out[u];
    }
    for (const Index u : lanes) squashed[u] = inline_tanh(out[u]);
    for (const Index u : lanes) out[u] = z[3 * units + u] * squashed[u];
    if (row < continuing) {
      for (const Index u : lanes) now.state[next + u] = out[u];
    }
  }
};

/// `dstate` and `dcell` bring the gradients of h' and c' from later steps. `dcell` leaves with that of c.
struct LstmBackward {
  static constexpr Index depth = 8;

  LstmStep now;
  const float* dy;
  float* dstate;
  float* dcell;
  float* dgates;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index units = lanes.width;
    const float* g = now.gates + row * 4 * units;
    const float* i = g + units;
    const float* f = i + units;
    const float* o = f + units;
    const float* cell = now.cell + row * units;
    const float* squashed = now.squashed + row * units;
    float* dh = dstate + row * units;
    float* dc = dcell + row * units;
    float* dz = dgates + row * 4 * units;

    const Index place = now.place(row) * units;
    for (const Index u : lanes) dh[u] += dy[place + u];
    for (const Index u : lanes) dc[u] += dh[u] * o[u] * (1 - squashed[u] * squashed[u]);
    for (const Index u : lanes) dz[u] = dc[u] * i[u] * (1 - g[u] * g[u]);
    for (const Index u : lanes) dz[units + u] = dc[u] * g[u] * i[u] * (1 - i[u]);
    for (const Index u : lanes) dz[2 * units + u] = dc[u] * cell[u] * f[u] * (1 - f[u]);
    for (const Index u : lanes) dz[3 * units + u] = dh[u] * squashed[u] * o[u] * (1 - o[u]);
    for (const Index u : lanes) dc[u] *= f[u];
    for (Index at = 0; at < 4 * units; at += units) {
      for (const Index u : lanes) dx[4 * place + at + u] = dz[at + u];
    }
  }
};

}  // namespace millstream::kernels
