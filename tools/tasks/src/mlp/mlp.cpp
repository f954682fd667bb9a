#include "millstream/tasks/mlp.hpp"

#include <algorithm>
#include <utility>

#include "millstream/model/mlp_network.hpp"
#include "millstream/pipeline/sources.hpp"
#include "stored/stored.hpp"

namespace millstream {
namespace {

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
    : settings_(std::move(settings)),
      network_(options),
      output_(
          (settings_.graph ? build_mlp_graph : build_mlp_network)(network_, {.hidden = settings_.hidden})) {}

Mlp Mlp::load(const std::filesystem::path& checkpoint, const ScopeOptions& options) {
  return load(Checkpoint::load(checkpoint), options);
}

Mlp Mlp::load(const Checkpoint& checkpoint, const ScopeOptions& options) {
  return detail::restored(checkpoint,
                          [&] { return Mlp(detail::stored_mlp(checkpoint), {.scope = options}); });
}

void Mlp::save(const std::filesystem::path& checkpoint) const {
  detail::save_model(*this, network_, checkpoint);
}

void Mlp::describe(Checkpoint& checkpoint) const { detail::store(settings_, checkpoint); }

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
