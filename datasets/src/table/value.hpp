#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/datasets/table.hpp"

namespace millstream::detail {

/// What a cell means, in 64 bits: nothing, a number, or the hash of a text. All spellings of one meaning,
/// such as 1005 and 1005.0, give the same bits. Encoders store these bits, so their meaning must never
/// change.
struct Value {
  static constexpr std::uint64_t not_a_number = 0x7FF8'0000'0000'0000;

  /// Adding zero makes -0 into 0.
  static Value of_number(double number) { return {std::bit_cast<std::uint64_t>(number + 0.0)}; }
  static Value of_hash(std::uint64_t hash) { return {hash | not_a_number | 1U}; }

  bool is_missing() const { return bits == not_a_number; }
  bool is_number() const { return (bits & not_a_number) != not_a_number; }
  bool is_text() const { return !is_number() && !is_missing(); }
  double number() const { return std::bit_cast<double>(bits); }
  auto operator<=>(const Value&) const = default;

  std::uint64_t bits = not_a_number;
};

/// `cell` has no blanks at its ends. Throws an Error if it is not text, or if it needs a decimal mark that is
/// not known.
Value value_of(std::string_view cell, DecimalMark mark = DecimalMark::point);

/// What a cell would be as a number, under each of the two decimal marks.
struct NumberReadings {
  std::optional<double> with_point;
  std::optional<double> with_comma;
};

NumberReadings number_readings(std::string_view cell);

/// What follows the last digit of a cell, such as "kg" in "12.5 kg", without blanks.
std::string_view unit_in(std::string_view cell);
std::string_view without_unit(std::string_view cell);

/// In lower case and Unicode's compatibility form (NFKC), with plain quotes and dashes, and no blanks at its
/// ends.
std::string folded(std::string_view text);

/// What the spellings of a column's name have in common, such as "site_id", "Site ID" and "siteId".
std::string name_key(std::string_view name);

/// Whether one of the words of a column's name is among `words`, which have a space on both sides of each.
bool has_word(std::string_view name, std::string_view words);

}  // namespace millstream::detail
