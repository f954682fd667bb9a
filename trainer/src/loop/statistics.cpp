#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Core>
#include <algorithm>

#include "millstream/model/backward.hpp"
#include "millstream/trainer/diagnostics.hpp"

namespace millstream {
namespace {

struct Spread {
  /// `values` are some of `count`, and the rest are 0.
  Spread(std::span<const float> values, std::int64_t count) {
    if (values.empty()) return;
    const auto given = Eigen::ArrayXf::Map(values.data(), std::ssize(values));
    mean_size = given.abs().cast<double>().sum() / static_cast<double>(count);
    const auto [least, most] = std::ranges::minmax(values);
    low = given.size() == count ? least : std::min(0.0F, least);
    high = given.size() == count ? most : std::max(0.0F, most);
  }

  double mean_size = 0;
  float low = 0;
  float high = 0;
};

}  // namespace

std::string initialization_report(const Network& network) {
  std::string text;
  for (const Parameter& parameter : network.parameters())
    text += fmt::format("{} : initial_mean {:.4f} initial_std {:.4f}\n", parameter.name, parameter.mean,
                        parameter.deviation);
  return text;
}

std::string parameter_statistics(const Network& network) {
  const auto spread_of = [&scope = network.scope()](const std::string& name, std::int64_t count) {
    return scope.contains(name) ? Spread(scope[name].read().values<float>(), count) : Spread({}, count);
  };
  std::string text;
  for (const Parameter& parameter : network.parameters()) {
    const Spread value = spread_of(parameter.name, size_of(parameter.shape));
    const Spread gradient = spread_of(gradient_name(parameter.name), size_of(parameter.shape));
    text += fmt::format(
        "{} avg_abs_value={:.6f} avg_abs_grad={:.6f} min_value={:.6f} max_value={:.6f} min_grad={:.6f} "
        "max_grad={:.6f}\n",
        parameter.name, value.mean_size, gradient.mean_size, value.low, value.high, gradient.low,
        gradient.high);
  }
  return text;
}

std::string matrix_text(const Tensor& values) {
  std::string text;
  const std::size_t width = values.shape().size() > 1 ? values.strides()[0] : values.size();
  for (auto rest = values.values<float>(); !rest.empty(); rest = rest.subspan(width))
    fmt::format_to(std::back_inserter(text), "{:.4f}\n", fmt::join(rest.first(width), ","));
  return text;
}

}  // namespace millstream
