#include "millstream/model/mlp_network.hpp"

#include <algorithm>

#include "millstream/model/layers.hpp"

namespace millstream {
namespace {

std::string pixel_input(Network& network, const MlpSizes& sizes) {
  detail::require(sizes.inputs > 0 && sizes.classes > 1 &&
                      std::ranges::all_of(sizes.hidden, [](int size) { return size > 0; }),
                  "mlp: each layer needs a unit, and there must be two classes");
  return network.input({.name = "pixel", .shape = {sizes.inputs}});
}

/// Names its variables after the layer, and counts layers of every kind together.
class GraphBuilder {
 public:
  explicit GraphBuilder(Network& network) : network_(&network) {}

  std::string dense(const std::string& x, int size, Operator (*activation)(ops::Name, ops::Name)) {
    const std::string layer = next("fc");
    const std::int64_t features = network_->scope()[x].shape().back();
    const std::string weight = network_->parameter(
        {.name = layer + ".w", .shape = {features, size}, .deviation = 0.5, .uniform = true});
    const std::string bias = network_->parameter(
        {.name = layer + ".b", .shape = {size}, .deviation = 0.5, .uniform = true, .rate = 0.1});
    const std::string product = network_->add(ops::mul(x, weight, layer + ".mul.out"));
    const std::string sum = network_->add(ops::rowwise_add(product, bias, layer + ".rowwise_add.out"));
    return network_->add(activation(sum, layer));
  }

  std::string cross_entropy(const std::string& probabilities, const std::string& label) {
    return network_->add(ops::onehot_cross_entropy(probabilities, label, next("cross_entropy")));
  }

 private:
  std::string next(const std::string& kind) { return kind + '_' + std::to_string(layers_++); }

  Network* network_;
  int layers_ = 0;
};

}  // namespace

std::string build_mlp_network(Network& network, const MlpSizes& sizes) {
  std::string x = pixel_input(network, sizes);
  for (const int size : sizes.hidden) x = layers::relu(network, layers::dense(network, {x}, size));
  x = layers::softmax(network, layers::dense(network, {x}, sizes.classes));
  network.set_loss(layers::cross_entropy(network, x, "label"));
  return x;
}

std::string build_mlp_graph(Network& network, const MlpSizes& sizes) {
  GraphBuilder graph(network);
  std::string x = pixel_input(network, sizes);
  const std::string label = network.input({.name = "label", .dtype = DType::int32, .ids = sizes.classes});
  for (const int size : sizes.hidden) x = graph.dense(x, size, ops::sigmoid);
  x = graph.dense(x, sizes.classes, ops::softmax);
  network.set_loss({graph.cross_entropy(x, label)});
  return x;
}

}  // namespace millstream
