#pragma once

#include <string>
#include <string_view>

// What question answering asks of Unicode. Texts are valid UTF-8.
namespace millstream::detail {

std::u32string code_points(std::string_view text);
std::string lower_cased(std::string_view text);
/// In lower case, but for the first letter.
std::string capitalized(std::string_view word);
/// In NFC, and with straight quotes.
std::string lookup_form(std::string_view word);

bool starts_in_upper_case(std::string_view word);
bool has_letter(std::string_view word);
/// A per cent sign is not, since it belongs to its number.
bool is_punctuation(std::string_view word);

}  // namespace millstream::detail
