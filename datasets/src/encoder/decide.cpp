#include "encoder/decide.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace millstream::detail {
namespace {

/// What a column's distinct values have in common.
struct ValueSummary {
  explicit ValueSummary(std::span<const ValueCount> counts)
      : numbers(counts.begin(), std::ranges::partition_point(counts, &Value::is_number, &ValueCount::value)) {
    for (const auto& [value, count] : counts) {
      (value.is_missing() ? missing_rows : filled_rows) += count;
      distinct += value.is_missing() ? 0 : 1;
    }
  }

  bool is_numeric() const { return !numbers.empty() && numbers.size() * 10 >= distinct * 9; }
  bool is_unique() const { return distinct * 1000 >= filled_rows * 999 && filled_rows > missing_rows; }
  bool is_whole() const {
    return std::ranges::all_of(numbers, [](const ValueCount& count) {
      return count.value.number() == std::floor(count.value.number());
    });
  }

  std::span<const ValueCount> numbers;
  std::size_t distinct = 0;
  std::size_t filled_rows = 0;
  std::size_t missing_rows = 0;
};

/// A count or a measurement is about as common as the numbers next to it, apart from one peak such as 0.
/// Codes are not, so many of their rows lie on further peaks.
bool are_codes(std::span<const ValueCount> numbers) {
  if (numbers.front().value.number() < -1e18 || numbers.back().value.number() > 1e18) return false;
  const auto at = [numbers](std::size_t index) {
    return static_cast<std::int64_t>(numbers[index].value.number());
  };
  std::int64_t step = 0;  // Amounts may be rounded to tens or thousands.
  for (std::size_t index = 1; index < numbers.size(); ++index)
    step = std::gcd(step, at(index) - at(index - 1));

  const auto highest = std::ranges::max_element(numbers, {}, &ValueCount::count);
  std::size_t rows = 0;
  std::size_t on_peaks = 0;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    if (&numbers[index] == &*highest) continue;
    const std::size_t count = numbers[index].count;
    const std::size_t below = index > 0 && at(index) - at(index - 1) == step ? numbers[index - 1].count : 0;
    const std::size_t above =
        index + 1 < numbers.size() && at(index + 1) - at(index) == step ? numbers[index + 1].count : 0;
    rows += count;
    if (count >= 10 && count > 4 * std::max(below, above)) on_peaks += count;
  }
  return on_peaks * 4 > rows;
}

/// Whole numbers that never repeat could also be amounts, unless they run in order or leave few gaps.
bool are_row_numbers(const ValueSummary& summary, const std::vector<Value>& values) {
  const double span = summary.numbers.back().value.number() - summary.numbers.front().value.number();
  return span < 4 * static_cast<double>(summary.distinct) ||
         std::ranges::is_sorted(values, std::less(), &Value::number) ||
         std::ranges::is_sorted(values, std::greater(), &Value::number);
}

ColumnKind kind_of_values(const std::string& name, const ValueSummary& summary,
                          const std::vector<Value>& values) {
  if (!summary.is_numeric()) return summary.is_unique() ? ColumnKind::left_out : ColumnKind::category;
  if (!summary.is_whole()) return ColumnKind::number;
  const bool is_named_as_code = has_word(name, " id uid key code zip zipcode postcode index ");
  if (summary.is_unique())
    return is_named_as_code || are_row_numbers(summary, values) ? ColumnKind::left_out : ColumnKind::number;
  return is_named_as_code || summary.distinct <= 10 || are_codes(summary.numbers) ? ColumnKind::category
                                                                                  : ColumnKind::number;
}

/// An hour or a weekday says something only if the training rows have each of them more than once.
ColumnDecision decide_time(const ColumnFacts& facts, const std::vector<Value>& values,
                           std::span<const ValueCount> counts, const FeatureLimits& limits) {
  const ValueSummary summary(counts);
  const bool is_dated = facts.time != TimeStyle::counter && !summary.numbers.empty();
  const double days =
      is_dated ? (summary.numbers.back().value.number() - summary.numbers.front().value.number()) / 86'400
               : 0;
  ColumnDecision decision{{facts.name, ColumnKind::time}};
  std::vector<std::string_view> uses;
  if (facts.orders_rows) uses.emplace_back("the order of the rows");

  const auto add_part = [&](Feature::Input input, std::string_view use) {
    Feature feature{input};
    std::vector<Value> parts(values.size());
    std::ranges::transform(values, parts.begin(), [&feature](Value value) { return feature.part_of(value); });
    const std::vector<ValueCount> part_counts = count_values(std::move(parts));
    if (ValueSummary(part_counts).distinct < 2) return;
    learn(feature, part_counts, limits);
    decision.features.push_back(std::move(feature));
    uses.push_back(use);
  };
  if (days >= 1) add_part(Feature::Input::hour, "the hour");
  if (days >= 14) add_part(Feature::Input::weekday, "the weekday");
  // Every later row lies beyond the training rows in the time that orders them, but not in a date of birth.
  if (!facts.orders_rows && counts.size() > 1) {
    learn(decision.features.emplace_back(Feature::Input::number), counts, limits);
    uses.emplace_back("how late it is");
  }
  decision.column.note = fmt::format("{}; gives {}", description_of(facts.time.value_or(TimeStyle::counter)),
                                     uses.empty() ? "nothing" : fmt::to_string(fmt::join(uses, ", ")));
  return decision;
}

}  // namespace

std::string learn_categories(Feature& feature, std::span<const ValueCount> counts,
                             const FeatureLimits& limits) {
  learn(feature, counts, limits);
  const std::size_t rare = counts.size() - feature.indexed;
  if (feature.hashed > 0)
    return fmt::format("{} values, of which {} are hashed to {} indices", counts.size(), rare,
                       feature.hashed);
  if (rare == 0) return fmt::format("{} values", counts.size());
  return fmt::format("{} values, of which {} {} rare", counts.size(), rare, rare == 1 ? "is" : "are");
}

ColumnDecision decide_column(const ColumnFacts& facts, const std::vector<Value>& values,
                             const FeatureLimits& limits) {
  const std::vector<ValueCount> counts = count_values(values);
  if (facts.time) return decide_time(facts, values, counts, limits);
  const auto left_out = [&facts](const char* why) {
    return ColumnDecision{{facts.name, ColumnKind::left_out, why}};
  };
  const ValueSummary summary(counts);
  if (counts.size() == 1) return left_out(summary.distinct == 0 ? "it is empty" : "it has only one value");
  const ColumnKind kind = facts.kind ? *facts.kind : kind_of_values(facts.name, summary, values);
  if (kind == ColumnKind::left_out) return left_out("an id, since no value repeats");

  ColumnDecision decision{{facts.name, kind}};
  std::string& note = decision.column.note;
  if (kind == ColumnKind::number) {
    Feature& feature = decision.features.emplace_back(Feature::Input::number);
    learn(feature, counts, limits);
    note = fmt::format("from {:g} to {:g}, in {} ranges", feature.least, feature.most, feature.ranges());
  } else {
    note = learn_categories(decision.features.emplace_back(), counts, limits);
    if (decision.features.back().indexed == 0 && !facts.kind) return left_out("every value is rare");
  }
  if (summary.missing_rows > 0) {
    note += fmt::format("; {:.3g}% missing",
                        100 * static_cast<double>(summary.missing_rows) / static_cast<double>(values.size()));
  }
  return decision;
}

}  // namespace millstream::detail
