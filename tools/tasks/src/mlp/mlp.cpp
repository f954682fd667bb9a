#include "millstream/tasks/mlp.hpp"

#include <algorithm>
#include <utility>

#include "millstream/model/mlp_network.hpp"
#include "millstream/pipeline/sources.hpp"
#include "stored/table.hpp"

namespace millstream {
namespace {

Json json_of(const MlpSettings& settings) {
  return {{"model", settings.graph ? "mlp-graph" : "mlp"},
          {"image",
           {{"width", detail::digit_side}, {"height", detail::digit_side}, {"range", std::vector{-1, 1}}}},
          {"network", {{"hidden", settings.hidden}}}};
}

std::vector<Mlp::Prediction> predictions(const Tensor& probabilities) {
  std::vector<Mlp::Prediction> all(probabilities.shape()[0]);
  auto next = probabilities.values<float>().begin();
  for (auto& [label, row] : all) {
    next = std::ranges::copy_n(next, std::ssize(row), row.begin()).in;
    label = static_cast<int>(std::ranges::max_element(row) - row.begin());
  }
  return all;
}

}  // namespace

Mlp::Mlp(MlpSettings settings, const NetworkOptions& options)
    : Task(options), settings_(std::move(settings)) {
  output_ = (settings_.graph ? build_mlp_graph : build_mlp_network)(network_, {.hidden = settings_.hidden});
}

void Mlp::describe(Checkpoint& checkpoint) const { store_settings(checkpoint, json_of(settings_)); }

Mlp Mlp::rebuild(const Checkpoint& checkpoint, const NetworkOptions& options) {
  const Json stored = stored_settings(checkpoint, "mlp");
  return Mlp(
      {stored["model"].as<std::string>() == "mlp-graph", stored["network"]["hidden"].as<std::vector<int>>()},
      options);
}

std::optional<Json> detail::paddle_mlp_settings(ParameterShapes shapes) {
  if (shapes["___fc_layer_0__.w0"] != Shape{784, 128} || shapes["___fc_layer_1__.w0"] != Shape{128, 64})
    return std::nullopt;
  return json_of(MlpSettings());
}

Reader<Batch> Mlp::batches(const Reader<Digit>& digits, std::size_t batch_size, std::size_t shuffle) const {
  return mnist_batches(digits, {batch_size, shuffle, network_.scope().device()});
}

Mlp::Prediction Mlp::predict(Image image) {
  auto run = batches(items<Digit>({{like_mnist(std::move(image)), 0}}), 1).open({.threads = 1});
  return predict(*run.begin()).front();
}

std::vector<Mlp::Prediction> Mlp::predict(const Batch& batch) {
  return predictions(network_.predict(batch, output_));
}

Evaluator Mlp::evaluator() const {
  return [output = output_](const Network& network, const Batch& /*batch*/) {
    const Tensor labels = network.scope()["label"].read();
    auto label = labels.values<std::int32_t>().begin();
    double right = 0;
    for (const Prediction& prediction : predictions(network.scope()[output].read()))
      right += prediction.label == *label++ ? 1 : 0;
    Metrics metrics;
    metrics.add("accuracy", right, static_cast<double>(labels.size()));
    return metrics;
  };
}

}  // namespace millstream
