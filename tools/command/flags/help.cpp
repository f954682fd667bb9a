#include "help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <span>
#include <sstream>
#include <utility>
#include "millstream/command/request.hpp"

namespace millstream::command {
namespace {

constexpr const char* arguments_heading = "Arguments";
constexpr const char* flags_heading = "Flags";
constexpr const char* outputs_heading = "Outputs";

std::string wrapped(const std::string& text, std::size_t indent) {
  constexpr std::size_t width = 80;
  std::string lines;
  std::string line;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    // Text in backticks stays on one line.
    for (std::string more; std::ranges::count(word, '`') % 2 == 1 && words >> more;) word += ' ' + more;
    if (!line.empty() && line.size() + 1 + word.size() > width) lines += std::exchange(line, "") + '\n';
    line.append(line.empty() ? indent : 1, ' ').append(word);
  }
  return line.empty() ? lines : lines + line + '\n';
}

std::string with_full_stop(const std::string& text) {
  return text.empty() || text.ends_with('.') ? text : text + '.';
}

std::string help_paragraph(const std::string& text) { return '\n' + wrapped(with_full_stop(text), 0); }

std::string help_entry(const std::string& name, const std::string& description) {
  return fmt::format("  {}\n{}", name, wrapped(with_full_stop(description), 6));
}

/// "a, b or c"
std::string in_prose(std::span<const std::string> words, const char* conjunction) {
  if (words.size() == 1) return words.front();
  return fmt::format("{} {} {}", fmt::join(words.first(words.size() - 1), ", "), conjunction, words.back());
}

/// A command's own headings keep the order of their first flags.
Words headings_in_order(const std::list<Flag>& flags) {
  const Words shared{headings::lists,   headings::optimizer, headings::progress, headings::reading,
                     headings::general, headings::paddle,    checked_flags};
  Words order{arguments_heading, flags_heading, outputs_heading};
  for (const Flag& flag : flags) {
    const std::string heading = flag.heading();
    if (std::ranges::count(order, heading) + std::ranges::count(shared, heading) == 0)
      order.push_back(heading);
  }
  order.insert(order.end(), shared.begin(), shared.end());
  return order;
}

}  // namespace

std::string full_name_of(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  return parent == nullptr ? command.get_name() : full_name_of(*parent) + ' ' + command.get_name();
}

std::string help_on_commands(const CLI::App& parent) {
  const std::string name = full_name_of(parent);
  std::string text =
      fmt::format("Usage: {} COMMAND [FLAGS]\n", name) + help_paragraph(parent.get_description());
  text += help_paragraph(fmt::format("`{} COMMAND --help` describes a command and its flags.", name));
  text += "\nCommands:\n";
  for (const CLI::App* command : parent.get_subcommands({}))
    text += help_entry(command->get_name(), command->get_description());
  if (parent.get_parent() != nullptr) return text;
  return text + fmt::format("\n{}:\n", flags_heading) + help_entry("--version", "Prints the version.");
}

std::string Flag::label() const {
  std::string label = names_.front();
  if (is_positional())
    std::ranges::transform(label, label.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
  return label;
}

std::string Flag::synopsis() const {
  if (is_toggle()) return label();
  std::string text = is_positional() ? label() : label() + ' ' + placeholder();
  if (option_->get_items_expected_max() == 1 || text.ends_with("...")) return text;
  return text + (option_->get_delimiter() == ',' ? ",..." : "...");
}

std::string Flag::hint() const {
  const std::string& text = option_->get_description();
  return fmt::format("{}: {}", synopsis(), with_full_stop(text.substr(0, text.find(". "))));
}

std::string Flag::heading() const {
  if (is_positional()) return arguments_heading;
  if (output_) return outputs_heading;
  return heading_.empty() ? flags_heading : heading_;
}

std::string Flag::sentences_on_values() const {
  std::string text;
  if (default_help_) {
    if (!default_help_->empty()) text += ' ' + *default_help_;
  } else if (!is_toggle() && !shown_default().empty()) {
    text += fmt::format(" The default is {}.", shown_default());
  } else if (!negation_.empty()) {
    text += shown_default() == "true" ? " It is on by default." : " It is off by default.";
  }
  if (!negation_.empty()) text += fmt::format(" {} turns it off.", negation_);
  if (!bounds_.empty()) text += fmt::format(" Values range from {}.", bounds_);
  if (choices_.size() == 1) text += fmt::format(" The only choice is {}.", choices_.front());
  if (choices_.size() > 1) text += fmt::format(" The choices are {}.", in_prose(choices_, "and"));
  return text;
}

std::string Flags::description_of(const Flag& flag) const {
  Words needed;
  Words excluded;
  for (const Flag& other : flags_) {
    if (flag.option_->get_needs().contains(other.option_)) needed.push_back(other.label());
    if (flag.option_->get_excludes().contains(other.option_)) excluded.push_back(other.label());
  }
  std::string text = with_full_stop(flag.option_->get_description());
  if (flag.is_required() && !flag.is_positional()) text += " It is required.";
  if (!needed.empty()) text += fmt::format(" It needs {}.", in_prose(needed, "and"));
  if (!excluded.empty()) text += fmt::format(" It cannot be combined with {}.", in_prose(excluded, "or"));
  text += flag.sentences_on_values();
  if (flag.names_.size() > 1)
    text += fmt::format(" It is also spelt {}.", in_prose(std::span(flag.names_).subspan(1), "or"));
  return text;
}

std::string Flags::usage() const {
  std::string arguments;
  std::string named;
  for (const Flag& flag : flags_) {
    if (flag.is_required() || flag.in_usage_) {
      (flag.is_positional() ? arguments : named) += ' ' + flag.synopsis();
    } else if (flag.is_positional()) {
      arguments += fmt::format(" [{}]", flag.synopsis());
    }
  }
  return fmt::format("{}{}{} [FLAGS]", full_name_of(*verb_), arguments, named);
}

std::string Flags::help() const {
  std::string text = fmt::format("Usage: {}\n", usage()) + help_paragraph(verb_->get_description());
  for (const std::string& paragraph : paragraphs_) text += help_paragraph(paragraph);
  if (!examples_.empty()) text += '\n';
  for (const std::string& arguments : examples_)
    text += fmt::format("    {}{}{}\n", full_name_of(*verb_), arguments.empty() ? "" : " ", arguments);
  if (!result_.empty()) text += help_paragraph(fmt::to_string(fmt::join(result_, " ")));

  for (const std::string& heading : headings_in_order(flags_)) {
    std::string entries;
    for (const Flag& flag : flags_) {
      if (flag.heading() == heading) entries += help_entry(flag.synopsis(), description_of(flag));
    }
    if (!entries.empty()) text += fmt::format("\n{}:\n{}", heading, entries);
  }
  return text;
}

}  // namespace millstream::command
