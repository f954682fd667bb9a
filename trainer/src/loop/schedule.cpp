#include "millstream/trainer/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "millstream/pipeline/error.hpp"

namespace millstream {
namespace {

template <class F>
Schedule by_samples(F factor) {
  return [factor](std::int64_t, std::uint64_t samples) { return factor(static_cast<double>(samples)); };
}

}  // namespace

Schedule cosine_schedule(std::int64_t updates) {
  detail::require(updates > 0, "cosine_schedule: there must be at least one update");
  return [total = static_cast<double>(updates)](std::int64_t update, std::uint64_t) {
    const double now = std::min(static_cast<double>(update), total);
    const double peak = std::ceil(total / 20);
    return now <= peak ? now / peak
                       : (1 + std::cos(std::numbers::pi * (now - peak) / (total + 1 - peak))) / 2;
  };
}

Schedule poly_schedule(double a, double b) {
  detail::require(a >= 0 && b >= 0, "the poly schedule's a and b must not be negative");
  return by_samples([a, b](double n) { return std::pow(1 + a * n, -b); });
}

Schedule exp_schedule(double a, double b) {
  detail::require(a > 0 && b > 0, "the exp schedule's a and b must be positive");
  return by_samples([a, b](double n) { return std::pow(a, n / b); });
}

Schedule discexp_schedule(double a, double b) {
  detail::require(a > 0 && b > 0, "the discexp schedule's a and b must be positive");
  return by_samples([a, b](double n) { return std::pow(a, std::floor(n / b)); });
}

Schedule linear_schedule(double rate, double a, double b) {
  detail::require(rate > 0 && a >= 0 && b >= 0,
                  "the linear schedule's rate must be positive, and its a and b not negative");
  return by_samples([rate, a, b](double n) { return std::max(rate - a * n, b) / rate; });
}

}  // namespace millstream
