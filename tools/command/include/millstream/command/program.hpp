#pragma once

#include <vector>

namespace millstream::command {

struct Model;

/// The table of the models that `millstream` has.
const std::vector<Model>& standard_models();

/// Runs the command with these models, and returns its exit status. Call it once, from `main`: it sets the
/// process's signal handlers and its limit on threads.
int run_program(int argc, const char* const* argv, const std::vector<Model>& models);

}  // namespace millstream::command
