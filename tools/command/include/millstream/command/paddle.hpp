#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/command/flags.hpp"

namespace millstream::command {

/// How one of PaddlePaddle's programs words its log and names its checkpoints.
///
/// Each text is a format string, in which `{p}` is the pass and `{b}` the batch. A line may also hold
/// `{samples}`, `{cost}`, `{error}` and `{metrics}`. A name may hold `{test}`, the cost on the test data.
struct PaddleWording {
  /// The line for a logged batch.
  const char* batch = "Pass {p}, Batch {b}, Cost {cost:.6f}";
  /// The line for a test within a pass.
  const char* test = "Test {p}, Cost {cost:.6f}, Eval {metrics}";
  /// The line for the test at the end of a pass.
  const char* end_test = test;
  /// What follows `Job::archive` in the name of a checkpoint within a pass.
  const char* label = "{p}_batch_{b}";
  /// What follows `Job::archive` in the name of the checkpoint at the end of a pass.
  const char* end_label = "{p}";
  /// The first batch of a pass that can be logged, tested or saved.
  std::int64_t first_batch = 0;
};

/// The training program that `--preset paddle` imitates.
struct PaddleProgram {
  const char* settings = "";  ///< The program's settings, in the TOML that `--config` takes.
  PaddleWording wording;
  /// Returns the settings that name the folder of a run without `--out`. If it is null, the folder is the
  /// `out` in `settings`.
  std::vector<Setting> (*folder)(Flags& flags) = nullptr;
};

/// Adds `--preset`, which takes one of `names`.
Flag& add_preset(Flags& flags, std::string& preset, const Words& names = {"paddle"});

}  // namespace millstream::command
