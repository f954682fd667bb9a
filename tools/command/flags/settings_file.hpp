#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "millstream/command/flags.hpp"

// Flags as TOML.
namespace millstream::command {

/// Throws std::invalid_argument, with the file and line, unless the text is TOML with no table in it.
std::vector<Setting> parse_settings(std::string_view text, const std::string& file);

/// One line. A `bare` value is a number or a boolean.
std::string setting_line(const std::string& name, const std::string& value, bool bare);
std::string setting_line(const std::string& name, const std::vector<std::string>& values);

}  // namespace millstream::command
