#pragma once

#include <list>
#include <memory>
#include <vector>

#include "millstream/command/verb.hpp"

namespace millstream::command {

/// Every verb with its flags, whose shared values go to `common`.
class CommandLine {
 public:
  CommandLine(const std::vector<Verb>& verbs, Common& common);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// Gives the chosen verb's work, which this object must outlive, or null if it has printed the help or the
  /// version. Throws std::invalid_argument for wrong usage.
  Action parse(int argc, const char* const* argv);

 private:
  struct Declared {
    Declared(CLI::App& app, Common& common) : app(&app), flags(app, common) {}

    const CLI::App* app;
    Flags flags;
    Action action;
  };

  void declare(CLI::App& parent, const std::vector<Verb>& verbs, Common& common);
  /// Null unless the command line has named a whole command.
  Declared* chosen();
  /// Throws for a word that is no command or flag, since any other complaint may only follow from that.
  Declared& checked_choice(const Words& arguments);

  std::unique_ptr<CLI::App> app_;
  std::list<Declared> declared_;
};

}  // namespace millstream::command
