#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "millstream/trainer/events.hpp"

namespace millstream::command {

/// Shows on standard error how training is going: as a bar on a terminal, and elsewhere as a line for
/// every `log_period` batches.
class Progress {
 public:
  /// `done` counts the samples from before a run was resumed.
  Progress(std::int64_t passes, std::uint64_t samples_per_pass, std::int64_t log_period,
           std::uint64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase_bar(); }

  void update(const EndIteration& batch);
  /// Prints lines that stay.
  void say(const std::string& lines);

  double seconds() const;
  std::uint64_t samples() const { return samples_; }

 private:
  void draw_bar(const std::string& before, double share, const std::string& after);
  void erase_bar() noexcept;

  std::int64_t passes_;
  double total_samples_;
  double done_before_;
  std::int64_t log_period_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();

  std::uint64_t samples_ = 0;
  std::int64_t batches_ = 0;
  Scores recent_;  // Since progress was last shown.
  double shown_at_ = 0;
  bool bar_visible_ = false;
};

/// "cost 1.234567, accuracy 0.9000, ..."
std::string describe(const Scores& scores);

}  // namespace millstream::command
