#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace millstream::detail {

enum class ListForm : std::uint8_t { comma, tab };

struct ListLine {
  std::string path;
  std::optional<std::string> label;  ///< Absent if the line has no separator.
};

/// The form that a line is in, or nothing if it has no separator.
std::optional<ListForm> form_of(std::string_view line);

/// Splits a line, and trims and unquotes its parts. Throws an Error that says what is wrong with it.
ListLine parse_list_line(std::string_view line, ListForm form);

}  // namespace millstream::detail
