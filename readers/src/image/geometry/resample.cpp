#include "image/geometry/resample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

namespace millstream::detail {
namespace {

/// How much a pixel counts whose centre is `distance` from the centre of a filter `width` pixels wide.
double weight_at(double distance, double width, Interpolation interpolation) {
  const double x = distance / width;
  if (interpolation == Interpolation::area) return std::clamp((width + 1) / 2 - distance, 0.0, 1.0);
  if (interpolation == Interpolation::linear) return std::max(1 - x, 0.0);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;  // Catmull-Rom
  return x < 2 ? -0.5 * (x - 1) * (x - 2) * (x - 2) : 0;
}

/// For each pixel of the result along one axis, the weights of a run of source pixels. All runs have one
/// length, so that the loops over them are predictable.
class Taps {
 public:
  /// The region starts `offset` into the first of `pixels`, and is `length` long.
  Taps(double offset, double length, int pixels, int results, const Plan& plan) {
    const double step = length / results;
    const bool averages = plan.antialias || plan.interpolation == Interpolation::area;
    const double width = averages ? std::max(step, 1.0) : 1;
    const std::array reaches{width, 2 * width, (width + 1) / 2};
    const double reach = reaches.at(static_cast<std::size_t>(plan.interpolation));
    run_ = std::min(static_cast<int>(std::ceil(2 * reach)), pixels);

    firsts_.reserve(results);
    weights_.reserve(std::size_t{1} * results * run_);
    std::vector<double> run(run_);
    for (int i = 0; i < results; ++i) {
      const double centre = offset + (i + 0.5) * step;
      const int first = std::clamp(static_cast<int>(std::floor(centre - reach + 0.5)), 0, pixels - run_);
      for (int k = 0; k < run_; ++k)
        run[k] = weight_at(std::abs(first + k + 0.5 - centre), width, plan.interpolation);
      const double total = std::accumulate(run.begin(), run.end(), 0.0);
      for (const double weight : run) weights_.push_back(static_cast<float>(weight / total));
      firsts_.push_back(first);
    }
  }

  int first(int result) const { return firsts_[result]; }
  std::span<const float> weights(std::size_t result) const {
    return std::span(weights_).subspan(result * run_, run_);
  }

 private:
  int run_ = 0;
  std::vector<int> firsts_;
  std::vector<float> weights_;
};

void blend_rows(const cv::Mat& source, int first, std::span<const float> weights, std::span<float> row) {
  std::ranges::fill(row, 0.0F);
  for (const float weight : weights) {
    const std::uint8_t* values = source.ptr(first++);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] += weight * static_cast<float>(values[i]);
  }
}

/// The vector runs across one pixel's channels. Its spare lanes need room after both rows.
using Channels = float __attribute__((vector_size(16)));
constexpr std::size_t spare_lanes = 3;

void blend_columns(const float* row, const Taps& taps, int channels, int width, float* result) {
  for (int x = 0; x < width; ++x, result += channels) {
    const float* pixel = row + static_cast<std::ptrdiff_t>(taps.first(x)) * channels;
    Channels sum{};
    for (const float weight : taps.weights(x)) {
      Channels values;
      std::memcpy(&values, pixel, sizeof values);
      sum += weight * values;
      pixel += channels;
    }
    std::memcpy(result, &sum, sizeof sum);
  }
}

}  // namespace

Rectangle<int> covering(const Region& region) {
  const auto x = static_cast<int>(region.x);
  const auto y = static_cast<int>(region.y);
  return {x, y, static_cast<int>(std::ceil(region.x + region.width)) - x,
          static_cast<int>(std::ceil(region.y + region.height)) - y};
}

void resample(const cv::Mat& source, const Plan& plan, cv::Mat& target) {
  const Rectangle<int> cover = covering(plan.region);
  const cv::Mat part = source({cover.x, cover.y, cover.width, cover.height});
  const Taps across(plan.region.x - cover.x, plan.region.width, cover.width, target.cols, plan);
  const Taps down(plan.region.y - cover.y, plan.region.height, cover.height, target.rows, plan);

  const int channels = source.channels();
  std::vector<float> wide(part.cols * part.elemSize() + spare_lanes);
  std::vector<float> narrow(target.cols * target.elemSize() + spare_lanes);
  const cv::Mat result(1, target.cols, CV_32FC(channels), narrow.data());
  for (int y = 0; y < target.rows; ++y) {
    blend_rows(part, down.first(y), down.weights(y), std::span(wide).first(wide.size() - spare_lanes));
    blend_columns(wide.data(), across, channels, target.cols, narrow.data());
    result.convertTo(target.row(y), CV_8U);
  }
}

}  // namespace millstream::detail
