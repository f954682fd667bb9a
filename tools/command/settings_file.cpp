#include "settings_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <sstream>
#include <stdexcept>

namespace millstream::command {
namespace {

std::string as_typed(const toml::node& node, const std::string& origin) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return fmt::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* truth = node.as_boolean()) return fmt::to_string(truth->get());
  if (!node.is_array())
    throw std::invalid_argument(origin +
                                ": a setting is text, a number, a boolean or a list, and is in no table");
  std::vector<std::string> elements;
  for (const toml::node& element : *node.as_array()) elements.push_back(as_typed(element, origin));
  return fmt::to_string(fmt::join(elements, ","));
}

}  // namespace

std::vector<Setting> parse_settings(std::string_view text, const std::string& file) try {
  std::vector<Setting> settings;
  for (const auto& [key, node] : toml::parse(text)) {
    const std::string origin = fmt::format("{}:{}", file, node.source().begin.line);
    settings.push_back({std::string(key.str()), as_typed(node, origin), origin});
  }
  return settings;
} catch (const toml::parse_error& error) {
  throw std::invalid_argument(fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
}

std::string setting_line(const std::string& name, const std::string& value, bool bare) {
  // TOML's integers are signed, and a seed need not be.
  if (bare && value.size() < 19) return fmt::format("{} = {}\n", name, value);
  std::ostringstream line;
  line << name << " = " << toml::toml_formatter(toml::value(value), toml::format_flags::allow_unicode_strings)
       << '\n';
  return line.str();
}

}  // namespace millstream::command
