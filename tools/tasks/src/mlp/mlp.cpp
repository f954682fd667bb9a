#include "millstream/tasks/mlp.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "millstream/model/mlp_network.hpp"
#include "millstream/pipeline/sources.hpp"
#include "stored/table.hpp"

namespace millstream {
namespace {

/// In the order of `Framing`.
constexpr std::array<std::string_view, 3> framing_names{"none", "light_on_dark", "centered"};

/// Calls `take(row)` on each sample's probabilities.
template <class Take>
void each_row_of(const Tensor& probabilities, const Take& take) {
  const std::size_t classes = probabilities.shape()[1];
  for (auto rest = probabilities.values<float>(); !rest.empty(); rest = rest.subspan(classes))
    take(rest.first(classes));
}

int likeliest_in(std::span<const float> row) {
  return static_cast<int>(std::ranges::max_element(row) - row.begin());
}

}  // namespace

Json MlpSettings::json() const {
  return {{"model", graph ? "mlp-graph" : "mlp"},
          {"image",
           {{"width", form.width},
            {"height", form.height},
            {"range", std::vector{-1, 1}},
            {"gray", form.color == Color::gray},
            {"framing", framing_names.at(static_cast<std::size_t>(form.framing))}}},
          {"network", {{"hidden", hidden}}},
          {"classes", classes}};
}

MlpSettings MlpSettings::from_json(const Json& stored) {
  MlpSettings settings{stored["model"].as<std::string>() == "mlp-graph",
                       stored["network"]["hidden"].as<std::vector<int>>()};
  if (!stored.contains("classes")) return settings;  // Every model of release 0.1 has the defaults.

  const Json image = stored["image"];
  const auto* framing = std::ranges::find(framing_names, image["framing"].as<std::string>());
  if (framing == framing_names.end()) throw Json::Mismatch(image["framing"].text() + " is no framing");
  settings.form = {image["width"].as<int>(), image["height"].as<int>(),
                   image["gray"].as<bool>() ? Color::gray : Color::rgb,
                   static_cast<Framing>(framing - framing_names.begin())};
  settings.classes = stored["classes"].as<std::vector<std::string>>();
  return settings;
}

Mlp::Mlp(MlpSettings settings, const NetworkOptions& options)
    : Task(options), settings_(std::move(settings)) {
  const auto& [graph, hidden, form, classes] = settings_;
  detail::require(std::min(form.width, form.height) > 0 && std::max(form.width, form.height) <= 1024,
                  "mlp: each side of an image must have from 1 to 1024 pixels");
  detail::require(std::set(classes.begin(), classes.end()).size() == classes.size(),
                  "mlp: two classes have the same name");
  output_ = (graph ? build_mlp_graph : build_mlp_network)(
      network_, {form.values(), hidden, static_cast<int>(classes.size())});
}

void Mlp::describe(Checkpoint& checkpoint) const { store_settings(checkpoint, settings_.json()); }

Mlp Mlp::rebuild(const Checkpoint& checkpoint, const NetworkOptions& options) {
  return Mlp(MlpSettings::from_json(stored_settings(checkpoint, "mlp")), options);
}

std::optional<Json> detail::paddle_mlp_settings(ParameterShapes shapes) {
  if (shapes["___fc_layer_0__.w0"] != Shape{784, 128} || shapes["___fc_layer_1__.w0"] != Shape{128, 64})
    return std::nullopt;
  return MlpSettings().json();
}

Reader<Batch> Mlp::batches(const SmallImages& images, std::size_t batch_size, std::size_t shuffle) const {
  return images.batches(settings_.classes, {batch_size, shuffle, network_.scope().device(), settings_.form});
}

Reader<Batch> Mlp::batches(const Reader<Digit>& digits, std::size_t batch_size, std::size_t shuffle) const {
  const ImageForm& form = settings_.form;
  return mnist_batches(
      digits, {batch_size, shuffle, network_.scope().device(), {form.width, form.height, form.color}});
}

Mlp::Prediction Mlp::predict(Image image) {
  auto run = batches(items<Digit>({{fitted(std::move(image), settings_.form), 0}}), 1).open({.threads = 1});
  return predict(*run.begin()).front();
}

std::vector<Mlp::Prediction> Mlp::predict(const Batch& batch) {
  std::vector<Prediction> all;
  each_row_of(network_.predict(batch, output_), [&all](std::span<const float> row) {
    all.push_back({likeliest_in(row), {row.begin(), row.end()}});
  });
  return all;
}

Evaluator Mlp::evaluator() const {
  return [output = output_](const Network& network, const Batch& /*batch*/) {
    const Tensor labels = network.scope()["label"].read();
    auto label = labels.values<std::int32_t>().begin();
    double right = 0;
    each_row_of(network.scope()[output].read(),
                [&](std::span<const float> row) { right += likeliest_in(row) == *label++ ? 1 : 0; });
    Metrics metrics;
    metrics.add("accuracy", right, static_cast<double>(labels.size()));
    return metrics;
  };
}

}  // namespace millstream
