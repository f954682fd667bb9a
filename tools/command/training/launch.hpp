#pragma once

#include <string>

#include "millstream/command/flags.hpp"

namespace millstream::command {

/// Joins the processes that were launched with this one.
void join_ranks(Common& common);

/// Adds --stuck-minutes, which takes effect after the steps that `flags` has so far.
void add_stuck_minutes(Flags& flags);

/// What goes before a command to start it on as many ranks again, such as "mpirun -np 2 ".
std::string launcher_of(const Ranks& ranks);

}  // namespace millstream::command
