#include "settings_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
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
  throw std::invalid_argument(origin +
                              ": a setting is text, a number, a boolean or a list, and is in no table");
}

std::vector<std::string> all_as_typed(const toml::node& node, const std::string& origin) {
  if (!node.is_array()) return {as_typed(node, origin)};
  std::vector<std::string> elements;
  for (const toml::node& element : *node.as_array()) elements.push_back(as_typed(element, origin));
  if (elements.empty()) throw std::invalid_argument(origin + ": the list is empty");
  return elements;
}

std::string as_toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace

std::vector<Setting> parse_settings(std::string_view text, const std::string& file) try {
  std::vector<Setting> settings;
  for (const auto& [key, node] : toml::parse(text)) {
    const std::string origin = fmt::format("{}:{}", file, node.source().begin.line);
    settings.push_back({std::string(key.str()), all_as_typed(node, origin), origin});
  }
  return settings;
} catch (const toml::parse_error& error) {
  throw std::invalid_argument(fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
}

std::string setting_line(const std::string& name, const std::string& value, bool bare) {
  // TOML's integers are signed, and a seed need not be.
  return fmt::format("{} = {}\n", name, bare && value.size() < 19 ? value : as_toml_string(value));
}

std::string setting_line(const std::string& name, const std::vector<std::string>& values) {
  std::vector<std::string> elements(values.size());
  std::ranges::transform(values, elements.begin(), as_toml_string);
  return fmt::format("{} = [{}]\n", name, fmt::join(elements, ", "));
}

}  // namespace millstream::command
