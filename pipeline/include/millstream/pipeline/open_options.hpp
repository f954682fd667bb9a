#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace millstream {

/// How to run one pass. Only `seed` and `pass` affect what it delivers.
struct OpenOptions {
  std::uint64_t seed = 0;
  std::uint64_t pass = 0;
  /// 0 means `available_cores()`. oneTBB's process-wide limit caps it.
  int threads = 0;
  /// Samples per message between stages. 0 sizes them from their measured cost.
  std::size_t chunk_size = 0;
  /// Each time the consumer has waited this long for one item, `on_stall` is told which stage and file
  /// hold things up. It runs on the consumer's thread, and may throw to end the run. If it is empty,
  /// the report goes to standard error.
  std::chrono::milliseconds stall_after = std::chrono::seconds(30);
  std::function<void(const std::string& report)> on_stall;
};

/// The cores that this process may use, given its affinity and its container's CPU quota.
int available_cores();

}  // namespace millstream
