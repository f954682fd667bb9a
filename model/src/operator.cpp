#include "millstream/model/operator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "millstream/pipeline/detail/trace.hpp"
#include "millstream/pipeline/error.hpp"
#include "operation.hpp"

namespace millstream {
namespace {

std::string describe(std::span<const Binding> bindings) {
  std::vector<std::string> parts;
  for (const Binding& binding : bindings)
    parts.push_back(fmt::format("{}[{}]", binding.slot, binding.variable));
  std::ranges::sort(parts, {}, [](std::string_view part) { return part.substr(0, part.find('[')); });
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace

Operator::Operator(std::string type, std::vector<Binding> inputs, std::vector<Binding> outputs,
                   std::shared_ptr<const detail::Operation> operation)
    : type_(std::move(type)),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      operation_(std::move(operation)) {}

void Operator::infer_shapes(Scope& scope) const {
  const Step step;
  const detail::Call call(*this, is_gradient_, scope, step);
  if (!is_gradient_) return operation_->infer(call);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (call.wants_gradient(i)) call.in_gradient(i);
  }
}

void Operator::run(Scope& scope, const Step& step) const {
  const detail::TraceRange range(type_);
  infer_shapes(scope);
  const detail::Call call(*this, is_gradient_, scope, step);
  is_gradient_ ? operation_->backward(call) : operation_->forward(call);
}

Operator Operator::gradient(const std::vector<std::string>& of_outputs,
                            const std::vector<std::string>& of_inputs) const {
  detail::require(!is_gradient_, "a gradient operator has no gradient");
  detail::require(of_outputs.size() == outputs_.size() && of_inputs.size() == inputs_.size(),
                  "a gradient operator needs one name for each input and output");
  Operator result(type_ + "_grad", inputs_, {}, operation_);
  result.is_gradient_ = true;
  result.inputs_.insert(result.inputs_.end(), outputs_.begin(), outputs_.end());
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    result.inputs_.push_back({outputs_[i].slot + "@GRAD", of_outputs[i]});
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    result.outputs_.push_back({inputs_[i].slot + "@GRAD", of_inputs[i]});
  return result;
}

std::string to_string(const Operator& op) {
  return fmt::format("Op({}), inputs:{}, outputs:{}.", op.type(), describe(op.inputs()),
                     describe(op.outputs()));
}

void Net::run(Scope& scope, const Step& step) const {
  for (const Operator& op : operators_) op.run(scope, step);
}

Net Net::leading_to(const std::string& variable) const {
  std::set<std::string> needed{variable};
  Net part;
  for (const Operator& op : std::views::reverse(operators_)) {
    if (std::ranges::none_of(op.outputs(), [&](const Binding& out) { return needed.contains(out.variable); }))
      continue;
    for (const Binding& input : op.inputs()) needed.insert(input.variable);
    part.add(op);
  }
  std::ranges::reverse(part.operators_);
  return part;
}

bool Net::reads(const std::string& variable) const {
  return std::ranges::any_of(operators_, [&](const Operator& op) {
    return std::ranges::count(op.inputs(), variable, &Binding::variable) > 0;
  });
}

}  // namespace millstream
