#pragma once

#include "flags/commands.hpp"

// What `eval` and `infer` do with the question-answering model, and what its commands share.
namespace millstream::command {

void evaluate(Gnr& gnr, const Eval& flags, const Common& common, Report& report);
Report answer(Gnr& gnr, const Infer& flags, const Common& common);

/// `path` itself or, if it is a whole prepared folder, its samples of that `set`.
std::string gnr_input(const std::string& path, const char* set);

}  // namespace millstream::command
