#include "narrator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "millstream/command/log.hpp"

namespace millstream::command {
namespace {

class PaddleNarrator final : public Narrator {
 public:
  PaddleNarrator(const Training& flags, const Trainer& trainer)
      : log_period_(flags.log_period), trainer_(&trainer), wording_(&flags.paddle.wording) {}

  bool is_due(std::int64_t period, Moment now) const override {
    return period > 0 && now.batch >= wording_->first_batch && now.batch % period == 0;
  }

  std::string label(Moment now, std::optional<double> test_cost) const override {
    return fmt::format(fmt::runtime(now.ends_pass ? wording_->end_label : wording_->label),
                       fmt::arg("p", now.pass), fmt::arg("b", now.batch),
                       fmt::arg("test", test_cost ? fmt::format("-test-{:.6f}", *test_cost) : ""));
  }

  void say(const std::string& lines) override { log_lines(lines); }

  void tell_training(Moment now, const Scores& scores) override {
    if (!now.ends_pass && is_due(log_period_, now)) tell(wording_->batch, now, scores);
  }

  void tell_test(Moment now, const Scores& scores) override {
    tell(now.ends_pass ? wording_->end_test : wording_->test, now, scores);
  }

 private:
  void tell(const char* wording, Moment now, const Scores& scores) const {
    std::map<std::string, double> values = scores.metrics.values();
    std::vector<std::string> metrics;
    metrics.reserve(values.size());
    for (const auto& [name, value] : values) metrics.push_back(fmt::format("'{}': {:.6f}", name, value));
    log(fmt::format(fmt::runtime(wording), fmt::arg("p", now.pass), fmt::arg("b", now.batch),
                    fmt::arg("samples", trainer_->samples()), fmt::arg("cost", scores.cost().value_or(NAN)),
                    fmt::arg("error", 1 - values["accuracy"]),
                    fmt::arg("metrics", fmt::format("{{{}}}", fmt::join(metrics, ", ")))));
  }

  std::int64_t log_period_;
  const Trainer* trainer_;
  const PaddleWording* wording_;
};

}  // namespace

std::unique_ptr<Narrator> paddle_narrator(const Training& flags, const Trainer& trainer) {
  return std::make_unique<PaddleNarrator>(flags, trainer);
}

}  // namespace millstream::command
