#include "encoder/feature.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace millstream::detail {
namespace {

bool is_listed_before(Value a, Value b) {
  if (a.is_number() != b.is_number()) return a.is_number();
  return a.is_number() ? a.number() < b.number() : a.bits < b.bits;
}

std::size_t rows_in(std::span<const ValueCount> counts) {
  std::size_t rows = 0;
  for (const ValueCount& count : counts) rows += count.count;
  return rows;
}

/// Each range takes an equal share of the rows that the ranges before it have left. So a number that alone
/// exceeds a share, as 0 often does, gets a range of its own and leaves the others as fine as they can be.
void learn_ranges(Feature& feature, std::span<const ValueCount> numbers, const FeatureLimits& limits) {
  std::size_t left = rows_in(numbers);
  std::size_t in_range = 0;
  for (const auto& [value, count] : numbers) {
    const std::size_t ranges_left = limits.buckets - feature.edges.size();
    const bool is_full =
        in_range >= limits.min_count && (2 * in_range + count) * ranges_left >= 2 * (left + in_range);
    if (is_full && ranges_left > 1 && left >= limits.min_count) {
      feature.edges.push_back(std::min(value.number(), std::numeric_limits<double>::max()));
      in_range = 0;
    }
    in_range += count;
    left -= count;
  }
  const auto is_finite = [](const ValueCount& count) { return std::isfinite(count.value.number()); };
  if (const auto least = std::ranges::find_if(numbers, is_finite); least != numbers.end()) {
    feature.least = least->value.number();
    feature.most = std::ranges::find_if(numbers.rbegin(), numbers.rend(), is_finite)->value.number();
  }
}

}  // namespace

Value Feature::part_of_time(Value time) const {
  if (!time.is_number()) return time;
  const auto [unit, count] = input == Input::hour ? std::pair(3600.0, 24.0) : std::pair(86'400.0, 7.0);
  const double units = std::floor(time.number() / unit);
  return Value::of_number(units - count * std::floor(units / count));
}

std::vector<ValueCount> count_values(std::vector<Value> values) {
  std::ranges::sort(values, {}, &Value::bits);
  std::vector<ValueCount> counts;
  for (const Value value : values) {
    if (counts.empty() || counts.back().value != value) counts.push_back({value});
    ++counts.back().count;
  }
  std::ranges::sort(counts, is_listed_before, &ValueCount::value);
  return counts;
}

void learn(Feature& feature, std::span<const ValueCount> counts, const FeatureLimits& limits) {
  const auto rows = static_cast<double>(rows_in(counts));
  const bool is_number = feature.input == Feature::Input::number;
  const auto first = is_number ? std::ranges::partition_point(counts, &Value::is_number, &ValueCount::value)
                               : counts.begin();
  if (is_number) learn_ranges(feature, {counts.begin(), first}, limits);

  std::vector<ValueCount> by_count(first, counts.end());
  std::ranges::sort(by_count, [](const ValueCount& a, const ValueCount& b) {
    return a.count != b.count ? a.count > b.count : is_listed_before(a.value, b.value);
  });
  std::size_t common = 0;
  std::size_t would_be_unseen = is_number ? 2 : 0;
  for (const auto& [value, count] : by_count) {
    // Among numbers, a rare text is a mistake, and must not pass for a category.
    const bool is_common =
        count >= (is_number ? std::max<std::size_t>(limits.min_count, 2) : limits.min_count);
    if (is_number && !is_common && !value.is_missing()) continue;
    common += is_common ? 1 : 0;
    const bool is_kept = feature.seen.size() < limits.max_categories;
    if (is_kept) feature.seen.push_back(value);
    // A new row has an unseen value about as often as a training row has one that no other has (Good-Turing).
    if (!is_kept || count == 1) would_be_unseen += count;
  }
  feature.indexed = static_cast<std::uint32_t>(std::min(common, feature.seen.size()));
  feature.expected_unseen = std::min(static_cast<double>(would_be_unseen) / rows, 1.0);
  if (common > limits.max_categories)
    feature.hashed =
        static_cast<std::uint32_t>(std::min<std::size_t>(std::bit_ceil(4 * by_count.size()), 1U << 20U));
}

ValuePlaces::ValuePlaces(std::span<const Value> values)
    : entries_(std::bit_ceil(3 * values.size() + 1)), mask_(entries_.size() - 1) {
  for (std::uint32_t place = 0; place < values.size(); ++place) {
    Entry& entry = entries_[entry_for(values[place])];
    if (entry.place == absent) entry = {values[place], place};
  }
}

}  // namespace millstream::detail
