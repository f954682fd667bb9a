#include "millstream/model/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/sparse_input.hpp"
#include "millstream/pipeline/random.hpp"

namespace millstream::layers {
namespace {

std::int64_t features(const Network& network, const std::string& x) {
  const Shape& shape = network.scope()[x].shape();
  detail::require(shape.size() >= 2, "a layer's input needs an axis of features");
  return shape.back();
}

std::string parameter_name(const std::string& layer, std::string_view part) {
  return fmt::format("_{}.{}", layer, part);
}

std::string matrix(Network& network, const std::string& layer, std::string name, std::int64_t rows,
                   std::int64_t columns) {
  return network.parameter(
      {.name = std::move(name), .shape = {rows, columns}, .deviation = 1 / std::sqrt(rows), .layer = layer});
}

std::string bias(Network& network, const std::string& layer, Shape shape) {
  return network.parameter(
      {.name = parameter_name(layer, "wbias"), .shape = std::move(shape), .layer = layer});
}

std::string activated(Network& network, const std::string& x, Activation activation) {
  switch (activation) {
    case Activation::relu:
      return relu(network, x);
    case Activation::tanh:
      return tanh(network, x);
    case Activation::sigmoid:
      return sigmoid(network, x);
    case Activation::softmax:
      return softmax(network, x);
    default:
      return x;
  }
}

std::string weighted(Network& network, const std::string& x, const std::string& layer, std::size_t index,
                     int size, bool start_at_zero) {
  const auto input = std::ranges::find(network.inputs(), x, &NetworkInput::name);
  const bool sparse = input != network.inputs().end() && input->layout == Layout::sparse;
  const std::int64_t rows = sparse ? input->shape[0] : features(network, x);
  const std::string weight = network.parameter({.name = parameter_name(layer, fmt::format("w{}", index)),
                                                .shape = {rows, size},
                                                .deviation = start_at_zero ? 0 : 1 / std::sqrt(rows),
                                                .rows = sparse ? touched_name(x) : "",
                                                .layer = layer});
  const std::string out = fmt::format("{}.mul{}.out", layer, index);
  return network.add(sparse ? ops::sparse_mul(x, weight, out) : ops::mul(x, weight, out));
}

}  // namespace

std::string unit_range(Network& network, const std::string& pixels) {
  return network.add(ops::to_float(pixels, network.next_layer("unit_range"), 1.0F / 255));
}

std::string convolution(Network& network, const std::string& x, int filters, int size) {
  detail::require(filters > 0 && size > 0, "convolution: the filters and their size must be at least 1");
  const std::string layer = network.next_layer("conv");
  const std::int64_t channels = features(network, x);
  const std::string filter =
      network.parameter({.name = parameter_name(layer, "w0"),
                         .shape = {filters, channels, size, size},
                         .deviation = std::sqrt(2.0 / static_cast<double>(channels)) / size,
                         .layer = layer});
  return network.add(ops::conv2d(x, filter, bias(network, layer, {filters, 1}), layer));
}

std::string batch_norm(Network& network, const std::string& x, Activation activation) {
  const std::string layer = network.next_layer("batch_norm");
  const std::int64_t channels = features(network, x);
  const auto statistic = [&](std::string_view part) {
    return network.parameter(
        {.name = parameter_name(layer, part), .shape = {1, channels}, .trainable = false, .layer = layer});
  };
  const std::string scale = network.parameter(
      {.name = parameter_name(layer, "w0"), .shape = {channels}, .mean = 1, .layer = layer});
  const std::string mean = statistic("w1");
  const std::string variance = statistic("w2");
  const auto normalize = activation == Activation::relu ? ops::batch_norm_relu : ops::batch_norm;
  network.add(normalize(x, scale, mean, variance, bias(network, layer, {1, channels}), layer));
  return activation == Activation::relu ? layer : activated(network, layer, activation);
}

std::string relu(Network& network, const std::string& x) {
  return network.add(ops::relu(x, network.next_layer("relu")));
}

std::string sigmoid(Network& network, const std::string& x) {
  return network.add(ops::sigmoid(x, network.next_layer("sigmoid")));
}

std::string tanh(Network& network, const std::string& x) {
  return network.add(ops::tanh(x, network.next_layer("tanh")));
}

std::string dropout(Network& network, const std::string& x, double rate) {
  if (rate == 0) return x;
  const std::uint64_t seed = Random({network.seed(), network.forward_net().operators().size()}).bits();
  return network.add(ops::dropout(x, network.next_layer("dropout"), rate, seed));
}

std::string gather_rows(Network& network, const std::string& x, const std::string& rows) {
  return network.add(ops::gather_rows(x, rows, network.next_layer("gather")));
}

std::string softmax(Network& network, const std::string& x) {
  return network.add(ops::softmax(x, network.next_layer("softmax")));
}

std::string concat(Network& network, const std::vector<std::string>& parts) {
  return network.add(ops::concat(parts, network.next_layer("concat")));
}

std::string max_pool(Network& network, const std::string& x, ops::Window window) {
  return network.add(ops::max_pool(x, network.next_layer("pool"), window));
}

std::string columns_to_frames(Network& network, const std::string& x) {
  return network.add(ops::columns_to_frames(x, network.next_layer("frames")));
}

std::string gru(Network& network, const std::string& x, const GruOptions& options) {
  detail::require(options.hidden > 0, "gru: the hidden size must be at least 1");
  const std::string layer = network.next_layer("simple_gru");
  const std::string transform = layer + "_transform";
  const std::string recurrence = fmt::format("{0}@{0}_recurrent_group", layer);
  const std::int64_t gates = std::int64_t{3} * options.hidden;

  const std::string projection =
      matrix(network, layer, parameter_name(transform, "w0"), features(network, x), gates);
  const std::string weight = matrix(network, layer, parameter_name(recurrence, "w0"), options.hidden, gates);
  const std::string shift =
      network.parameter({.name = parameter_name(recurrence, "wbias"), .shape = {1, gates}, .layer = layer});
  network.add(ops::mul(x, projection, transform));
  return network.add(ops::gru(transform, weight, shift, layer, options.reverse, options.bounded));
}

std::string dense(Network& network, const std::vector<std::string>& inputs, int size,
                  const DenseOptions& options) {
  detail::require(!inputs.empty() && size > 0, "dense: it needs an input, and a size of at least 1");
  const std::string layer = options.name.empty() ? network.next_layer("fc_layer") : options.name;
  std::vector<std::string> products;
  products.reserve(inputs.size());
  for (const std::string& x : inputs)
    products.push_back(weighted(network, x, layer, products.size(), size, options.start_at_zero));
  const std::string sum =
      products.size() == 1 ? products[0] : network.add(ops::add(products, layer + ".add.out"));
  const std::string shift = bias(network, layer, {1, size});
  if (options.activation == Activation::relu) return network.add(ops::rowwise_add_relu(sum, shift, layer));
  if (options.activation == Activation::tanh) return network.add(ops::rowwise_add_tanh(sum, shift, layer));
  return activated(network, network.add(ops::rowwise_add(sum, shift, layer)), options.activation);
}

Loss ctc(Network& network, const std::string& logits, const std::string& labels, bool per_frame) {
  const auto symbols = static_cast<std::int32_t>(features(network, logits) - 1);
  network.input({.name = labels, .dtype = DType::int32, .layout = Layout::ragged, .ids = symbols});
  const std::string layer = network.next_layer("ctc");
  Loss loss{layer, layer + ".counted"};
  network.add(ops::ctc(logits, labels, offsets_name(labels), loss.values, loss.counted, per_frame));
  return loss;
}

Loss cross_entropy(Network& network, const std::string& probabilities, const std::string& labels) {
  const auto classes = static_cast<std::int32_t>(features(network, probabilities));
  network.input({.name = labels, .dtype = DType::int32, .ids = classes});
  return {network.add(ops::onehot_cross_entropy(probabilities, labels, network.next_layer("cost")))};
}

Loss logistic_loss(Network& network, const std::string& logits, const std::string& targets) {
  network.input({.name = targets});
  return {network.add(ops::logistic_loss(logits, targets, network.next_layer("cost")))};
}

Loss squared_error(Network& network, const std::string& x, const std::string& targets) {
  network.input({.name = targets});
  return {network.add(ops::squared_error(x, targets, network.next_layer("cost")))};
}

}  // namespace millstream::layers
