#pragma once

#include <optional>

#include "commands.hpp"

namespace millstream::command {

struct Invocation {
  Command command;
  Common common;
};

/// Gives nothing if it has printed the help or the version. Throws std::invalid_argument for wrong usage.
std::optional<Invocation> parse_flags(int argc, const char* const* argv);

}  // namespace millstream::command
