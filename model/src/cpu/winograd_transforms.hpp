#pragma once

#include <array>
#include <numbers>

#include "tile.hpp"

// Winograd's F(4, 3) (Lavin and Gray, 2016): four results of a filter of three, from six products.
//
//     y = Aᵀ [(G w) ⊙ (Bᵀ x)]
//
// It evaluates polynomials at 0, ±a, ±b and infinity. With a = 1 / √2 and b = √2 the constants stay near 1,
// which loses fewer bits than the usual 1 and 2.
namespace millstream::detail::winograd {

template <std::size_t Count>
using Line = std::array<Vector, Count>;

constexpr float b = std::numbers::sqrt2_v<float>;
constexpr float a = b / 2;
constexpr float weight_at_a = -2.0F / 3;  // 1 / (2 a² (a² - b²))
constexpr float weight_at_b = 1.0F / 6;   // 1 / (2 b² (b² - a²))

/// Bᵀ
inline Line<6> from_input(const Line<6>& x) {
  const Vector even_a = x[4] - 2 * x[2];
  const Vector odd_a = x[3] - 2 * x[1];
  const Vector even_b = x[4] - 0.5F * x[2];
  const Vector odd_b = x[3] - 0.5F * x[1];
  return {x[0] + x[4] - 2.5F * x[2], even_a + a * odd_a, even_a - a * odd_a,
          even_b + b * odd_b,        even_b - b * odd_b, x[1] + x[5] - 2.5F * x[3]};
}

/// G
inline Line<6> from_filter(const Line<3>& w) {
  const Vector even_a = weight_at_a * (w[0] + 0.5F * w[2]);
  const Vector even_b = weight_at_b * (w[0] + 2 * w[2]);
  const Vector odd_a = weight_at_a * a * w[1];
  const Vector odd_b = weight_at_b * b * w[1];
  return {w[0], even_a + odd_a, even_a - odd_a, even_b + odd_b, even_b - odd_b, w[2]};
}

/// Aᵀ
inline Line<4> to_output(const Line<6>& m) {
  const Vector even_a = m[1] + m[2];
  const Vector odd_a = m[1] - m[2];
  const Vector even_b = m[3] + m[4];
  const Vector odd_b = m[3] - m[4];
  return {m[0] + even_a + even_b, a * odd_a + b * odd_b, 0.5F * even_a + 2 * even_b,
          m[5] + a / 2 * odd_a + 2 * b * odd_b};
}

// The filter's gradient takes the last two backwards: dw = Gᵀ [(A dy) ⊙ (Bᵀ x)].

/// A
inline Line<6> from_output(const Line<4>& y) {
  const Vector even_a = y[0] + 0.5F * y[2];
  const Vector odd_a = y[1] + 0.5F * y[3];
  const Vector even_b = y[0] + 2 * y[2];
  const Vector odd_b = y[1] + 2 * y[3];
  return {y[0], even_a + a * odd_a, even_a - a * odd_a, even_b + b * odd_b, even_b - b * odd_b, y[3]};
}

/// Gᵀ
inline Line<3> to_filter(const Line<6>& m) {
  const Vector even_a = weight_at_a * (m[1] + m[2]);
  const Vector even_b = weight_at_b * (m[3] + m[4]);
  return {m[0] + even_a + even_b, weight_at_a * a * (m[1] - m[2]) + weight_at_b * b * (m[3] - m[4]),
          m[5] + 0.5F * even_a + 2 * even_b};
}

/// Applies one of those down the columns of a square and then along its rows. `read(row, column)` gives the
/// square, and `write(row, column, vector)` takes the result.
template <std::size_t In, std::size_t Out, class Read, class Write>
[[gnu::always_inline]] inline void both_ways(Line<Out> (&transform)(const Line<In>&), const Read& read,
                                             const Write& write) {
  std::array<Line<In>, Out> halfway;
#pragma GCC unroll 6
  for (Index j = 0; j < Index{In}; ++j) {
    Line<In> column;
#pragma GCC unroll 6
    for (Index i = 0; i < Index{In}; ++i) column[i] = read(i, j);
    const Line<Out> result = transform(column);
#pragma GCC unroll 6
    for (Index i = 0; i < Index{Out}; ++i) halfway[i][j] = result[i];
  }
#pragma GCC unroll 6
  for (Index i = 0; i < Index{Out}; ++i) {
    const Line<Out> result = transform(halfway[i]);
#pragma GCC unroll 6
    for (Index j = 0; j < Index{Out}; ++j) write(i, j, result[j]);
  }
}

}  // namespace millstream::detail::winograd
