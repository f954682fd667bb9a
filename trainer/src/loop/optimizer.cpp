#include "millstream/trainer/optimizer.hpp"

#include "millstream/model/backward.hpp"

namespace millstream {
namespace {

/// Adds the update of one parameter to a net.
class UpdateBuilder {
 public:
  UpdateBuilder(Net& net, Scope& scope, const Parameter& parameter, const Restraints& restraints)
      : net_(&net),
        scope_(&scope),
        parameter_(&parameter),
        restraints_{restraints.l2, parameter.clip != 0 ? parameter.clip : restraints.clip},
        gradient_(gradient_name(parameter.name)),
        rows_(parameter.rows) {}

  template <class Rule>
  void operator()(Rule rule) {
    constexpr bool rests_without_gradient = std::same_as<Rule, Sgd> || std::same_as<Rule, AdaGrad>;
    if (!rows_.empty() && (!rests_without_gradient || restraints_.l2 != 0)) complete_gradient();
    rule.rate *= parameter_->rate;
    net_->add(update(parameter_->name, rule));
  }

 private:
  void complete_gradient() {
    net_->add(ops::scatter_rows(gradient_, rows_, gradient_ + "@WHOLE", parameter_->shape[0]));
    gradient_ += "@WHOLE";
    rows_.clear();
  }

  std::string zeros(const std::string& name) {
    Variable& state = scope_->create(name);
    state.resize(parameter_->shape);
    state.fill(0);
    return name;
  }

  Operator update(ops::Name name, const Sgd& rule) {
    return ops::sgd(name, gradient_, rule, restraints_, rows_);
  }
  Operator update(ops::Name name, const AdaGrad& rule) {
    return ops::adagrad(name, gradient_, zeros(name + "@SQUARE"), rule, restraints_, rows_);
  }
  Operator update(ops::Name name, const Momentum& rule) {
    return ops::momentum(name, gradient_, zeros(name + "@VELOCITY"), rule, restraints_);
  }
  Operator update(ops::Name name, const Adam& rule) {
    return ops::adam(name, gradient_, zeros(name + "@MEAN"), zeros(name + "@SQUARE"), rule, restraints_);
  }

  Net* net_;
  Scope* scope_;
  const Parameter* parameter_;
  Restraints restraints_;
  std::string gradient_;
  std::string rows_;
};

}  // namespace

Net optimizer_net(Network& network, const Optimizer& optimizer, const Restraints& restraints) {
  detail::require(!network.loss().values.empty(), "a network needs a loss to be trained");
  Net net;
  for (const Parameter& parameter : network.parameters()) {
    if (parameter.rate != 0 && network.scope().contains(gradient_name(parameter.name)))
      std::visit(UpdateBuilder(net, network.scope(), parameter, restraints), optimizer);
  }
  return net;
}

}  // namespace millstream
