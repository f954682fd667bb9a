#include "millstream/trainer/scores.hpp"

#include <algorithm>
#include <cmath>

namespace millstream {
namespace {

void add_to(std::array<double, 2>& sums, const std::array<double, 2>& terms) {
  sums[0] += terms[0];
  sums[1] += terms[1];
}

}  // namespace

void Metrics::add(const std::string& name, double numerator, double denominator) {
  add_to(ratios_[name], {numerator, denominator});
}

void Metrics::add_auc(const std::string& name, float logit, bool positive) {
  const float bounded = std::fmax(-32.0F, std::fmin(logit, 32.0F));  // Also if it is NaN.
  ++rankings_[name][static_cast<int>(std::lround(bounded * 1024))][positive ? 1 : 0];
}

Metrics& Metrics::operator+=(const Metrics& other) {
  for (const auto& [name, ratio] : other.ratios_) add_to(ratios_[name], ratio);
  for (const auto& [name, levels] : other.rankings_) {
    auto& ours = rankings_[name];
    for (const auto& [level, counts] : levels) add_to(ours[level], counts);
  }
  return *this;
}

std::map<std::string, double> Metrics::values() const {
  std::map<std::string, double> values;
  for (const auto& [name, ratio] : ratios_) {
    if (ratio[1] != 0) values[name] = ratio[0] / ratio[1];
  }
  for (const auto& [name, levels] : rankings_) {
    Sums below{};
    double ordered_pairs = 0;
    for (const auto& [level, counts] : levels) {
      ordered_pairs += counts[1] * (below[0] + counts[0] / 2);
      add_to(below, counts);
    }
    if (below[0] > 0 && below[1] > 0) values[name] = ordered_pairs / (below[0] * below[1]);
  }
  return values;
}

std::optional<double> Scores::cost() const {
  if (samples == left_out) return std::nullopt;
  return loss / static_cast<double>(samples - left_out);
}

Scores& Scores::operator+=(const Scores& other) {
  if (left_out == 0) first_left_out = other.first_left_out;
  samples += other.samples;
  left_out += other.left_out;
  loss += other.loss;
  skipped += other.skipped;
  metrics += other.metrics;
  return *this;
}

Scores score(const Network& network, const Batch& batch, const Evaluator& evaluator) {
  const Loss& loss = network.loss();
  const Tensor losses = network.scope()[loss.values].read();
  const Tensor counted = loss.counted.empty() ? Tensor() : network.scope()[loss.counted].read();
  detail::require(losses.size() == batch.size() && (loss.counted.empty() || counted.size() == batch.size()),
                  "a loss must have one value per sample");

  Scores scores{.samples = batch.size()};
  for (std::size_t row = 0; row < batch.size(); ++row) {
    if (loss.counted.empty() || counted.values<float>()[row] != 0) {
      scores.loss += losses.values<float>()[row];
    } else if (scores.left_out++ == 0) {
      scores.first_left_out = to_string(batch.origins()[row]);
    }
  }
  if (evaluator) scores.metrics = evaluator(network, batch.host());
  return scores;
}

}  // namespace millstream
