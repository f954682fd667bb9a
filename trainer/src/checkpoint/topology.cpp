#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>

#include "json.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "paddle_parameter.hpp"

namespace millstream {
namespace {

using detail::Json;

Json slots_of(std::span<const Binding> bindings) {
  Json slots = Json::object();
  for (const Binding& binding : bindings) slots[binding.slot] = binding.variable;
  return slots;
}

struct PaddleLayer {
  std::string name;
  std::int64_t size = 0;
  Activation activation = Activation::none;
  std::string weight;  // The data layer has none.
  std::string bias;
};

const std::string& input_with(const Operator& op, Role role) {
  return std::ranges::find(op.inputs(), role, &Binding::role)->variable;
}

/// A dense layer is a product, a bias and perhaps an activation, each on the result of the last.
std::vector<PaddleLayer> dense_layers(const Net& net, const Scope& scope) {
  detail::require(!net.operators().empty(), "no operator computes that variable");
  std::string last = net.operators().front().inputs()[0].variable;
  std::vector<PaddleLayer> layers{{last, scope[last].shape().back()}};
  for (const Operator& op : net.operators()) {
    const bool chained = op.inputs()[0].variable == std::exchange(last, op.outputs()[0].variable);
    PaddleLayer& layer = layers.back();
    const bool open = chained && !layer.weight.empty() && layer.activation == Activation::none;
    const auto* bias = std::get_if<attributes::AddBias>(&op.attributes());
    const auto* activation = std::get_if<attributes::Activate>(&op.attributes());
    if (chained && op.type() == "mul") {
      layers.push_back({last, scope[last].shape().back(), Activation::none, input_with(op, Role::weight)});
    } else if (open && layer.bias.empty() && bias != nullptr) {
      layer.name = last;
      layer.activation = bias->then;
      layer.bias = input_with(op, Role::bias);
    } else if (open && activation != nullptr) {
      layer.activation = activation->function;
    } else {
      throw Error("only a chain of dense layers can be written for PaddlePaddle, and this network has " +
                  op.type());
    }
  }
  return layers;
}

const char* paddle_name(Activation activation) {
  constexpr std::array names{"", "relu", "tanh", "sigmoid", "softmax"};
  return names.at(static_cast<std::size_t>(activation));
}

// The numbers are those of the fields in PaddlePaddle's ModelConfig.proto.
void write_layer(protozero::pbf_writer message, const PaddleLayer& layer, const std::string& input) {
  message.add_string(1, layer.name);
  message.add_string(2, layer.weight.empty() ? "data" : "fc");
  message.add_int64(3, layer.size);
  message.add_string(4, paddle_name(layer.activation));
  if (!layer.weight.empty()) {
    protozero::pbf_writer inputs(message, 5);
    inputs.add_string(1, input);
    inputs.add_string(2, layer.weight);
  }
  if (!layer.bias.empty()) message.add_string(6, layer.bias);
}

void write_root(protozero::pbf_writer message, const std::vector<PaddleLayer>& layers) {
  message.add_string(1, "root");
  for (const PaddleLayer& layer : layers) message.add_string(2, layer.name);
  message.add_string(3, layers.front().name);
  message.add_string(4, layers.back().name);
  message.add_bool(6, false);  // Not recurrent,
  message.add_bool(7, false);  // and not reversed.
}

}  // namespace

std::string topology_json(const Network& network, const std::string& output) {
  constexpr std::array layouts{"dense", "ragged", "nested", "sparse"};
  const Net net = network.forward_net().leading_to(output);
  Json inputs = Json::array();
  for (const NetworkInput& input : network.inputs()) {
    if (!net.reads(input.name)) continue;
    inputs.push_back({{"name", input.name},
                      {"type", to_string(input.dtype)},
                      {"layout", layouts.at(static_cast<std::size_t>(input.layout))},
                      {"shape", input.shape}});
  }
  Json parameters = Json::array();
  for (const Parameter& parameter : network.parameters()) {
    if (net.reads(parameter.name))
      parameters.push_back({{"name", parameter.name}, {"shape", parameter.shape}});
  }
  Json operators = Json::array();
  for (const Operator& op : net.operators()) {
    const Shape& shape = network.scope()[op.outputs()[0].variable].shape();
    operators.push_back({{"type", op.type()},
                         {"inputs", slots_of(op.inputs())},
                         {"outputs", slots_of(op.outputs())},
                         {"shape", Shape(shape.begin() + (shape.empty() ? 0 : 1), shape.end())}});
  }
  return detail::json_text(
      {{"inputs", inputs}, {"parameters", parameters}, {"operators", operators}, {"output", output}}, 2);
}

std::string paddle_topology(const Network& network, const std::string& output) {
  const Net net = network.forward_net().leading_to(output);
  const std::vector<PaddleLayer> layers = dense_layers(net, network.scope());
  std::string bytes;
  protozero::pbf_writer model(bytes);
  model.add_string(1, "nn");
  for (std::size_t i = 0; i < layers.size(); ++i)
    write_layer({model, 2}, layers[i], i > 0 ? layers[i - 1].name : "");
  for (const Parameter& parameter : network.parameters()) {
    if (net.reads(parameter.name)) model.add_message(3, detail::encode_description(parameter));
  }
  model.add_string(4, layers.front().name);
  model.add_string(5, layers.back().name);
  write_root({model, 8}, layers);
  return bytes;
}

}  // namespace millstream
