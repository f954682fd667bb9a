#pragma once

#include "commands.hpp"

namespace millstream::command {

struct Invocation {
  Command command;
  Common common;
};

/// False if it has printed the help or the version. Throws std::invalid_argument for wrong usage.
bool parse_flags(int argc, const char* const* argv, Invocation& invocation);

}  // namespace millstream::command
