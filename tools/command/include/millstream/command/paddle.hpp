#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/command/flags.hpp"

namespace millstream::command {

/// How one of PaddlePaddle's programs words its lines and names its checkpoints. Each is a format string,
/// in which {p} is the pass and {b} the batch. A line may also hold {samples}, {cost}, {error} and {metrics},
/// and a name {test}, which gives the cost on the test data.
struct PaddleWording {
  const char* batch = "Pass {p}, Batch {b}, Cost {cost:.6f}";
  const char* test = "Test {p}, Cost {cost:.6f}, Eval {metrics}";
  const char* end_test = test;  ///< At the end of a pass.
  const char* label = "{p}_batch_{b}";
  const char* end_label = "{p}";  ///< At the end of a pass.
  std::int64_t first_batch = 0;   ///< Nothing is due before it.
};

/// The training program that --preset paddle imitates.
struct PaddleProgram {
  const char* settings = "";  ///< TOML, as for --config.
  PaddleWording wording;
  /// Gives the settings that place a run which has no --out. By default that is "out" in `settings`.
  std::vector<Setting> (*folder)(Flags& flags) = nullptr;
};

void add_preset(Flags& flags, std::string& preset, const Words& names = {"paddle"});

}  // namespace millstream::command
