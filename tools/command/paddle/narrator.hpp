#pragma once

#include "output/narrator.hpp"

namespace millstream::command {

/// Tells a run as `flags.paddle` does. `flags` and `trainer` must outlive it.
std::unique_ptr<Narrator> paddle_narrator(const Training& flags, const Trainer& trainer);

}  // namespace millstream::command
