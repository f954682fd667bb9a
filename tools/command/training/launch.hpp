#pragma once

#include "millstream/command/common.hpp"

namespace millstream::command {

/// Joins the processes that were launched with this one.
void join_ranks(Common& common);

}  // namespace millstream::command
