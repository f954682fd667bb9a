#pragma once

#include <string>
#include <string_view>
#include <vector>

// Flags as TOML.
namespace millstream::command {

struct Setting {
  std::string name;
  std::vector<std::string> values;  ///< As they would be typed. Only an array gives more than one.
  std::string origin;               ///< "run.toml:3"
};

/// Throws std::invalid_argument, with the file and line, unless the text is TOML with no table in it.
std::vector<Setting> parse_settings(std::string_view text, const std::string& file);

/// One line. A `bare` value is a number or a boolean.
std::string setting_line(const std::string& name, const std::string& value, bool bare);
std::string setting_line(const std::string& name, const std::vector<std::string>& values);

}  // namespace millstream::command
