#include "millstream/readers/detail/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

constexpr auto nfc = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
constexpr auto folded_nfc = static_cast<utf8proc_option_t>(nfc | UTF8PROC_CASEFOLD);

[[noreturn]] void throw_not_utf8() {
  throw Error("the text is not UTF-8", "save the file with the encoding UTF-8");
}

std::u32string normalized(std::string_view text, utf8proc_option_t options) {
  const auto decompose = [&](std::vector<utf8proc_int32_t>& into) {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                              into.data(), std::ssize(into), options);
  };
  std::vector<utf8proc_int32_t> points;
  const utf8proc_ssize_t count = decompose(points);  // With no room, it only counts.
  if (count < 0 || text.find('\0') != std::string_view::npos) throw_not_utf8();
  points.resize(count);
  decompose(points);
  return {points.begin(), points.begin() + utf8proc_normalize_utf32(points.data(), count, options)};
}

}  // namespace

// Lines are too short for a vectorised loop, so this takes eight bytes at a time, and the last eight overlap.
bool is_ascii(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  if (text.size() < sizeof ones)
    return std::ranges::all_of(text, [](unsigned char c) { return c > 0 && c < 0x80; });
  const auto high_bits = [text](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, &text[at], sizeof word);
    return (word | (word - ones)) & (ones << 7U);  // Only a NUL borrows.
  };
  std::uint64_t found = high_bits(text.size() - sizeof ones);
  for (std::size_t at = 0; at + sizeof ones < text.size() && found == 0; at += sizeof ones)
    found = high_bits(at);
  return found == 0;
}

bool is_text(std::string_view text) {
  if (is_ascii(text)) return true;
  for (utf8proc_int32_t point = 0; !text.empty();) {
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    if (length < 0 || point == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

void check_text(std::string_view text) {
  if (!is_text(text)) throw_not_utf8();
}

std::u32string symbols_of(std::string_view text) {
  return is_ascii(text) ? std::u32string(text.begin(), text.end()) : normalized(text, nfc);
}

std::u32string folded_symbols_of(std::string_view text) {
  std::u32string symbols = case_folded(text);
  std::erase_if(symbols, [](char32_t symbol) {
    const std::string_view category = utf8proc_category_string(static_cast<utf8proc_int32_t>(symbol));
    return !category.starts_with('L') && category != "Nd";
  });
  return symbols;
}

std::u32string case_folded(std::string_view text) { return normalized(text, folded_nfc); }

std::vector<std::u32string_view> graphemes_of(std::u32string_view points) {
  std::vector<std::u32string_view> clusters;
  clusters.reserve(points.size());
  utf8proc_int32_t state = 0;
  for (std::size_t start = 0, end = 1; end <= points.size(); ++end) {
    if (end == points.size() ||
        utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(points[end - 1]),
                                         static_cast<utf8proc_int32_t>(points[end]), &state)) {
      clusters.push_back(points.substr(start, end - start));
      start = end;
    }
  }
  return clusters;
}

std::string to_utf8(char32_t symbol) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(),
          bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(symbol), bytes.data())};
}

std::string to_utf8(std::u32string_view points) {
  std::string text;
  for (const char32_t point : points) text += to_utf8(point);
  return text;
}

}  // namespace millstream::detail
