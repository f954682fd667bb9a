#include "millstream/command/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <stdexcept>

namespace millstream::command {
namespace {

CLI::Validator whole_number(Range range) {
  const auto check = [range](std::string& text) {
    const auto number = to_number(text);
    if (!number || *number < range.least || *number > range.most)
      return fmt::format("'{}' is not a whole number from {} to {}", text, range.least, range.most);
    text = std::to_string(*number);
    return std::string();
  };
  return {check, ""};
}

std::string spell_real(std::string& text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || *end != '\0' || !std::isfinite(number))
    return fmt::format("'{}' is not a number", text);
  text = fmt::to_string(number);
  return "";
}

std::string spell_size(std::string& text) {
  const std::string typed = text;
  try {
    CLI::AsSizeValue(false)(text);
  } catch (const CLI::ValidationError&) {
    text.clear();
  }
  if (to_number(text).value_or(0) >= 1U << 20U) return "";
  return fmt::format("'{}' is not a size such as 512M or 4G; the least is 1M", typed);
}

std::string refuse_empty_name(const std::string& name) { return name.empty() ? "the name is empty" : ""; }

}  // namespace

std::optional<std::uint64_t> to_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

Flags::Flags(CLI::App& verb, Common& common) : verb_(&verb), common_(&common) {}

const std::string& Flags::verb() const { return verb_->get_name(); }

Flag& Flags::add(CLI::Option* option, const char* names) {
  return flags_.emplace_back(option, names).under(heading_);
}

Flag& Flags::parsed(const char* names, const std::function<void(const std::string&)>& set, const char* help) {
  CLI::callback_t take = [set](const CLI::results_t& words) {
    set(words.front());
    return true;
  };
  return add(verb_->add_option(names, std::move(take), help), names).placeholder("TEXT");
}

Flag& Flags::parsed_list(const char* names, const std::function<void(const Words&)>& set, const char* help) {
  return add(verb_->add_option_function(names, set, help), names).placeholder("TEXT");
}

Flag& Flags::parsed_truth(const char* names, const std::function<void(bool)>& set, const char* help) {
  return add(verb_->add_option_function<bool>(names, set, help), names).placeholder("BOOLEAN");
}

Flag& Flags::bounded(Range range, Flag& flag) {
  flag.option_->transform(whole_number(range));
  // A larger bound only guards against nonsense.
  if (range.most < 1'000'000) flag.bounds_ = fmt::format("{} to {}", range.least, range.most);
  return flag;
}

Flag& Flags::whole(const char* names, const std::function<void(std::uint64_t)>& set, const char* help,
                   Range range) {
  Flag& flag = parsed(names, [set](const std::string& text) { set(std::stoull(text)); }, help);
  return bounded(range, flag).placeholder("N");
}

Flag& Flags::numbers(const char* names, std::vector<int>& values, const char* help, Range range) {
  const auto set = [&values](const Words& words) {
    values.clear();
    for (const std::string& word : words) values.push_back(std::stoi(word));
  };
  Flag& flag = bounded(range, parsed_list(names, set, help));
  return flag.with_commas().placeholder("N,...").shown_default(fmt::to_string(fmt::join(values, ",")));
}

Flag& Flags::real(const char* names, double& value, const char* help) {
  return add(verb_->add_option(names, value, help)->transform(CLI::Validator(spell_real, "")), names)
      .placeholder("X")
      .shown_default(fmt::to_string(value));
}

Flag& Flags::bytes(const char* names, std::size_t& value, const char* help) {
  Flag& flag = parsed(names, [&value](const std::string& text) { value = std::stoull(text); }, help);
  flag.option_->transform(CLI::Validator(spell_size, ""));
  return flag.placeholder("SIZE");
}

Flag& Flags::toggle(const char* names, bool& value, const char* help) {
  return add(verb_->add_flag(names, value, help), names).shown_default(fmt::to_string(value));
}

Flag& Flags::text(const char* names, std::string& value, const char* help) {
  return parsed(names, [&value](const std::string& text) { value = text; }, help).shown_default(value);
}

Flag& Flags::texts(const char* names, Words& values, const char* help) {
  return parsed_list(names, [&values](const Words& words) { values = words; }, help);
}

Flag& Flags::among(const Words& choices, Flag& flag) {
  flag.option_->check([choices](const std::string& text) {
    if (std::ranges::count(choices, text) > 0) return std::string();
    return fmt::format("'{}' is not one of: {}", text, fmt::join(choices, ", "));
  });
  flag.choices_ = choices;
  return flag.placeholder("CHOICE");
}

Flag& Flags::choice(const char* names, std::string& value, const char* help, const Words& choices) {
  return among(choices, text(names, value, help));
}

Flag& Flags::path(const char* names, std::string& path, const char* placeholder, const char* help) {
  Flag& flag = text(names, path, help);
  flag.option_->check(refuse_empty_name);
  return flag.placeholder(placeholder).shown_default("");
}

Flag& Flags::paths(const char* names, const std::function<void(const Words&)>& set, const char* help) {
  Flag& flag = parsed_list(names, set, help);
  flag.option_->check(refuse_empty_name);
  return flag.placeholder("PATH");
}

Flag& Flags::output(const char* names, std::string& path, const Output& kind, const char* help) {
  return this->path(names, path, "", help).writes(kind);
}

Flag* Flags::find(const std::string& name) {
  const auto place =
      std::ranges::find_if(flags_, [&name](const Flag& flag) { return flag.option_->check_name(name); });
  return place == flags_.end() ? nullptr : &*place;
}

Flag& Flags::operator[](const std::string& name) {
  if (Flag* flag = find(name)) return *flag;
  throw std::logic_error(fmt::format("{} has no flag {}", verb(), name));
}

void Flags::fill_in(const std::vector<Setting>& settings) {
  std::set<const Flag*> seen;
  for (const auto& [name, values, origin] : settings) {
    std::string dashed = "--" + name;
    if (find(dashed) == nullptr) std::ranges::replace(dashed, '_', '-');
    Flag* flag = name == "config" ? nullptr : find(dashed);
    try {
      if (flag == nullptr) throw std::invalid_argument(fmt::format("there is no setting '{}'", name));
      if (!seen.insert(flag).second)
        throw std::invalid_argument(fmt::format("'{}' is set twice", flag->name()));
      if (!flag->given()) flag->give(values, name);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}: {}", origin, error.what()));
    }
  }
}

void Flags::settle() const {
  for (const auto& step : steps_) step();
}

}  // namespace millstream::command
