#include "millstream/model/ctr_network.hpp"

#include <algorithm>
#include <cmath>

#include "millstream/model/layers.hpp"

namespace millstream {

CtrOutputs build_ctr_network(Network& network, std::int32_t deep_width, std::int32_t wide_width,
                             const CtrArchitecture& architecture) {
  const auto as_score = [&](const std::string& x) {
    return architecture.as_published ? layers::relu(network, x) : x;
  };

  std::string deep = network.input({.name = "dnn_input", .layout = Layout::sparse, .shape = {deep_width}});
  deep = layers::dense(network, {deep}, 128, {.activation = layers::Activation::tanh});
  deep = layers::dense(network, {deep}, 64, {.name = "dnn-fc-0", .activation = layers::Activation::relu});
  deep = layers::dense(network, {deep}, 32, {.name = "dnn-fc-1", .activation = layers::Activation::relu});
  deep = as_score(layers::dense(network, {deep}, 1, {.name = "dnn-fc-2"}));

  std::string wide = network.input({.name = "lr_input", .layout = Layout::sparse, .shape = {wide_width}});
  wide = as_score(layers::dense(network, {wide}, 1, {.start_at_zero = !architecture.as_published}));

  const std::string logit = layers::dense(network, {layers::concat(network, {deep, wide})}, 1);
  const std::string probability = layers::sigmoid(network, logit);
  network.set_loss(architecture.regression ? layers::squared_error(network, probability, "click")
                                           : layers::logistic_loss(network, logit, "click"));
  return {logit, probability};
}

void start_ctr_network_at(Network& network, double clicks, std::uint64_t samples) {
  const auto count = static_cast<double>(samples);
  const double clicked = std::clamp(clicks, 0.0, count);  // A regression's clicks may be any numbers.
  Scope& scope = network.scope();
  scope["_dnn-fc-2.w0"].fill(0);
  scope["___fc_layer_2__.w0"].fill(1);
  scope["___fc_layer_2__.wbias"].fill(static_cast<float>(std::log((clicked + 1) / (count - clicked + 1))));
}

}  // namespace millstream
