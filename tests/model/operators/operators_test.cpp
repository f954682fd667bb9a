// Forward results against plain references and worked values.

#include <cmath>

#include "model/fixture.hpp"

namespace {

using Forward = ScopeTest;
using testing::ElementsAre;

TEST_F(Forward, BatchNormUsesTheBatchInTrainingAndItsRunningValuesAfter) {
  set("x", {2, 2}, {1, 10'000, 3, 10'004});
  set("scale", {2}, {2, 1});
  set("shift", {2}, {0, 5});
  set("mean", {2}, {0, 0});
  set("variance", {2}, {1, 0});
  const ms::Operator op = ops::batch_norm("x", "scale", "mean", "variance", "shift", "y");
  op.run(scope, {.training = true});
  EXPECT_THAT(get("y"), near({-2, 4, 2, 6}));
  EXPECT_THAT(get("mean"), near({2, 10'002}));
  EXPECT_THAT(get("variance"), near({1, 4}));

  for (const auto& [step, share] : {std::pair{1'000'000, 0.02F}, {82, 0.1F}}) {
    set("mean", {2}, {0, 0});
    set("variance", {2}, {1, 0});
    op.run(scope, {.training = true, .number = step});
    EXPECT_THAT(get("mean"), near({2 * share, 10'002 * share}));
    EXPECT_THAT(get("variance"), near({1, 4 * share}));
  }

  set("x", {1, 2}, {1.2, 1000.2});
  op.run(scope);
  EXPECT_THAT(get("y"), near({2, 5}, 1e-3F));
  EXPECT_THAT(get("mean"), near({0.2, 1000.2}));
}

TEST_F(Forward, PoolingRoundsUp) {
  set("x", {1, 3, 3, 1}, {1, 5, -2, 3, 4, -1, -7, -8, -9});
  ops::max_pool("x", "y", {}).run(scope);
  EXPECT_THAT(scope["y"].shape(), ElementsAre(1, 2, 2, 1));
  EXPECT_THAT(get("y"), ElementsAre(5, -1, -7, -9));
}

TEST_F(Forward, FramesRunChannelByChannel) {
  set("x", {1, 2, 2, 2}, {0, 1, 10, 11, 100, 101, 110, 111});  // 100 * row + 10 * column + channel
  ops::columns_to_frames("x", "y").run(scope);
  EXPECT_THAT(get("y"), ElementsAre(0, 100, 1, 101, 10, 110, 11, 111));
}

TEST_F(Forward, PixelsBecomeFloats) {
  set<std::uint8_t>("x", {2}, {0, 255});
  ops::to_float("x", "y", 1.0F / 255).run(scope);
  EXPECT_THAT(get("y"), near({0, 1}));
}

TEST_F(Forward, GruFollowsItsFormulasInBothDirections) {
  constexpr std::size_t units = 5;
  constexpr std::size_t frames = 4;
  const auto x = randomize("x", {1, frames, 3 * units});
  const auto w = randomize("w", {units, 3 * units});
  const auto b = randomize("b", {3 * units});
  // Column `unit` of the matrix at `start`, times h, plus the input and bias of `gate`.
  const auto sum = [&](std::size_t t, std::size_t gate, const std::vector<float>& h, std::size_t start,
                       std::size_t stride) {
    float total = x[t * 3 * units + gate] + b[gate];
    for (std::size_t i = 0; i < units; ++i) total += h[i] * w[start + i * stride];
    return total;
  };
  const auto sigmoid = [](float z) { return 1 / (1 + std::exp(-z)); };

  for (const bool reverse : {false, true}) {
    std::vector<float> expected(frames * units);
    std::vector<float> h(units);
    for (std::size_t step = 0; step < frames; ++step) {
      const std::size_t t = reverse ? frames - 1 - step : step;
      std::vector<float> gated(units);
      for (std::size_t j = 0; j < units; ++j)
        gated[j] = h[j] * sigmoid(sum(t, units + j, h, units + j, 2 * units));
      for (std::size_t j = 0; j < units; ++j) {
        const float u = sigmoid(sum(t, j, h, j, 2 * units));
        const float c = std::max(0.0F, sum(t, 2 * units + j, gated, 2 * units * units + j, units));
        expected[t * units + j] = (1 - u) * h[j] + u * c;
      }
      std::copy_n(&expected[t * units], units, h.begin());
    }
    ops::gru("x", "w", "b", "y", reverse).run(scope);
    EXPECT_THAT(get("y"), near(expected));
  }
}

TEST_F(Forward, UpdatesFollowTheirFormulas) {
  set("g", {1}, {2});
  set("w", {1}, {1});
  set("v", {1}, {0});
  const ms::Operator momentum = ops::momentum("w", "g", "v", {.rate = 0.1, .momentum = 0.5});
  momentum.run(scope);                        // v = -0.2
  momentum.run(scope, {.rate_factor = 0.5});  // v = -0.1 - 0.1
  EXPECT_THAT(get("w"), near({0.6}, 1e-6F));

  set("m", {1}, {0});
  set("v", {1}, {0});
  const ms::Operator adam = ops::adam("w", "g", "m", "v", {.rate = 0.1});
  adam.run(scope, {.number = 1});
  EXPECT_THAT(get("w"), near({0.5}, 1e-6F));
  set("g", {1}, {-1});
  adam.run(scope, {.number = 2});  // m = 0.08 and v = 0.004996
  EXPECT_NEAR(get("w")[0], 0.5 - 0.1 * std::sqrt(0.001999) / 0.19 * 0.08 / std::sqrt(0.004996), 1e-6);
}

TEST_F(Forward, UpdatesClipTheGradientAndThenAddL2) {
  // The gradients 3, -3 and 0.5 become 1, -1 and 0.5, and then 1.2, -0.8 and 0.7.
  const ops::Restraints restraints{.l2 = 0.1, .clip = 1};
  const auto after = [&](const ms::Operator& update) {
    set<float>("w", {3}, {2, 2, 2});
    set<float>("g", {3}, {3, -3, 0.5});
    set<float>("a", {3}, {3, 3, 0});
    set<float>("b", {3}, {0, 0, 0});
    update.run(scope);
    return get("w");
  };
  EXPECT_THAT(after(ops::sgd("w", "g", {0.5}, restraints)), near({1.4, 2.4, 1.65}, 1e-6F));
  EXPECT_THAT(after(ops::momentum("w", "g", "a", {0.5, 0.5}, restraints)), near({2.9, 3.9, 1.65}, 1e-6F));
  // The sums of squares, which leave L2 out, are 4, 4 and 0.25. Epsilon is inside the root.
  EXPECT_THAT(after(ops::adagrad("w", "g", "a", {.rate = 0.5, .epsilon = 12}, restraints)),
              near({1.85, 2.1, 1.9}, 1e-6F));
  EXPECT_THAT(get("a"), near({4, 4, 0.25}, 0));
  // m is 2.82, 2.62 and 0.07, and the corrected root of v is the size of the gradient.
  EXPECT_THAT(after(ops::adam("w", "g", "a", "b", {.rate = 0.01}, restraints)),
              near({1.765, 1.6725, 1.99}, 1e-6F));
}

TEST_F(Forward, ActivationsAndLossesHoldAtTheExtremes) {
  set<float>("x", {2, 2}, {1000, 0, 0, std::log(3.0F)});
  ops::sigmoid("x", "y").run(scope);
  EXPECT_THAT(get("y"), near({1, 0.5, 0.5, 0.75}, 1e-6F));
  ops::tanh("x", "y").run(scope);
  EXPECT_THAT(get("y"), near({1, 0, 0, 0.8}, 1e-6F));
  ops::softmax("x", "y").run(scope);
  EXPECT_THAT(get("y"), near({1, 0, 0.25, 0.75}, 1e-6F));
  set<std::int32_t>("labels", {2}, {1, 0});
  ops::onehot_cross_entropy("y", "labels", "loss").run(scope);
  EXPECT_THAT(get("loss"), near({1e20, std::log(4.0F)}, 1e-6F));

  set<float>("x", {3, 1}, {1000, 1000, std::log(3.0F)});
  set<float>("t", {3}, {0, 1, 0.6});
  ops::logistic_loss("x", "t", "loss").run(scope);
  EXPECT_THAT(get("loss"), near({1000, 0, -std::log(0.75F)}, 1e-6F));
}

}  // namespace
