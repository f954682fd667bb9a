#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text that mixes directions, by the Unicode bidirectional algorithm. All text here is UTF-8.
namespace millstream {

/// Whether the text has a symbol that makes it show in another order than it is typed.
bool has_right_to_left(std::string_view text);

/// The symbols as they show from left to right. The first letter gives the line its direction, numbers keep
/// their digits in order, brackets are mirrored, and a combining mark stays after its letter.
std::string in_display_order(std::string_view typed);

/// A text that `in_display_order` turns into `displayed`. Where texts of both directions would show alike,
/// the line takes the direction of most of its letters.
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
