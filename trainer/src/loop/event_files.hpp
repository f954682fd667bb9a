#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "checkpoint/json.hpp"

namespace millstream::detail {

/// TensorBoard's files in a run's folder, which hold one event for each line of metrics.jsonl. Each process
/// writes a file of its own, because a TensorBoard that is watching never reads any part of a file again.
class EventFiles {
 public:
  /// Makes the folder's events agree with the lines of `metrics`, by dropping later ones and adding those
  /// that are missing.
  EventFiles(const std::filesystem::path& folder, const std::filesystem::path& metrics);

  void add(const Json& line);

 private:
  std::filesystem::path file_;
  bool has_begun_ = false;
  std::int64_t last_step_ = 0;
};

}  // namespace millstream::detail
