#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millstream {

/// Whether a UTF-8 text has a symbol, such as an Arabic or Hebrew letter, that makes it display in a
/// different order from the one in which it is typed.
bool has_right_to_left(std::string_view text);

/// Reorders a line of UTF-8 text as it is displayed from left to right, by the Unicode bidirectional
/// algorithm. The first letter gives the line its direction, numbers keep their digits in order, brackets are
/// mirrored, and a combining mark stays after its letter.
std::string in_display_order(std::string_view typed);

/// Reorders a line of UTF-8 text from display order to the order of typing, which undoes `in_display_order`.
/// If a left-to-right line and a right-to-left line would look alike, the line takes the direction of most of
/// its letters.
std::string in_typed_order(std::string_view displayed);

namespace detail {

/// A stretch of text with one direction and one script, in typed order.
struct TextRun {
  std::u32string text;
  bool right_to_left = false;
};

/// The runs of a line, from left to right.
std::vector<TextRun> runs_of(std::u32string_view typed);

}  // namespace detail

}  // namespace millstream
