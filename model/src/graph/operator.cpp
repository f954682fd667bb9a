#include "millstream/model/operator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "millstream/pipeline/detail/trace.hpp"
#include "millstream/pipeline/error.hpp"
#include "operation.hpp"
#include "update_queue.hpp"

namespace millstream {
namespace {

std::string describe(std::span<const Binding> bindings) {
  std::vector<Binding> sorted(bindings.begin(), bindings.end());
  std::ranges::sort(sorted, {}, &Binding::slot);
  std::vector<std::string> parts;
  parts.reserve(sorted.size());
  for (const Binding& binding : sorted)
    parts.push_back(fmt::format("{}[{}]", binding.slot, binding.variable));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string describe_net(std::string_view type, const std::set<std::string>& inputs,
                         const std::set<std::string>& outputs) {
  return fmt::format("Op({}), inputs:{{all[{}]}}, outputs:{{all[{}]}}.", type, fmt::join(inputs, ", "),
                     fmt::join(outputs, ", "));
}

class Nothing final : public detail::Operation {
  void infer(const detail::Call& /*call*/) const override {}
  void forward(const detail::Call& /*call*/) const override {}
};

}  // namespace

Operator detail::no_operator() { return {"@NOP@", {}, {}, std::make_shared<Nothing>()}; }

Operator::Operator(std::string type, std::vector<Binding> inputs, std::vector<Binding> outputs,
                   std::shared_ptr<const detail::Operation> operation, const Attributes& attributes)
    : type_(std::move(type)),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      operation_(std::move(operation)),
      attributes_(attributes) {}

void Operator::infer_shapes(Scope& scope) const {
  const Step step;
  const detail::Call call(*this, *operation_, is_gradient_, scope, step);
  if (!is_gradient_) return operation_->infer(call);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (call.wants_gradient(i)) call.in_gradient(i);
  }
}

void Operator::run(Scope& scope, const Step& step) const {
  const detail::TraceRange range(type_);
  infer_shapes(scope);
  const detail::Call call(*this, *operation_, is_gradient_, scope, step);
  is_gradient_ ? operation_->backward(call) : operation_->forward(call);
}

Operator Operator::gradient(const std::vector<std::string>& of_outputs,
                            const std::vector<std::string>& of_inputs) const {
  detail::require(!is_gradient_, "a gradient operator has no gradient");
  detail::require(of_outputs.size() == outputs_.size() && of_inputs.size() == inputs_.size(),
                  "a gradient operator needs one name for each input and output");
  Operator result(type_ + "_grad", inputs_, {}, operation_, attributes_);
  result.is_gradient_ = true;
  result.inputs_.insert(result.inputs_.end(), outputs_.begin(), outputs_.end());
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    result.inputs_.push_back({outputs_[i].slot + "@GRAD", of_outputs[i]});
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    result.outputs_.push_back({inputs_[i].slot + "@GRAD", of_inputs[i]});
  return result;
}

std::string to_string(const Operator& op) {
  if (op.outputs().empty()) return describe_net(op.type(), {}, {});
  return fmt::format("Op({}), inputs:{}, outputs:{}.", op.type(), describe(op.inputs()),
                     describe(op.outputs()));
}

void Net::infer_shapes(Scope& scope) const {
  for (const Operator& op : operators_) op.infer_shapes(scope);
}

void Net::run(Scope& scope, const Step& step) const {
  // On the CPU a launch costs nothing, and an update by itself is a loop that vectorises.
  if (scope.device() == Device::cpu()) {
    for (const Operator& op : operators_) op.run(scope, step);
    return;
  }
  detail::UpdateQueue queue(scope, step);
  for (const Operator& op : operators_) queue.run(op);
  queue.flush();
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

std::set<std::string> Net::inputs() const {
  std::set<std::string> read;
  for (const Operator& op : std::views::reverse(operators_)) {
    for (const Binding& output : op.outputs()) read.erase(output.variable);
    for (const Binding& input : op.inputs()) read.insert(input.variable);
  }
  return read;
}

std::set<std::string> Net::outputs() const {
  std::set<std::string> written;
  for (const Operator& op : operators_) {
    for (const Binding& output : op.outputs()) written.insert(output.variable);
  }
  written.erase(Operator::unwanted);
  return written;
}

bool Net::reads(const std::string& variable) const {
  return std::ranges::any_of(operators_, [&](const Operator& op) {
    return std::ranges::count(op.inputs(), variable, &Binding::variable) > 0;
  });
}

std::string to_string(const Net& net) {
  std::string text = describe_net(net.type(), net.inputs(), net.outputs()) + '\n';
  for (const Operator& op : net.operators()) text += fmt::format("    {}\n", to_string(op));
  return text;
}

std::string describe_variables(const Net& net, const Scope& scope) {
  std::string text = fmt::format("=============== {} ===============\n", net.type());
  for (const auto& [title, names] : {std::pair{"inputs", net.inputs()}, {"outputs", net.outputs()}}) {
    text += fmt::format("{}:\n", title);
    for (const std::string& name : names)
      text += fmt::format("    {} {}\n", name, to_string(scope[name].shape()));
  }
  return text;
}

}  // namespace millstream
