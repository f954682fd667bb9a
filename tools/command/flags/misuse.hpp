#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "millstream/command/flags.hpp"

// What the command says about a command line that it cannot take.
namespace millstream::command {

/// Wrong usage, with a better way out than to read the help.
class Misuse : public std::invalid_argument {
 public:
  Misuse(const std::string& cause, const std::string& hint)
      : std::invalid_argument(cause), hint_(std::make_shared<const std::string>(hint)) {}

  const std::string& hint() const noexcept { return *hint_; }

 private:
  std::shared_ptr<const std::string> hint_;  // Shared, because copying an exception must not throw.
};

/// The innermost command that the command line has chosen.
const CLI::App& chosen_in(const CLI::App& program);

/// Throws unless the command line starts with the whole name of a command.
void expect_a_command(const CLI::App& program);
/// Throws if the command line has a word that `command`, whose flags these are, did not take.
void refuse_leftovers(const CLI::App& command, Flags& flags, const Words& arguments);
/// Throws if a required flag is missing.
void expect_required_flags(const Flags& flags);
/// Rewords the parser's `complaint` that a flag has no value or too many.
[[noreturn]] void refuse_number_of_values(Flags& flags, const std::string& complaint);

}  // namespace millstream::command
