#include "narrator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "progress.hpp"
#include "report.hpp"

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

/// How one of PaddlePaddle's programs words its lines and names its checkpoints.
struct PaddleWording {
  const char* batch;
  const char* test;      // In the course of a pass,
  const char* end_test;  // and at its end.
  const char* label;
  const char* end_label;
  std::int64_t first_batch = 0;  // Nothing is due before it.
};

const PaddleWording& paddle_wording(const std::string& model) {
  constexpr const char* mlp_test =
      "Test {p}, Cost {cost:.6f}, {{'classification_error_evaluator': {error:.6f}}}";
  constexpr const char* ocr_test = "Test {p}, Cost {cost:.6f}, Eval {metrics}";
  constexpr const char* ctr_test = "Test {p}-{b}, Cost {cost:.6f}, {metrics}";
  static const std::map<std::string, PaddleWording> wordings{
      {"mlp",
       {"Pass {p}, Batch {b}, Cost {cost:.6f}, {{'classification_error_evaluator': {error:.6f}}}", mlp_test,
        mlp_test, "{p}_batch_{b}", "{p}"}},
      {"mlp-graph",
       {"pass[{p}] batch_id[{b}]", "cost={cost:.6f} error_rate={error:.6f}", mlp_test, "{p}_batch_{b}",
        "{p}"}},
      {"ocr",
       {"Pass {p}, batch {b}, Samples {samples}, Cost {cost:.6f}, Eval {metrics}", ocr_test, ocr_test,
        "{p:05}_batch_{b}", "{p:05}"}},
      {"gnr",
       {"Pass {p}, Batch {b}, Cost {cost:.6f}", ocr_test, ocr_test, "checkpoint_param.latest", "pass_{p:05}",
        1}},
      {"ctr",
       {"Pass {p}, Samples {samples}, Cost {cost:.6f}, {metrics}", ctr_test, ctr_test, "{p}-batch-{b}{test}",
        "{p}-batch-{b}{test}"}}};
  return wordings.at(model);
}

class PaddleNarrator final : public Narrator {
 public:
  PaddleNarrator(const Training& flags, const Trainer& trainer, const std::string& model)
      : log_period_(flags.log_period), trainer_(&trainer), wording_(&paddle_wording(model)) {}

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

std::unique_ptr<Narrator> own_narrator(const Training& flags, const Trainer& trainer,
                                       std::uint64_t samples_per_pass) {
  return std::make_unique<OwnNarrator>(flags, trainer, samples_per_pass);
}

std::unique_ptr<Narrator> paddle_narrator(const Training& flags, const Trainer& trainer,
                                          const std::string& model) {
  return std::make_unique<PaddleNarrator>(flags, trainer, model);
}

}  // namespace millstream::command
