#include <cmath>

#include "millstream/model/operators.hpp"
#include "millstream/pipeline/error.hpp"
#include "operation.hpp"

namespace millstream::ops {
namespace {

using detail::Call;

/// Works in place on a parameter, its gradient and its state, in that order.
class Update : public detail::Operation {
  void infer(const Call& call) const override {
    call.expect_inputs_of_one_shape("the inputs must have the parameter's shape");
  }
};

class MomentumUpdate final : public Update {
 public:
  explicit MomentumUpdate(const Momentum& settings) : settings_(settings) {}

  void forward(const Call& call) const override {
    call.backend().launch(
        kernels::MomentumUpdate{call.in(0).data(), call.in(1).data(), call.in(2).data(),
                                static_cast<float>(settings_.rate * call.step().rate_factor),
                                static_cast<float>(settings_.momentum)},
        call.in(0).size());
  }

 private:
  Momentum settings_;
};

class AdamUpdate final : public Update {
 public:
  explicit AdamUpdate(const Adam& settings) : settings_(settings) {}

  void forward(const Call& call) const override {
    const Step& step = call.step();
    const double correction =
        std::sqrt(1 - std::pow(settings_.beta2, step.number)) / (1 - std::pow(settings_.beta1, step.number));
    call.backend().launch(
        kernels::AdamUpdate{call.in(0).data(), call.in(1).data(), call.in(2).data(), call.in(3).data(),
                            static_cast<float>(settings_.rate * step.rate_factor * correction),
                            static_cast<float>(1 - settings_.beta1), static_cast<float>(1 - settings_.beta2),
                            static_cast<float>(settings_.epsilon)},
        call.in(0).size());
  }

 private:
  Adam settings_;
};

bool is_rate(double value) { return value > 0 && std::isfinite(value); }
bool is_decay(double value) { return value >= 0 && value < 1; }

}  // namespace

Operator momentum(Name parameter, Name gradient, Name velocity, const Momentum& settings) {
  detail::require(is_rate(settings.rate), "momentum: the learning rate must be positive");
  detail::require(is_decay(settings.momentum), "momentum: the momentum must be at least 0 and below 1");
  return {"momentum",
          {{"param", parameter}, {"grad", gradient}, {"velocity", velocity}},
          {{"param_out", parameter}, {"velocity_out", velocity}},
          std::make_shared<MomentumUpdate>(settings)};
}

Operator adam(Name parameter, Name gradient, Name mean, Name square, const Adam& settings) {
  detail::require(is_rate(settings.rate) && is_rate(settings.epsilon),
                  "adam: the learning rate and epsilon must be positive");
  detail::require(is_decay(settings.beta1) && is_decay(settings.beta2),
                  "adam: each beta must be at least 0 and below 1");
  return {"adam",
          {{"param", parameter}, {"grad", gradient}, {"mean", mean}, {"square", square}},
          {{"param_out", parameter}, {"mean_out", mean}, {"square_out", square}},
          std::make_shared<AdamUpdate>(settings)};
}

}  // namespace millstream::ops
