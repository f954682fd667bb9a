#pragma once

#include <functional>
#include <string>
#include <vector>

#include "millstream/command/flags.hpp"
#include "millstream/command/report.hpp"

namespace millstream::command {

/// The work of a command, which runs once its flags have their values.
using Action = std::function<Report(const Common&)>;

/// A word of the command line that chooses a command, such as `export`, or `table` after `prepare`.
struct Verb {
  std::string name;     ///< The word as it is typed.
  std::string summary;  ///< One sentence for the list of commands, which also opens the command's help.
  /// Adds the command's flags and help, and returns its work. Every run of the program calls it, whichever
  /// command is chosen, so it must do no work itself.
  std::function<Action(Flags&)> declare;
  /// The name of the verb that the help lists this verb before. By default, it is listed last.
  std::string before;
  /// The verbs of which one must follow this verb. A verb has either these or `declare`.
  std::vector<Verb> verbs;
};

}  // namespace millstream::command
