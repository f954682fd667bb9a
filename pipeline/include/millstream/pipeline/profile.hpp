#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace millstream {

struct StageProfile {
  std::string name;
  std::uint64_t items = 0;  ///< Emitted, failed ones included.
  std::uint64_t bytes = 0;
  double cpu_seconds = 0;  ///< Summed over threads.
  // A map waits whenever the sequence that feeds it does, so both show the same two figures.
  double starved_seconds = 0;  ///< Waiting for the stage before it.
  double blocked_seconds = 0;  ///< Waiting for the stage after it, or for the consumer.
};

/// Where the time of a run went.
struct Profile {
  std::vector<StageProfile> stages;  ///< Each after its inputs.
  double seconds = 0;
  double waited_seconds = 0;  ///< The part of `seconds` that the consumer spent waiting.
  std::uint64_t skipped = 0;  ///< Failed samples that the consumer has passed over.

  /// Adds another run of the same chain.
  Profile& operator+=(const Profile& other);
};

/// A table with one row per stage.
std::string to_string(const Profile& profile);

}  // namespace millstream
