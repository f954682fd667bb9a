#include <numeric>

#include "millstream/trainer/diagnostics.hpp"
#include "trainer/regression.hpp"

namespace {

const std::string first_weight = "___fc_layer_0__.w0";

TEST(Optimizer, SparseAndDenseUpdatesAgree) {
  for (const ms::Optimizer& optimizer : std::vector<ms::Optimizer>{ms::Sgd{0.05}, ms::AdaGrad{0.05, 0.1},
                                                                   ms::Momentum{0.02}, ms::Adam{0.02}}) {
    for (const ms::Restraints restraints : {ms::Restraints(), {.clip = 0.2}, {.l2 = 0.1}}) {
      ms::Network sparse = regression_network();
      ms::Network dense = regression_network(ms::Layout::dense);
      const std::vector<float> before = values_of(dense, first_weight);
      for (ms::Network* network : {&sparse, &dense})
        ms::Trainer(*network, {.optimizer = optimizer, .restraints = restraints}).train(feature_batches(), 3);
      EXPECT_NE(values_of(dense, first_weight), before);
      for (const ms::Parameter& parameter : dense.parameters()) {
        EXPECT_THAT(values_of(sparse, parameter.name),
                    testing::Pointwise(testing::FloatNear(1e-5F), values_of(dense, parameter.name)));
      }
      const bool only_touched_rows = optimizer.index() >= 2 && restraints.l2 == 0;
      EXPECT_EQ(sparse.scope().contains(first_weight + "@GRAD@WHOLE"), !only_touched_rows);
    }
  }
}

TEST(Optimizer, AdaGradsL2NeverCarriesAWeightPastZero) {
  // An empty row gives the first matrix no gradient, so only L2 moves it: by rate * l2 / 0.001 of itself.
  for (const auto& [l2, remaining] : {std::pair{0.002, 0.9F}, {0.03, 0.0F}, {100.0, 0.0F}}) {
    ms::Network network = regression_network();
    network.scope()[first_weight].fill(1);
    ms::Trainer(network, {.optimizer = ms::AdaGrad{0.05}, .restraints = {.l2 = l2}})
        .train(ms::items<Features>({{.target = 1}}) | ms::batch(1), 1);
    EXPECT_THAT(values_of(network, first_weight), testing::Each(testing::FloatNear(remaining, 1e-6F))) << l2;
  }
}

TEST(Optimizer, AParametersOwnRateAndThresholdHold) {
  ms::Network network = regression_network();
  const std::string bias = "___fc_layer_1__.wbias";
  network.tune(first_weight, 0);
  network.tune(bias, 0.5, 0.01);
  const std::vector<float> before = values_of(network, first_weight);
  const auto schedule = [](std::int64_t update, std::uint64_t samples) {
    return static_cast<double>(update + samples);
  };
  ms::Trainer(network, {.optimizer = ms::Sgd{0.002}, .schedule = schedule, .restraints = {.clip = 1}})
      .train(feature_batches() | ms::take(2), 1);
  EXPECT_EQ(values_of(network, first_weight), before);
  // The targets are positive, so both gradients are clipped to -0.01.
  EXPECT_NEAR(values_of(network, bias)[0], 0.002 * 0.5 * 0.01 * ((1 + 5) + (2 + 10)), 1e-9);
}

TEST(Optimizer, TheAverageCoversTheLastWindowAndThisOne) {
  ms::Network network = regression_network();
  ms::Trainer trainer(network, {.optimizer = ms::Sgd{0.05}, .average = ms::ModelAverage{0.5}});
  const ms::Parameter bias = network.parameters().back();
  // After the first pass of 5, a window is 5 updates. The first ends one late, at 6, and the next at 11.
  const std::vector<int> first_counted{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 7, 7, 7, 7, 7};
  std::vector<float> history;
  trainer.train(feature_batches(), 3, {}, [&](const ms::Event& event) {
    if (!std::holds_alternative<ms::EndIteration>(event)) return;
    history.push_back(values_of(network, bias.name)[0]);
    const auto counted = std::span(history).subspan(first_counted.at(history.size() - 1) - 1);
    const ms::Checkpoint checkpoint = trainer.checkpoint();
    EXPECT_NEAR(checkpoint.values(bias).values<float>()[0],
                std::reduce(counted.begin(), counted.end()) / static_cast<double>(counted.size()), 1e-6);

    ms::Network exported = regression_network();
    checkpoint.restore(exported);
    EXPECT_EQ(trainer.test(feature_batches()).loss, ms::test(exported, feature_batches()).loss);
  });

  ms::Network plain = regression_network();
  ms::Trainer(plain, {ms::Sgd{0.05}}).train(feature_batches(), 3);
  EXPECT_EQ(ms::weights_digest(network), ms::weights_digest(plain))
      << "training goes on from the raw weights";
}

TEST(Diagnostics, DescribeValuesAndGradients) {
  ms::Network network;
  const std::string x =
      network.input({.name = "sparse", .layout = ms::Layout::sparse, .shape = {Features::width}});
  network.set_loss(
      ms::layers::squared_error(network, ms::layers::dense(network, {x}, 1, {.name = "f"}), "target"));
  EXPECT_EQ(
      ms::initialization_report(network),
      "_f.w0 : initial_mean 0.0000 initial_std 0.1581\n_f.wbias : initial_mean 0.0000 initial_std 0.0000\n");
  network.scope()["_f.w0"].fill(0.5);
  network.forward(collect(ms::items<Features>({{{7}, {2}, 0}}) | ms::batch(1))[0], {.training = true});
  network.backward();
  EXPECT_EQ(ms::parameter_statistics(network),
            "_f.w0 avg_abs_value=0.500000 avg_abs_grad=0.100000 min_value=0.500000 max_value=0.500000 "
            "min_grad=0.000000 max_grad=4.000000\n"
            "_f.wbias avg_abs_value=0.000000 avg_abs_grad=2.000000 min_value=0.000000 max_value=0.000000 "
            "min_grad=2.000000 max_grad=2.000000\n");
  EXPECT_EQ(ms::matrix_text(ms::Tensor::from<float>({1, -0.25, 0.00004, 3}, {2, 2})),
            "1.0000,-0.2500\n0.0000,3.0000\n");
}

}  // namespace
