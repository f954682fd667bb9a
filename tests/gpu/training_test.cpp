// Every network, trained on a GPU or its stand-in. These are skipped without either.

#include "millstream/model/ctr_network.hpp"
#include "millstream/model/mlp_network.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/trainer/trainer.hpp"
#include "model/gnr_batch.hpp"
#include "support/support.hpp"

namespace {

struct Model {
  const char* name;
  void (*build)(ms::Network&);
  ms::Batch (*batch)(ms::Random&);
};

void PrintTo(const Model& model, std::ostream* out) { *out << model.name; }  // NOLINT(*-identifier-naming)

template <class E>
ms::Tensor drawn(ms::Random& random, const ms::Shape& shape, int bound, double scale = 1) {
  std::vector<E> values(ms::size_of(shape));
  for (E& value : values) value = static_cast<E>(scale * static_cast<double>(random.below(bound)));
  return ms::Tensor::from(std::move(values), shape);
}

ms::Tensor offsets_every(int length, int rows) {
  std::vector<std::int32_t> offsets(rows + 1);
  for (int row = 0; row <= rows; ++row) offsets[row] = row * length;
  return ms::Tensor::from(std::move(offsets), {rows + 1});
}

ms::Batch digits(ms::Random& random) {
  return {{{drawn<float>(random, {32, 784}, 256, 1.0 / 256), "pixel"},
           {drawn<std::int32_t>(random, {32}, 10), "label"}},
          std::vector<ms::Origin>(32)};
}

ms::Batch noisy_words(ms::Random& random) {
  return {{{drawn<std::uint8_t>(random, {10, 16, 48, 1}, 256), "image"},
           {drawn<std::int32_t>(random, {30}, 5), "label", ms::Layout::ragged, offsets_every(3, 10)}},
          std::vector<ms::Origin>(10)};
}

ms::Batch impressions(ms::Random& random) {
  const auto sparse = [&](const char* name, std::int32_t width) {
    return ms::Column{
        drawn<float>(random, {900}, 256, 1.0 / 256), name, ms::Layout::sparse, offsets_every(3, 300), {},
        drawn<std::int32_t>(random, {900}, width),   width};
  };
  return {{sparse("dnn_input", 20), sparse("lr_input", 5000), {drawn<float>(random, {300}, 2), "click"}},
          std::vector<ms::Origin>(300)};
}

class GpuTraining : public testing::TestWithParam<Model> {
 public:
  static constexpr int passes = 4;

  void SetUp() override {
    if (ms::Device::best() == ms::Device::cpu()) GTEST_SKIP() << "there is no GPU";
  }

  /// After 20 steps in all, or fewer if it stops at the end of an earlier pass.
  static ms::Checkpoint trained(ms::Device device, int until = passes, const ms::Checkpoint* from = nullptr) {
    ms::Network network({.scope = {device}});
    GetParam().build(network);
    ms::Trainer trainer(network, {ms::Momentum{.rate = 1e-4}});
    if (from != nullptr) trainer.resume(*from);
    const auto draw = [](std::int64_t, ms::Random& random) { return GetParam().batch(random); };
    trainer.train(ms::range(5) | ms::map(draw) | ms::prefetch(device), until);
    return trainer.checkpoint();
  }
};

TEST_P(GpuTraining, MovesTheWeightsAsTheCpuDoes) {
  const ms::Checkpoint on_cpu = trained(ms::Device::cpu());
  const ms::Checkpoint on_gpu = trained(ms::Device::cuda());
  ms::Network untrained;
  GetParam().build(untrained);
  double moved = 0;
  double apart = 0;
  for (const ms::Parameter& parameter : untrained.parameters()) {
    if (!parameter.trainable) continue;
    const auto start = to_vector(untrained.scope()[parameter.name].read().values<float>());
    const auto expected = to_vector(on_cpu.values(parameter).values<float>());
    const auto actual = to_vector(on_gpu.values(parameter).values<float>());
    for (std::size_t i = 0; i < start.size(); ++i) {
      moved += std::pow(expected[i] - start[i], 2);
      apart += std::pow(expected[i] - actual[i], 2);
    }
  }
  RecordProperty("distance", testing::PrintToString(std::sqrt(apart / moved)));
  EXPECT_LT(std::sqrt(apart / moved), 1e-4);
}

TEST_P(GpuTraining, GivesTheSameWeightsTwiceAndAfterResuming) {
  const auto digest = ms::weights_digest(trained(ms::Device::cuda()));
  EXPECT_EQ(ms::weights_digest(trained(ms::Device::cuda())), digest);
  const ms::Checkpoint halfway = trained(ms::Device::cuda(), 2);
  EXPECT_NE(ms::weights_digest(halfway), digest);
  EXPECT_EQ(ms::weights_digest(trained(ms::Device::cuda(), passes, &halfway)), digest);
}

INSTANTIATE_TEST_SUITE_P(
    Models, GpuTraining,
    testing::Values(
        Model{"mlp", [](ms::Network& network) { ms::build_mlp_network(network); }, digits},
        Model{"ocr",
              [](ms::Network& network) {
                ms::build_ocr_network(network, {48, 16, 5}, {.filters = {8, 16}, .hidden = 24});
              },
              noisy_words},
        Model{"ctr", [](ms::Network& network) { ms::build_ctr_network(network, 20, 5000); }, impressions},
        Model{"gnr",
              [](ms::Network& network) { ms::build_gnr_network(network, tiny_vectors(), {.hidden = 20}); },
              [](ms::Random&) { return tiny_batch(tiny_questions()); }}),
    testing::PrintToStringParamName());

}  // namespace
