#include "millstream/trainer/scores.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace millstream {

void Metrics::add(const std::string& name, double numerator, double denominator) {
  Ratio& ratio = ratios_[name];
  ratio.numerator += numerator;
  ratio.denominator += denominator;
}

Metrics& Metrics::operator+=(const Metrics& other) {
  for (const auto& [name, ratio] : other.ratios_) add(name, ratio.numerator, ratio.denominator);
  return *this;
}

std::map<std::string, double> Metrics::values() const {
  std::map<std::string, double> values;
  for (const auto& [name, ratio] : ratios_) {
    if (ratio.denominator != 0) values[name] = ratio.numerator / ratio.denominator;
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

std::size_t edit_distance(std::u32string_view a, std::u32string_view b) {
  // row[j] is the distance from the part of `a` seen so far to the first j symbols of `b`.
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char32_t symbol : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best =
          std::min({diagonal + (symbol == b[j - 1] ? 0 : 1), row[j] + 1, row[j - 1] + 1});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace millstream
