#include "millstream/model/ctr_network.hpp"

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

}  // namespace millstream
