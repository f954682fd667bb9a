#pragma once

#include <vector>

namespace millstream::command {

struct Model;

/// The models of the `millstream` program. Copy the list and append to it to add a model of your own.
const std::vector<Model>& standard_models();

/// Runs the command line with these models, and returns the exit status. Call it once, from `main`, because
/// it sets the process's signal handlers and its limit on threads.
///
///     int main(int argc, char** argv) { return run_program(argc, argv, standard_models()); }
int run_program(int argc, const char* const* argv, const std::vector<Model>& models);

}  // namespace millstream::command
