#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "table/value.hpp"

namespace millstream::detail {

/// Spreads a value's bits, for a hash table or a hashed index. Encoders depend on its results.
inline std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32U)) * 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ (bits >> 29U)) * 0xBF58'476D'1CE4'E5B9;
  return bits ^ (bits >> 32U);
}

/// One input of the model, which gives each row one slot. Slot 0 is for rare values, the indexed values
/// follow, and a number's ranges come last.
struct Feature {
  /// Encoders store these numbers.
  enum class Input : std::uint8_t { category, number, hour, weekday, cross };

  std::uint32_t slots() const { return 1 + indexed + ranges(); }
  std::uint32_t ranges() const {
    return input == Input::number ? static_cast<std::uint32_t>(edges.size() + 1) : 0;
  }
  /// The range that holds a number.
  std::uint32_t range_of(double number) const {
    std::uint32_t range = 0;
    for (const double edge : edges) range += number >= edge ? 1 : 0;
    return range;
  }

  /// The hour or the weekday of a time, and for other inputs the value itself.
  Value part_of(Value value) const {
    return input == Input::hour || input == Input::weekday ? part_of_time(value) : value;
  }
  /// What a cross has for its value, after it has added this feature's to `so_far`.
  Value crossed(Value so_far, Value own) const {
    const std::uint64_t bits = input == Input::number && own.is_number() ? range_of(own.number()) : own.bits;
    return Value::of_hash(mixed(mixed(so_far.bits) + bits));
  }

  Input input = Input::category;
  /// The encoder's column or, for a cross, the earlier features that it combines.
  std::vector<std::size_t> sources;
  /// The commonest values in the training rows, with the commonest first. A number's are those that are not
  /// numbers.
  std::vector<Value> seen;
  std::uint32_t indexed = 0;  ///< So many of `seen` have a slot of their own.
  std::uint32_t hashed = 0;   ///< The wide input spreads the rare values over so many further indices.
  std::vector<double> edges;  ///< Where each of a number's ranges starts, but the first.
  double least = 0;           ///< Of the finite numbers in the training rows,
  double most = 0;            ///< as is this.
  double expected_unseen = 0;

 private:
  Value part_of_time(Value time) const;
};

struct ValueCount {
  Value value;
  std::size_t count = 0;
};

/// The distinct values: the numbers in rising order, and then the others.
std::vector<ValueCount> count_values(std::vector<Value> values);

struct FeatureLimits {
  std::size_t min_count = 1;
  std::size_t max_categories = 1;
  std::size_t buckets = 1;
};

/// Fills in what a feature knows of the training rows.
void learn(Feature& feature, std::span<const ValueCount> counts, const FeatureLimits& limits);

/// Finds a value's place in a list of distinct ones.
class ValuePlaces {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  explicit ValuePlaces(std::span<const Value> values);

  std::uint32_t operator[](Value value) const { return entries_[entry_for(value)].place; }
  /// Starts to bring what a look-up of `value` needs into the processor's cache.
  void prefetch(Value value) const { __builtin_prefetch(&entries_[mixed(value.bits) & mask_]); }

 private:
  struct Entry {
    Value value;
    std::uint32_t place = absent;
  };

  std::size_t entry_for(Value value) const {
    std::size_t at = mixed(value.bits) & mask_;
    while (entries_[at].value != value && entries_[at].place != absent) at = (at + 1) & mask_;
    return at;
  }

  std::vector<Entry> entries_;
  std::size_t mask_;
};

}  // namespace millstream::detail
