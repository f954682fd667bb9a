#pragma once

#include <span>
#include <vector>

#include "millstream/command/model.hpp"

// The verbs that belong to no one model. The models must outlive their actions.
namespace millstream::command {

/// The whole tree: these verbs, and those of the models. `arguments` is the command line.
std::vector<Verb> all_verbs(const std::vector<Model>& models, std::span<const char* const> arguments);

Action declare_read_images(Flags& flags, Reading& reading);
Action declare_index(Flags& flags);
Action declare_eval(Flags& flags, const std::vector<Model>& models);
Action declare_infer(Flags& flags, const std::vector<Model>& models);
Action declare_inspect(Flags& flags, const std::vector<Model>& models);
Action declare_export(Flags& flags, const std::vector<Model>& models);
Action declare_doctor(Flags& flags);

}  // namespace millstream::command
