#include "narrator.hpp"

#include <fmt/format.h>

#include "progress.hpp"

namespace millstream::command {
namespace {

class OwnNarrator final : public Narrator {
 public:
  OwnNarrator(const Training& flags, const Trainer& trainer, std::uint64_t samples_per_pass)
      : passes_(flags.passes),
        trainer_(&trainer),
        progress_(flags.passes, samples_per_pass, flags.log_period, trainer.samples()) {}

  bool is_due(std::int64_t period, Moment /*now*/) const override {
    return period > 0 && trainer_->updates() % period == 0;
  }
  std::string label(Moment /*now*/, std::optional<double> /*test_cost*/) const override { return {}; }

  void say(const std::string& lines) override { progress_.say(lines); }

  void tell_training(Moment now, const Scores& scores) override {
    if (!now.ends_pass) return progress_.update({now.pass, now.batch, scores});
    say(fmt::format("pass {}/{}, train: {}", now.pass + 1, passes_, command::describe(scores)));
  }

  void tell_test(Moment now, const Scores& scores) override {
    const std::string batch = now.ends_pass ? "" : fmt::format("batch {}, ", now.batch + 1);
    say(fmt::format("pass {}/{}, {}test:  {}", now.pass + 1, passes_, batch, command::describe(scores)));
  }

 private:
  std::int64_t passes_;
  const Trainer* trainer_;
  Progress progress_;
};

}  // namespace

std::unique_ptr<Narrator> own_narrator(const Training& flags, const Trainer& trainer,
                                       std::uint64_t samples_per_pass) {
  return std::make_unique<OwnNarrator>(flags, trainer, samples_per_pass);
}

}  // namespace millstream::command
