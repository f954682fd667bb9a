#include "millstream/tasks/ctr.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "millstream/pipeline.hpp"
#include "stored/stored.hpp"

namespace millstream {

namespace {

/// Lines that another encoder wrote give other meanings to the same indices.
void expect_prepared_alike(const std::string& lines, const CtrSettings& settings) {
  const auto beside = std::filesystem::path(lines).replace_filename(AvazuEncoder::file_name);
  if (!std::filesystem::exists(beside)) return;
  const AvazuEncoder theirs = AvazuEncoder::load(beside);
  if (settings.encoder ? theirs.text() == settings.encoder->text()
                       : theirs.dimensions() == settings.dimensions)
    return;
  throw Error({lines}, {}, "it was prepared with another encoder than the model's",
              "give the raw CSV instead");
}

}  // namespace

Ctr::Ctr(CtrSettings settings, const NetworkOptions& options)
    : settings_(std::move(settings)), network_(options) {
  const auto [deep, wide] = settings_.dimensions;
  detail::require(!settings_.encoder || settings_.encoder->dimensions() == settings_.dimensions,
                  "ctr: the encoder gives other dimensions than the model's");
  outputs_ = build_ctr_network(network_, deep, wide, settings_.architecture);
}

Ctr Ctr::load(const std::filesystem::path& checkpoint, const ScopeOptions& options) {
  return load(Checkpoint::load(checkpoint), options);
}

Ctr Ctr::load(const Checkpoint& checkpoint, const ScopeOptions& options) {
  return detail::restored(checkpoint,
                          [&] { return Ctr(detail::stored_ctr(checkpoint), {.scope = options}); });
}

void Ctr::save(const std::filesystem::path& checkpoint) const {
  detail::save_model(*this, network_, checkpoint);
}

void Ctr::describe(Checkpoint& checkpoint) const { detail::store(settings_, checkpoint); }

Reader<CtrSample> Ctr::labelled(const std::string& path) const {
  return samples(path, settings_.architecture.regression ? Clicks::real : Clicks::binary);
}

Reader<CtrSample> Ctr::unlabelled(const std::string& path) const { return samples(path, Clicks::ignored); }

Reader<CtrSample> Ctr::samples(const std::string& path, Clicks clicks) const {
  std::error_code ignored;  // A pipe cannot be looked at first.
  if (std::filesystem::is_other(path, ignored) || !detail::starts_like_a_csv(path)) {
    expect_prepared_alike(path, settings_);
    return ctr_lines(path, settings_.dimensions, clicks);
  }
  if (settings_.encoder) return settings_.encoder->samples(path, clicks);
  throw Error({path}, {}, "this is a CSV file, and the model has no encoder for one",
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
  return [name = outputs_.logit](const Network& network, const Batch& /*batch*/) {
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
