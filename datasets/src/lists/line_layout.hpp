#pragma once

#include <string>
#include <string_view>

#include "lists/line_syntax.hpp"

namespace millstream::detail {

/// Works out a list's layout from `head`, its start. Most lines must agree, since one alone might pass for
/// several forms. Throws an Error that names `file` if the whole list is unclear.
LineLayout find_layout(std::string_view head, const std::string& file, const LabelListOptions& options);

}  // namespace millstream::detail
