#pragma once

#include <string>
#include <string_view>

namespace millstream::command {

/// As text in HTML or SVG, between tags or in a quoted attribute.
std::string escaped(std::string_view text);

std::string data_url(std::string_view type, std::string_view bytes);

}  // namespace millstream::command
