#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "millstream/trainer/trainer.hpp"

namespace millstream::detail {

/// How many updates the two sums hold, and the bounds on a window's length.
struct AverageWindow {
  std::int64_t count = 0;
  std::int64_t old_count = 0;
  std::int64_t shortest = 0;
  std::int64_t longest = 0;
};

/// PaddlePaddle's model average: the sums of the weights over the last whole window and over this one.
class Averager {
 public:
  /// The counts are kept in `window`, which must outlive it.
  Averager(Network& network, const ModelAverage& options, AverageWindow& window);

  void after_update(std::int64_t updates);
  void after_pass(std::int64_t updates, std::int64_t updates_in_pass);

  /// By parameter. Empty before the first update.
  std::map<std::string, Tensor> means() const;
  /// The variables that a checkpoint must keep besides the means.
  std::vector<std::string> variables() const;

 private:
  Scope* scope_;
  ModelAverage options_;
  AverageWindow* window_;
  std::vector<std::string> parameters_;
  Net accumulate_;
  Net roll_over_;
};

}  // namespace millstream::detail
