#include <cmath>
#include <limits>
#include <utility>

#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream::ops {
namespace {

using detail::Call;

auto update_kernel(const Call& /*call*/, const kernels::Weights& weights, double rate, const Sgd& /*rule*/) {
  return kernels::SgdUpdate{weights, static_cast<float>(rate)};
}

auto update_kernel(const Call& call, const kernels::Weights& weights, double rate, const Momentum& rule) {
  return kernels::MomentumUpdate{weights, call.in(2).data(), static_cast<float>(rate),
                                 static_cast<float>(rule.momentum)};
}

auto update_kernel(const Call& call, const kernels::Weights& weights, double rate, const AdaGrad& rule) {
  return kernels::AdaGradUpdate{weights, call.in(2).data(), static_cast<float>(rate),
                                static_cast<float>(rule.epsilon)};
}

auto update_kernel(const Call& call, const kernels::Weights& weights, double rate, const Adam& rule) {
  const std::int64_t t = call.step().number;
  const double correction = std::sqrt(1 - std::pow(rule.beta2, t)) / (1 - std::pow(rule.beta1, t));
  return kernels::AdamUpdate{weights,
                             call.in(2).data(),
                             call.in(3).data(),
                             static_cast<float>(rate * correction),
                             static_cast<float>(1 - rule.beta1),
                             static_cast<float>(1 - rule.beta2),
                             static_cast<float>(rule.epsilon)};
}

/// Its inputs are a parameter, the gradient, the rule's state and, if the gradient is partial, its rows.
class Update final : public detail::Operation {
  void infer(const Call& call) const override {
    const bool partial = call.attributes<attributes::Update>().partial;
    const Shape& whole = call.in(0).shape();
    const std::size_t last = call.input_count() - 1;
    call.expect(!partial || whole.size() == 2, "only a matrix has rows");
    call.expect(call.in(1).shape() == (partial ? Shape{call.in(last).size(), whole[1]} : whole),
                "the gradient must have the shape of what it updates");
    for (std::size_t i = 2; i + (partial ? 1 : 0) <= last; ++i)
      call.expect(call.in(i).shape() == whole, "the state must have the parameter's shape");
  }

  void forward(const Call& call) const override {
    const kernels::Update whole = update(call);
    std::visit([&](const auto& rule) { call.backend().launch(rule, whole.size); }, whole.rule);
  }

  kernels::Update update(const Call& call) const override {
    const auto& [any_rule, restraints, partial] = call.attributes<attributes::Update>();
    const kernels::Weights weights{
        call.in(0).data(),
        call.in(1).data(),
        partial ? call.in(call.input_count() - 1).data<std::int32_t>() : nullptr,
        detail::as_matrix(call.in(0)).columns,
        restraints.clip > 0 ? static_cast<float>(restraints.clip) : std::numeric_limits<float>::infinity(),
        static_cast<float>(restraints.l2)};
    const auto kernel_for = [&](const auto& rule) {
      return kernels::Update{update_kernel(call, weights, rule.rate * call.step().rate_factor, rule),
                             call.in(1).size()};
    };
    return std::visit(kernel_for, any_rule);
  }
};

bool is_rate(double value) { return value > 0 && std::isfinite(value); }
bool is_decay(double value) { return value >= 0 && value < 1; }

template <class Rule>
Operator update(const char* type, Name parameter, Name gradient, const std::vector<Binding>& state,
                const Rule& rule, const Restraints& restraints, Name rows = {}) {
  detail::require(is_rate(rule.rate), "the learning rate must be positive");
  detail::require(restraints.l2 >= 0 && std::isfinite(restraints.l2) && restraints.clip >= 0,
                  "the L2 rate and the clipping threshold must not be negative");
  detail::require(rows.empty() || restraints.l2 == 0, "L2 moves every row, so it needs a whole gradient");
  std::vector<Binding> inputs{{"param", parameter}, {"grad", gradient}};
  std::vector<Binding> outputs{{"param_out", parameter}};
  for (const Binding& part : state) {
    inputs.push_back(part);
    outputs.push_back({part.slot + "_out", part.variable});
  }
  if (!rows.empty()) inputs.push_back({"rows", rows});
  return {type, std::move(inputs), std::move(outputs), std::make_shared<Update>(),
          attributes::Update{rule, restraints, !rows.empty()}};
}

}  // namespace

Operator sgd(Name parameter, Name gradient, const Sgd& rule, const Restraints& restraints, Name rows) {
  return update("sgd", parameter, gradient, {}, rule, restraints, rows);
}

Operator adagrad(Name parameter, Name gradient, Name square, const AdaGrad& rule,
                 const Restraints& restraints, Name rows) {
  detail::require(is_rate(rule.epsilon), "adagrad: epsilon must be positive");
  return update("adagrad", parameter, gradient, {{"square", square}}, rule, restraints, rows);
}

Operator momentum(Name parameter, Name gradient, Name velocity, const Momentum& rule,
                  const Restraints& restraints) {
  detail::require(is_decay(rule.momentum), "momentum: the momentum must be at least 0 and below 1");
  return update("momentum", parameter, gradient, {{"velocity", velocity}}, rule, restraints);
}

Operator adam(Name parameter, Name gradient, Name mean, Name square, const Adam& rule,
              const Restraints& restraints) {
  detail::require(is_rate(rule.epsilon), "adam: epsilon must be positive");
  detail::require(is_decay(rule.beta1) && is_decay(rule.beta2),
                  "adam: each beta must be at least 0 and below 1");
  return update("adam", parameter, gradient, {{"mean", mean}, {"square", square}}, rule, restraints);
}

}  // namespace millstream::ops
