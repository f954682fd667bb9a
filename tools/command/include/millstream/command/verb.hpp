#pragma once

#include <functional>
#include <string>
#include <vector>

#include "millstream/command/flags.hpp"
#include "millstream/command/report.hpp"

namespace millstream::command {

/// A verb's work, once its flags have their values.
using Action = std::function<Report(const Common&)>;

/// A word of the command line that says what to do.
struct Verb {
  std::string name;
  std::string summary;
  /// Adds the verb's flags. It is called whichever verb is chosen, so it does no work.
  std::function<Action(Flags&)> declare;
  /// The verb that the help lists it before. By default it comes after those that are there.
  std::string before;
  /// In place of `declare`: the verbs of which one must follow.
  std::vector<Verb> verbs;
};

}  // namespace millstream::command
