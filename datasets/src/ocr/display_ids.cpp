#include <unicode/uchar.h>

#include "millstream/datasets/ocr.hpp"
#include "millstream/readers/bidi.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

/// Reordering mirrors brackets. A dictionary that has only one of a pair uses it for both.
std::string with_known_brackets(std::string_view text, const LabelDictionary& dictionary) {
  const auto is_known = [&dictionary](char32_t symbol) {
    return dictionary.id_of(detail::to_utf8(symbol)) != dictionary.unknown_id();
  };
  std::u32string symbols = detail::symbols_of(text);
  for (char32_t& symbol : symbols) {
    const auto mirrored = static_cast<char32_t>(u_charMirror(static_cast<UChar32>(symbol)));
    if (mirrored != symbol && !is_known(symbol) && is_known(mirrored)) symbol = mirrored;
  }
  return detail::to_utf8(symbols);
}

}  // namespace

std::vector<std::int32_t> encode_for_display(const LabelDictionary& dictionary, std::string_view label) {
  if (!has_right_to_left(label)) return dictionary.encode(label);
  detail::check_text(label);
  return dictionary.encode(with_known_brackets(in_display_order(label), dictionary));
}

std::string decode_from_display(const LabelDictionary& dictionary, std::span<const std::int32_t> ids) {
  const std::string text = dictionary.decode(ids);
  return has_right_to_left(text) ? with_known_brackets(in_typed_order(text), dictionary) : text;
}

}  // namespace millstream
