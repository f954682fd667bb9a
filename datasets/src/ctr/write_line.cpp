#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cstring>

#include "ctr/ctr_text.hpp"

// Prepared lines are longer than the table that they come from, so the usual ones are written without a
// branch on their digits.
namespace millstream::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Up to eight bytes of text, from the lowest, and then zeros. It is 0 for a number that has no such text.
using TextWord = std::uint64_t;

/// The digits of each number below 10,000 as bytes from 0 to 9, with the first digit in the lowest byte.
constexpr auto four_digits = [] {
  std::array<std::uint32_t, 10'000> table{};
  for (std::uint32_t n = 0; n < table.size(); ++n)
    table[n] = n / 1000 | (n / 100 % 10) << 8U | (n / 10 % 10) << 16U | (n % 10) << 24U;
  return table;
}();

TextWord word_of_index(std::int32_t index, char mark) {
  const auto number = static_cast<std::uint32_t>(index);
  if (number >= 10'000'000) return 0;
  const TextWord digits = four_digits[number / 10'000] >> 8U | TextWord{four_digits[number % 10'000]} << 24U;
  const unsigned unused_bits = std::countr_zero(digits | TextWord{1} << 48U) & ~7U;
  return (digits | 0x30'3030'3030'3030U | TextWord{static_cast<std::uint8_t>(mark)} << 56U) >> unused_bits;
}

struct Hundredth {
  float value = 0;
  TextWord word = 0;
};

/// Those from -1 to 1 are all the values that an encoder gives.
const auto hundredths = [] {
  std::array<Hundredth, 201> table;
  for (int step = -100; Hundredth & entry : table) {
    entry.value = static_cast<float>(step++ / 100.0);
    const std::string text = fmt::format("{} ", entry.value);
    std::memcpy(&entry.word, text.data(), text.size());
  }
  return table;
}();

/// It ends in a space.
TextWord word_of_value(float value) {
  const Hundredth& entry =
      hundredths[value >= -1 && value <= 1 ? static_cast<int>((value + 1.005F) * 100) : 0];
  return std::bit_cast<std::uint32_t>(entry.value) == std::bit_cast<std::uint32_t>(value) ? entry.word : 0;
}

/// Adds nothing, and returns false, unless every number has a word.
bool append_usual_line(const CtrSample& sample, Clicks clicks, std::string& lines) {
  const std::size_t start = lines.size();
  lines.resize(start + sizeof(TextWord) * (sample.deep.size() + 2 * sample.wide.size() + 1));
  char* at = &lines[start];
  const auto put = [&at](TextWord word) {
    if (word == 0) return false;
    std::memcpy(at, &word, sizeof word);
    at += sizeof word - std::countl_zero(word) / 8;
    return true;
  };
  const auto give_up = [&] {
    lines.resize(start);
    return false;
  };
  if (sample.deep.empty() || sample.wide.empty()) return give_up();
  for (const std::int32_t index : sample.deep) {
    if (!put(word_of_index(index, ' '))) return give_up();
  }
  at[-1] = '\t';
  const float* values = sample.values.data();
  for (const std::int32_t index : sample.wide) {
    const float value = *values++;
    if (!put(word_of_index(index, ':'))) return give_up();
    if (!(value == 1 ? put('1' | ' ' << 8U) : put(word_of_value(value)))) return give_up();
  }
  at[-1] = '\t';
  if (clicks != Clicks::ignored && !put(word_of_value(sample.click))) return give_up();
  at[-1] = '\n';
  lines.resize(at - lines.data());
  return true;
}

}  // namespace

void append_line(const CtrSample& sample, Clicks clicks, std::string& lines) {
  if (sample.values.size() != sample.wide.size() || !append_usual_line(sample, clicks, lines))
    lines.append(to_line(sample, clicks)).push_back('\n');
}

std::string to_line(const CtrSample& sample, Clicks clicks) {
  require(sample.values.size() == sample.wide.size(), "to_line: each wide index needs one value");
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line), "{}\t", fmt::join(sample.deep, " "));
  for (std::size_t i = 0; i < sample.wide.size(); ++i)
    fmt::format_to(fmt::appender(line), "{}{}:{}", i > 0 ? " " : "", sample.wide[i], sample.values[i]);
  if (clicks != Clicks::ignored) fmt::format_to(fmt::appender(line), "\t{}", sample.click);
  return fmt::to_string(line);
}

}  // namespace millstream::detail
