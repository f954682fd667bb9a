#pragma once

#include <string>
#include <string_view>

namespace millstream::detail {

/// NUL does not count as ASCII.
bool is_ascii(std::string_view text);

/// Throws an Error unless `text` is UTF-8 with no NUL, which would betray UTF-16 or a binary file.
void check_text(std::string_view text);

/// The code points of UTF-8 text, after NFC.
std::u32string symbols_of(std::string_view text);
/// The same, but only letters and digits, and with case folded.
std::u32string folded_symbols_of(std::string_view text);
std::string to_utf8(char32_t symbol);

/// Without spaces and tabs at its ends.
std::string_view trim(std::string_view text);

}  // namespace millstream::detail
