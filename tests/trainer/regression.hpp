#pragma once

#include "millstream/model/layers.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/trainer/trainer.hpp"
#include "support/support.hpp"

/// A few of 40 features, both as a sparse column and as a dense one.
struct Features {
  static constexpr std::int32_t width = 40;

  std::vector<std::int32_t> indices;
  std::vector<float> values;
  float target = 0;
};

inline void columns(const Features& sample, ms::Columns& out) {
  std::vector<float> dense(Features::width);
  for (std::size_t i = 0; i < sample.indices.size(); ++i) dense[sample.indices[i]] += sample.values[i];
  out.sparse("sparse", sample.indices, sample.values, Features::width);
  out.dense("dense", dense);
  out.dense("target", sample.target);
}

/// Five shuffled batches. Some rows are empty, and some have an index twice.
inline ms::Reader<ms::Batch> feature_batches() {
  const auto draw = [](std::int64_t index) {
    ms::Random random({static_cast<std::uint64_t>(index)});
    Features sample{.target = static_cast<float>(random.uniform())};
    for (std::int64_t i = 0; i < index % 6; ++i) {
      sample.indices.push_back(i == 4 ? sample.indices[0]
                                      : static_cast<std::int32_t>(random.below(Features::width)));
      sample.values.push_back(static_cast<float>(random.uniform(-1, 1)));
    }
    return sample;
  };
  return ms::indexed(23, draw) | ms::shuffle() | ms::batch(5);
}

inline ms::Network regression_network(ms::Layout layout = ms::Layout::sparse) {
  ms::Network network;
  std::string x = network.input({.name = "x", .layout = layout, .shape = {Features::width}});
  network.feed_from(x, layout == ms::Layout::sparse ? "sparse" : "dense");
  x = ms::layers::tanh(network, ms::layers::dense(network, {x}, 3));
  network.set_loss(ms::layers::squared_error(network, ms::layers::dense(network, {x}, 1), "target"));
  return network;
}

inline std::vector<float> values_of(const ms::Network& network, const std::string& name) {
  return to_vector(network.scope()[name].read().values<float>());
}
