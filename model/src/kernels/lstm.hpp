#pragma once

#include <cstdint>

#include "elementwise.hpp"

// One step of an LSTM. A row is one of the sequences that are still running, and its columns are the H units.
//
//     z = x + h U + b    g = tanh(z_g)    i, f, o = sigmoid(z_i, z_f, z_o)
//     c' = f c + i g     h' = o tanh(c')
namespace millstream::kernels {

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
    const float* cell = now.cell + row * units;
    float* squashed = now.squashed + row * units;
    float* out = y + now.place(row) * units;
    // Every read comes before the first write, so that a GPU's thread waits for memory only once.
    const auto advance = [&](Index u) {
      const auto sum = [&](Index gate) {
        return z[gate * units + u] + input[gate * units + u] + bias[gate * units + u];
      };
      const float g = squash(sum(0));
      const float i = sigmoid(sum(1));
      const float f = sigmoid(sum(2));
      const float o = sigmoid(sum(3));
      const float c = f * cell[u] + i * g;
      z[u] = g;
      z[units + u] = i;
      z[2 * units + u] = f;
      z[3 * units + u] = o;
      squashed[u] = squash(c);
      out[u] = o * squashed[u];
      return c;
    };
    if (row >= continuing) return lanes.each(advance);
    const Index next = (now.rows + row) * units;
    lanes.each([&](Index u) {
      const float c = advance(u);
      now.state[next + u] = out[u];
      now.cell[next + u] = c;
    });
  }
};

/// `dstate` and `dcell` bring the gradients of h' and c' from later steps. `dcell` leaves with that of c.
struct LstmBackward {
  static constexpr Index depth = 8;

  LstmStep now;
  const float* dy;
  const float* dstate;
  float* dcell;
  float* dgates;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index units = lanes.width;
    const float* z = now.gates + row * 4 * units;
    const float* dh = dstate + row * units;
    float* dc = dcell + row * units;
    float* dz = dgates + row * 4 * units;

    const Index place = now.place(row) * units;
    lanes.each([&](Index u) {
      const float g = z[u];
      const float i = z[units + u];
      const float f = z[2 * units + u];
      const float o = z[3 * units + u];
      const float cell = now.cell[row * units + u];
      const float squashed = now.squashed[row * units + u];
      const float of_state = dh[u] + dy[place + u];
      const float of_cell = dc[u] + of_state * o * (1 - squashed * squashed);
      const auto put = [&](Index gate, float value) {
        dz[gate * units + u] = dx[4 * place + gate * units + u] = value;
      };
      put(0, of_cell * i * (1 - g * g));
      put(1, of_cell * g * i * (1 - i));
      put(2, of_cell * cell * f * (1 - f));
      put(3, of_state * squashed * o * (1 - o));
      dc[u] = of_cell * f;
    });
  }
};

}  // namespace millstream::kernels
