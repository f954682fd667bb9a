#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "millstream/command/training.hpp"
#include "millstream/trainer/trainer.hpp"

namespace millstream::command {

/// A moment in a run: after a batch, or at the end of the pass that it was the last of.
struct Moment {
  std::int64_t pass = 0;
  std::int64_t batch = 0;
  bool ends_pass = false;
};

/// All that differs between our way of telling a run and that of PaddlePaddle's programs.
class Narrator {
 public:
  virtual ~Narrator() = default;

  /// Whether something that is done every `period` batches follows this one.
  virtual bool is_due(std::int64_t period, Moment now) const = 0;
  /// What a checkpoint of this moment is archived under, if anything.
  virtual std::string label(Moment now, std::optional<double> test_cost) const = 0;

  virtual void say(const std::string& lines) = 0;
  virtual void tell_training(Moment now, const Scores& scores) = 0;
  virtual void tell_test(Moment now, const Scores& scores) = 0;
};

/// `flags` and `trainer` must outlive it.
std::unique_ptr<Narrator> own_narrator(const Training& flags, const Trainer& trainer,
                                       std::uint64_t samples_per_pass);

}  // namespace millstream::command
