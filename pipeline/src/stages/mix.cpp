#include "millstream/pipeline/mix.hpp"

#include <cmath>
#include <numeric>

namespace millstream::detail {

std::string checked_mix(std::size_t readers, std::span<const double> weights, Until until) {
  require(weights.size() == readers, "mix: each reader needs one weight");
  require(std::isfinite(std::accumulate(weights.begin(), weights.end(), 0.0)),
          "mix: the weights must be finite");
  std::string version = version_of(until);
  for (const double weight : weights) {
    require(weight > 0, "mix: the weights must be above 0");
    version.append(1, ' ').append(shortest(weight));
  }
  return version;
}

std::size_t draw_by_weight(std::span<const double> weights, Random& random) {
  double point = random.uniform(0, std::accumulate(weights.begin(), weights.end(), 0.0));
  std::size_t chosen = 0;
  // If rounding leaves the point past the end, the last live index gets it.
  for (std::size_t index = 0; index < weights.size() && point >= 0; ++index) {
    if (weights[index] > 0) chosen = index;
    point -= weights[index];
  }
  return chosen;
}

}  // namespace millstream::detail
