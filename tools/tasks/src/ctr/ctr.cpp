#include "millstream/tasks/ctr.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "millstream/datasets/detail/path_beside.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "stored/table.hpp"

namespace millstream {

namespace {

constexpr const char* encoder_member = "millstream.encoders.txt";

Json json_of(const CtrSettings& settings) {
  return {{"model", "ctr"},
          {"network",
           {{"deep", settings.dimensions.deep},
            {"wide", settings.dimensions.wide},
            {"regression", settings.architecture.regression},
            {"as_published", settings.architecture.as_published}}}};
}

/// Lines that another encoder wrote give other meanings to the same indices.
void expect_prepared_alike(const std::string& lines, const CtrSettings& settings) {
  const std::string beside = detail::path_beside(lines, TableEncoder::file_name);
  if (detail::kind_of(beside) == FileKind::absent) return;
  const TableEncoder theirs = TableEncoder::load(beside);
  if (settings.encoder ? theirs.text() == settings.encoder->text()
                       : theirs.dimensions() == settings.dimensions)
    return;
  throw Error({lines}, {}, "it was prepared with another encoder than the model's",
              "give the raw table instead");
}

}  // namespace

Ctr::Ctr(CtrSettings settings, const NetworkOptions& options)
    : Task(options), settings_(std::move(settings)) {
  const auto [deep, wide] = settings_.dimensions;
  detail::require(!settings_.encoder || settings_.encoder->dimensions() == settings_.dimensions,
                  "ctr: the encoder gives other dimensions than the model's");
  const CtrOutputs outputs = build_ctr_network(network_, deep, wide, settings_.architecture);
  output_ = outputs.probability;
  logit_ = outputs.logit;
}

void Ctr::describe(Checkpoint& checkpoint) const {
  store_settings(checkpoint, json_of(settings_));
  if (settings_.encoder) checkpoint.set(encoder_member, settings_.encoder->text());
}

Ctr Ctr::rebuild(const Checkpoint& checkpoint, const NetworkOptions& options) {
  const Json network = stored_settings(checkpoint, "ctr")["network"];
  CtrSettings settings{{network["deep"].as<std::int32_t>(), network["wide"].as<std::int32_t>()},
                       {network["regression"].as<bool>(), network["as_published"].as<bool>()}};
  if (checkpoint.contains(encoder_member))
    settings.encoder =
        TableEncoder::parse(checkpoint[encoder_member], checkpoint.file() + ": " + encoder_member);
  return Ctr(std::move(settings), options);
}

std::optional<Json> detail::paddle_ctr_settings(ParameterShapes shapes) {
  const Shape deep = shapes["___fc_layer_0__.w0"];
  const Shape wide = shapes["___fc_layer_1__.w0"];
  if (!shapes.contains("_dnn-fc-0.w0") || deep.empty() || wide.empty()) return std::nullopt;
  return json_of(CtrSettings{{static_cast<std::int32_t>(deep[0]), static_cast<std::int32_t>(wide[0])},
                             {.as_published = true}});
}

Reader<CtrSample> Ctr::labelled(const std::string& path, const TableReading& reading) const {
  return samples(path, settings_.architecture.regression ? Clicks::real : Clicks::binary, reading);
}

Reader<CtrSample> Ctr::unlabelled(const std::string& path, const TableReading& reading) const {
  return samples(path, Clicks::ignored, reading);
}

Reader<CtrSample> Ctr::samples(const std::string& path, Clicks clicks, const TableReading& reading) const {
  // A pipe cannot be looked at first.
  if (detail::kind_of(path) == FileKind::pipe || !detail::starts_like_a_table(path)) {
    expect_prepared_alike(path, settings_);
    return ctr_lines(path, settings_.dimensions, clicks);
  }
  if (settings_.encoder) return settings_.encoder->samples(path, clicks, reading);
  throw Error({path}, {}, "this is a table, and the model has no encoder for one",
              "prepare it first; a model that is trained on prepared files keeps their encoder");
}

Reader<Batch> Ctr::batches(const Reader<CtrSample>& samples, std::size_t batch_size,
                           std::size_t shuffle) const {
  return ctr_batches(samples, {batch_size, shuffle, network_.scope().device()});
}

std::vector<float> Ctr::predict(const Batch& batch) {
  const Tensor probabilities = network_.predict(batch, output());
  return {probabilities.values<float>().begin(), probabilities.values<float>().end()};
}

Evaluator Ctr::evaluator() const {
  return [name = logit_](const Network& network, const Batch& /*batch*/) {
    const Tensor logits = network.scope()[name].read();
    const Tensor clicks = network.scope()["click"].read();
    auto click = clicks.values<float>().begin();
    Metrics metrics;
    double loss = 0;
    for (const float logit : logits.values<float>()) {
      const bool clicked = *click++ > 0.5F;
      metrics.add_auc("auc", logit, clicked);
      loss += std::max(clicked ? -logit : logit, 0.0F) + std::log1p(std::exp(-std::abs(logit)));
    }
    metrics.add("log_loss", loss, static_cast<double>(logits.size()));
    return metrics;
  };
}

}  // namespace millstream
