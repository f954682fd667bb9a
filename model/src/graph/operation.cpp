#include "operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace millstream::detail {

Call::Call(const Operator& op, const Operation& operation, bool is_gradient, Scope& scope, const Step& step)
    : op_(&op),
      operation_(&operation),
      scope_(&scope),
      step_(&step),
      inputs_(op.inputs()),
      outputs_(op.outputs()) {
  if (!is_gradient) return;
  // A gradient reads the forward inputs, then the forward outputs, then the gradients of those.
  in_gradients_ = op.outputs();
  inputs_ = op.inputs().first(in_gradients_.size());
  out_gradients_ = op.inputs().last((op.inputs().size() - inputs_.size()) / 2);
  outputs_ = op.inputs().subspan(inputs_.size(), out_gradients_.size());
}

const Variable& Call::out_gradient(std::size_t index) const {
  const Variable& gradient = (*scope_)[out_gradients_[index].variable];
  expect(gradient.shape() == out(index).shape(), "a gradient must have the shape of its variable");
  return gradient;
}

bool Call::wants_gradient(std::size_t input) const {
  return in_gradients_[input].variable != Operator::unwanted;
}

Variable& Call::in_gradient(std::size_t index) const {
  const Shape shape = operation_->gradient_shape(*this, index);
  if (!wants_gradient(index)) return scratch_variable(in_gradients_[index].slot, shape, DType::float32);
  Variable& gradient = scope_->create(in_gradients_[index].variable);
  gradient.resize(shape);
  return gradient;
}

Variable& Call::scratch_variable(const std::string& name, const Shape& shape, DType dtype) const {
  Variable& variable = scope_->create(outputs_.front().variable + "@SCRATCH@" + name);
  variable.resize(shape, dtype);
  return variable;
}

const std::int32_t* Call::upload(const char* name, std::vector<std::int32_t> numbers) const {
  Variable& variable = scratch_variable(name, {std::ssize(numbers)}, DType::int32);
  assign(variable, std::move(numbers));
  return variable.data<std::int32_t>();
}

std::vector<std::int32_t> Call::download(std::size_t input) const {
  const std::optional<Tensor>& known = known_values(in(input));
  const Tensor values = known ? *known : in(input).read();
  return {values.values<std::int32_t>().begin(), values.values<std::int32_t>().end()};
}

std::vector<std::int32_t> Call::download_offsets(std::size_t input, Index rows) const {
  std::vector<std::int32_t> offsets = download(input);
  expect(
      !offsets.empty() && offsets.front() == 0 && offsets.back() == rows && std::ranges::is_sorted(offsets),
      "offsets must rise from 0 to the number of rows");
  return offsets;
}

void Call::expect(bool condition, const char* requirement) const {
  if (condition) return;
  std::string message = fmt::format("{}: {}", op_->type(), requirement);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    message += fmt::format("; '{}' is {} {}", inputs_[i].variable, to_string(in(i).dtype()),
                           to_string(in(i).shape()));
  }
  throw std::invalid_argument(message);
}

void Call::expect_inputs_of_one_shape(const char* requirement) const {
  for (std::size_t i = 1; i < inputs_.size(); ++i) expect(in(i).shape() == in(0).shape(), requirement);
}

void Operation::backward(const Call& call) const { call.expect(false, "there is no such gradient"); }

kernels::Update Operation::update(const Call& /*call*/) const {
  throw std::invalid_argument("the operator is not an update");
}

std::vector<Binding> numbered(const std::vector<std::string>& variables) {
  std::vector<Binding> bindings;
  bindings.reserve(variables.size());
  for (const std::string& variable : variables)
    bindings.push_back({fmt::format("X{}", bindings.size()), variable});
  return bindings;
}

Matrix as_matrix(const Variable& variable) {
  const Index columns = variable.shape().empty() ? 1 : variable.shape().back();
  return {variable.data(), columns > 0 ? variable.size() / columns : 0, columns};
}

void assign(Variable& variable, std::vector<std::int32_t> numbers) {
  const Shape shape{std::ssize(numbers)};
  const Tensor values = Tensor::from(std::move(numbers), shape);
  variable.assign(values);
  known_values(variable) = values;
}

void copy(const Call& call, const Variable& from, const Variable& to) {
  call.backend().copy(to.data(), from.data(), from.size() * sizeof(float));
}

}  // namespace millstream::detail
