#include "translation.hpp"

#include <algorithm>
#include <array>

namespace millstream::command {
namespace {

using Integers = OnnxGraph::Integers;

/// Less than any activation, but far enough from overflowing for the layers that follow.
constexpr float below_all = -1e9F;

/// Appends the transpose of a matrix that has `columns` columns.
void append_transposed(std::span<const float> matrix, std::size_t columns, std::vector<float>& out) {
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t at = column; at < matrix.size(); at += columns) out.push_back(matrix[at]);
  }
}

bool feeds_a_gru(const Operator& op, const Net& net) {
  return std::ranges::any_of(net.operators(), [&op](const Operator& next) {
    return next.type() == "gru" && next.inputs()[0].variable == op.outputs()[0].variable;
  });
}

}  // namespace

void OnnxTranslation::feed(const std::string& value, const std::string& columns) {
  values_[network_->inputs().front().name] = value;
  columns_ = columns;
}

std::string OnnxTranslation::compute(const std::string& variable) {
  const Net net = network_->forward_net().leading_to(variable);
  for (const Operator& op : net.operators()) {
    const std::string& result = op.outputs()[0].variable;
    if (op.type() == "mul" && feeds_a_gru(op, net)) {
      projections_.emplace(result, op);
    } else {
      values_[result] = translate(op);
    }
  }
  return values_.at(variable);
}

std::string OnnxTranslation::translate(const Operator& op) {
  const Attributes& stated = op.attributes();
  if (op.type() == "to_float") return data(op);
  if (op.type() == "conv2d") return convolution(op);
  if (op.type() == "gru") return gru(op, std::get<attributes::Recurrence>(stated));
  if (op.type() == "mul") return graph_->node("MatMul", {data(op), parameter(op, 1, true)});
  if (op.type() == "add") {
    std::vector<std::string> terms(op.inputs().size());
    for (std::size_t input = 0; input < terms.size(); ++input) terms[input] = data(op, input);
    return graph_->node("Sum", terms);
  }
  if (op.type() == "columns_to_frames") {
    const std::string turned = graph_->node("Transpose", {data(op)}, {{"perm", Integers{3, 0, 1, 2}}});
    return graph_->node("Reshape", {turned, graph_->integers({0, 0, -1})});
  }
  if (const auto* pool = std::get_if<attributes::Pooling>(&stated)) return pooling(op, pool->window);
  if (const auto* function = std::get_if<attributes::Activate>(&stated))
    return activated(data(op), function->function);
  if (const auto* bias = std::get_if<attributes::AddBias>(&stated))
    return activated(graph_->node("Add", {data(op), parameter(op, 1, false)}), bias->then);
  if (const auto* norm = std::get_if<attributes::BatchNorm>(&stated)) {
    // ONNX takes the shift before the statistics, and has the same epsilon.
    return activated(
        graph_->node("BatchNormalization", {data(op), parameter(op, 1, false), parameter(op, 4, false),
                                            parameter(op, 2, false), parameter(op, 3, false)}),
        norm->then);
  }
  throw Error("the operator '" + op.type() + "' cannot be exported");
}

std::string OnnxTranslation::activated(const std::string& x, Activation activation) {
  constexpr std::array types{"", "Relu", "Tanh", "Sigmoid", "Softmax"};
  return activation == Activation::none ? x
                                        : graph_->node(types.at(static_cast<std::size_t>(activation)), {x});
}

std::string OnnxTranslation::convolution(const Operator& op) {
  const std::int64_t border = network_->scope()[op.inputs()[1].variable].shape().back() / 2;
  return graph_->node("Conv", {with_padding(data(op), 0), parameter(op, 1, true), parameter(op, 2, false)},
                      {{"pads", Integers(4, border)}});
}

std::string OnnxTranslation::pooling(const Operator& op, ops::Window window) {
  const auto pooled = [this](const std::string& x, const Integers& size) {
    return graph_->node("MaxPool", {x}, {{"kernel_shape", size}, {"strides", size}, {"ceil_mode", 1}});
  };
  if (window.width == 1) return window.height == 1 ? data(op) : pooled(data(op), {window.height, 1});
  std::string result = pooled(with_padding(data(op), below_all), {window.height, window.width});
  columns_ = pooled(columns_, {1, window.width});
  return result;
}

/// ONNX's update gate keeps the state where ours replaces it, so its weights change their signs.
std::string OnnxTranslation::gru(const Operator& op, const attributes::Recurrence& recurrence) {
  const Operator& projection = projections_.at(op.inputs()[0].variable);
  std::vector<float> bias = values(op, 2);
  const std::size_t units = bias.size() / 3;
  std::vector<float> of_input;
  append_transposed(values(projection, 1), 3 * units, of_input);
  const std::vector<float> recurrent = values(op, 1);
  std::vector<float> of_state;
  append_transposed(std::span(recurrent).first(2 * units * units), 2 * units, of_state);
  append_transposed(std::span(recurrent).last(units * units), units, of_state);
  for (std::vector<float>* weights : {&of_input, &of_state, &bias}) {
    for (float& weight : std::span(*weights).first(weights->size() / 3)) weight = -weight;
  }
  bias.resize(6 * units);

  const auto hidden = static_cast<std::int64_t>(units);
  const std::string count =
      graph_->node("ReduceSum", {columns_, graph_->integers({1, 2, 3})}, {{"keepdims", 0}});
  const std::string states = graph_->node(
      "GRU",
      {data(projection), graph_->floats(of_input, {1, 3 * hidden, std::ssize(of_input) / (3 * hidden)}),
       graph_->floats(of_state, {1, 3 * hidden, hidden}), graph_->floats(bias, {1, 6 * hidden}),
       graph_->node("Cast", {count}, {{"to", OnnxGraph::int32_type}})},
      {{"hidden_size", hidden},
       {"direction", recurrence.reverse ? "reverse" : "forward"},
       {"activations", std::vector<std::string>{"Sigmoid", recurrence.bounded ? "Tanh" : "Relu"}}});
  return graph_->node("Squeeze", {states, graph_->integers({1})});
}

std::string OnnxTranslation::with_padding(const std::string& images, float fill) {
  return graph_->node("Where", {graph_->node("Cast", {columns_}, {{"to", OnnxGraph::bool_type}}), images,
                                graph_->floats({fill}, {})});
}

const std::string& OnnxTranslation::data(const Operator& op, std::size_t input) const {
  return values_.at(op.inputs()[input].variable);
}

std::vector<float> OnnxTranslation::values(const Operator& op, std::size_t input) const {
  const Tensor tensor = network_->scope()[op.inputs()[input].variable].read();
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

std::string OnnxTranslation::parameter(const Operator& op, std::size_t input, bool keeps_shape) {
  const Variable& variable = network_->scope()[op.inputs()[input].variable];
  return graph_->floats(values(op, input), keeps_shape ? variable.shape() : Shape{variable.size()});
}

}  // namespace millstream::command
