#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <stdexcept>

#include <cstdlib>
#include <sstream>
#include "millstream/command/flags.hpp"

namespace millstream::command {

Flag::Flag(CLI::Option* option, const std::string& names) : option_(option) {
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, ',');) {
    if (name.starts_with('!')) {
      negation_ = name.substr(1);
    } else {
      names_.push_back(name);
    }
  }
}

Flag& Flag::in_usage() {
  in_usage_ = true;
  return *this;
}

Flag& Flag::required() {
  option_->required();
  return *this;
}

Flag& Flag::needs(const std::string& other) {
  option_->needs(other);
  return *this;
}

Flag& Flag::excludes(const std::string& other) {
  option_->excludes(other);
  return *this;
}

Flag& Flag::help(const std::string& text) {
  option_->description(text);
  return *this;
}

Flag& Flag::more_help(const std::string& text) { return help(option_->get_description() + ' ' + text); }

Flag& Flag::under(const std::string& heading) {
  heading_ = heading;
  return *this;
}

Flag& Flag::default_help(const std::string& sentence) {
  default_help_ = sentence;
  return *this;
}

Flag& Flag::placeholder(const std::string& text) {
  option_->type_name(text);
  return *this;
}

Flag& Flag::shown_default(const std::string& text) {
  option_->default_str(text);
  return *this;
}

Flag& Flag::within(double least, double most) {
  const std::string bounds = fmt::format("{} to {}", least, most);
  option_->check([least, most, bounds](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    if (least <= number && number <= most) return std::string();
    return fmt::format("'{}' is not a number from {}", text, bounds);
  });
  if (most < 1e6) bounds_ = bounds;  // A larger bound only guards against nonsense.
  return *this;
}

Flag& Flag::spelling(const std::function<std::string(std::string)>& spell) {
  option_->transform(spell);
  return *this;
}

Flag& Flag::with_commas() {
  option_->delimiter(',');
  return *this;
}

Flag& Flag::in_one_word() {
  option_->allow_extra_args(false);
  return *this;
}

Flag& Flag::writes(const Output& kind) {
  option_->type_name(kind.placeholder);
  output_ = kind;
  return *this;
}

Flag& Flag::replaceable() {
  replaceable_ = true;
  return *this;
}

Flag& Flag::incidental() {
  role_ = Role::incidental;
  return *this;
}

Flag& Flag::unsaved() {
  role_ = Role::unsaved;
  return *this;
}

Flag& Flag::idle_without(const std::string& other) {
  idle_without_ = other;
  return *this;
}

std::string Flag::name() const { return option_->get_single_name(); }
const Words& Flag::values() const { return option_->results(); }
std::string Flag::value() const {
  return given() ? fmt::to_string(fmt::join(values(), ",")) : shown_default();
}
std::string Flag::shown_default() const { return option_->get_default_str(); }
std::string Flag::placeholder() const { return option_->get_type_name(); }
bool Flag::is_positional() const { return option_->get_positional(); }
bool Flag::is_required() const { return option_->get_required(); }
bool Flag::is_toggle() const { return option_->get_expected_min() == 0; }

bool Flag::is_excluded() const { return !std::ranges::all_of(option_->get_excludes(), &CLI::Option::empty); }

bool Flag::is_input() const {
  const std::string kind = placeholder();
  return !output_ && (kind == "FILE" || kind == "DIR" || kind == "PATH");
}

Flag::Role Flag::role() const {
  return role_ == Role::decisive && (output_ || is_input()) ? Role::incidental : role_;
}

void Flag::give(const Words& values, const std::string& name) try {
  // A toggle's other name, such as no-antialias, turns its value round.
  option_->add_result(is_toggle() && values.size() == 1 ? Words{option_->get_flag_value(name, values[0])}
                                                        : values);
  option_->run_callback();
} catch (const CLI::ParseError& error) {
  throw std::invalid_argument(error.what());
}

}  // namespace millstream::command
