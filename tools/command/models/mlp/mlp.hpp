#pragma once

#include "millstream/command/model.hpp"

namespace millstream::command {

Model mlp_model();
Model mlp_graph_model();

}  // namespace millstream::command
