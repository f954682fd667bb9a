#include "image/geometry/taps.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "image/simd.hpp"

namespace millstream::detail {
namespace {

using TapLanes = double __attribute__((vector_size(Taps::stride * sizeof(double))));
using TapWeights = float __attribute__((vector_size(Taps::stride * sizeof(float))));

/// How much a pixel counts whose centre is `offset` from the centre of a filter `width` pixels wide.
TapLanes weight_at(TapLanes offset, double width, Interpolation interpolation) {
  const TapLanes distance = offset < 0 ? -offset : offset;
  if (interpolation == Interpolation::area) {
    const TapLanes covered = (width + 1) / 2 - distance;
    const TapLanes positive = covered < 0 ? 0.0 : covered;
    return positive > 1 ? 1.0 : positive;
  }
  const TapLanes x = distance / width;
  if (interpolation == Interpolation::linear) return x < 1 ? 1 - x : 0.0;
  const TapLanes outer = x < 2 ? -0.5 * (x - 1) * (x - 2) * (x - 2) : 0.0;  // Catmull-Rom
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : outer;
}

}  // namespace

Taps::Taps(double offset, double length, int pixels, int results, const Plan& plan)
    : firsts_((results + stride - 1) / stride * stride) {
  const double step = length / results;
  const bool averages = plan.antialias || plan.interpolation == Interpolation::area;
  const double width = averages ? std::max(step, 1.0) : 1;
  const std::array reaches{width, 2 * width, (width + 1) / 2};
  const double reach = reaches.at(static_cast<std::size_t>(plan.interpolation));
  run_ = std::min(static_cast<int>(std::ceil(2 * reach)), pixels);

  weights_.resize(firsts_.size() * run_);
  float* next = weights_.data();
  std::vector<TapLanes> run(run_);
  for (std::size_t group = 0; group < firsts_.size(); group += stride) {
    TapLanes centre{};
    TapLanes place{};
    for (std::size_t i = 0; i < stride; ++i) {
      centre[i] = offset + (std::min(static_cast<int>(group + i), results - 1) + 0.5) * step;
      firsts_[group + i] =
          std::clamp(static_cast<int>(std::floor(centre[i] - reach + 0.5)), 0, pixels - run_);
      place[i] = firsts_[group + i] + 0.5;
    }
    TapLanes total{};
    for (TapLanes& weight : run) {
      weight = weight_at(place - centre, width, plan.interpolation);
      total += weight;
      place += 1;
    }
    for (const TapLanes& weight : run) {
      simd::store(next, __builtin_convertvector(weight / total, TapWeights));
      next += stride;
    }
  }
}

}  // namespace millstream::detail
