// The CPU's blocked, transformed and fused arithmetic against the plain forms.

#include <cmath>

#include "model/fixture.hpp"

namespace {

class FastPath : public ScopeTest {
 public:
  /// Runs `op`, which writes "y", and then its gradient, which reads "dy" and writes "d" + each input.
  static void run_both_ways(const ms::Operator& op, ms::Scope& where) {
    std::vector<std::string> gradients(op.inputs().size());
    std::ranges::transform(op.inputs(), gradients.begin(),
                           [](const ms::Binding& input) { return 'd' + input.variable; });
    op.run(where, {.training = true});
    op.gradient({"dy"}, gradients).run(where, {.training = true});
  }

  /// The same here, and a check that one thread gives the very same bits.
  void run_on_any_threads(const ms::Operator& op) {
    ms::Scope alone({.threads = 1});
    alone.create("dy").assign(scope["dy"].read());
    for (const ms::Binding& input : op.inputs())
      alone.create(input.variable).assign(scope[input.variable].read());
    run_both_ways(op, scope);
    run_both_ways(op, alone);
    for (const char* name : {"y", "dx", "dw"})
      EXPECT_TRUE(std::ranges::equal(get(name), alone[name].read().values<float>())) << name;
  }

  void check_convolution(int batch, int height, int width, int channels, int filters) {
    const auto x = randomize("x", {batch, height, width, channels});
    const auto w = randomize("w", {filters, channels, 3, 3});
    const auto b = randomize("b", {filters});
    const auto dy = randomize("dy", {batch, height, width, filters});

    std::vector<float> y(dy.size());
    std::vector<float> dx(x.size());
    std::vector<float> dw(w.size());
    for (int out = 0; out < std::ssize(y); ++out) {
      const int pixel = out / filters;
      y[out] = b[out % filters];
      for (int tap = 0; tap < channels * 9; ++tap) {
        const int row = pixel / width % height + tap / 3 % 3 - 1;
        const int column = pixel % width + tap % 3 - 1;
        if (row < 0 || row >= height || column < 0 || column >= width) continue;
        const int in = ((pixel / width / height * height + row) * width + column) * channels + tap / 9;
        const int weight = out % filters * channels * 9 + tap;
        y[out] += x[in] * w[weight];
        dx[in] += dy[out] * w[weight];
        dw[weight] += dy[out] * x[in];
      }
    }

    run_on_any_threads(ops::conv2d("x", "w", "b", "y"));
    EXPECT_THAT(get("y"), near(y));
    EXPECT_THAT(get("dx"), near(dx));
    EXPECT_THAT(get("dw"), near(dw, 1e-3F));
  }

  /// `fused` must do what `first`, which writes "z", does with `activation` after it.
  void check_fusion(const ms::Operator& fused, const ms::Operator& first,
                    ms::Operator (*activation)(ops::Name, ops::Name)) {
    run_both_ways(fused, scope);
    ms::Net apart;
    apart.add(first);
    apart.add(activation("z", "apart"));
    apart.run(scope, {.training = true});
    scope.create(ms::gradient_name("apart")).assign(scope["dy"].read());
    ms::backward_net(apart, "apart", {}).run(scope);
    EXPECT_THAT(get("y"), near(get("apart"), 1e-6F));
    for (const auto& [slot, input, role] : fused.inputs())
      EXPECT_THAT(get('d' + input), near(get(ms::gradient_name(input)), 1e-5F)) << input;
  }
};

TEST_F(FastPath, MulAndItsGradientsMatchTheTripleLoopAcrossEveryBlockEdge) {
  for (const auto& [n, k, m] : {std::tuple{1, 1, 1},
                                {7, 257, 33},
                                {200, 5, 16},
                                {13, 113, 115},
                                {20, 75, 275},
                                {1101, 19, 21},
                                {9, 790, 3},
                                {0, 2, 3}}) {
    const auto x = randomize("x", {n, k});
    const auto w = randomize("w", {k, m});
    const auto dy = randomize("dy", {n, m});
    std::vector<float> y(dy.size());
    std::vector<float> dx(x.size());
    std::vector<float> dw(w.size());
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < m; ++j) {
        for (int p = 0; p < k; ++p) {
          y[i * m + j] += x[i * k + p] * w[p * m + j];
          dx[i * k + p] += dy[i * m + j] * w[p * m + j];
          dw[p * m + j] += dy[i * m + j] * x[i * k + p];
        }
      }
    }
    run_on_any_threads(ops::mul("x", "w", "y"));
    EXPECT_THAT(get("y"), near(y));
    EXPECT_THAT(get("dx"), near(dx));
    EXPECT_THAT(get("dw"), near(dw));
  }
}

TEST_F(FastPath, DirectConvolutionAndItsGradientsMatchPlainLoopsAcrossStrips) {
  check_convolution(7, 29, 41, 2, 18);
}

TEST_F(FastPath, WinogradConvolutionAndItsGradientsMatchPlainLoopsAcrossBlocksAndBorders) {
  check_convolution(3, 18, 27, 16, 16);  // Two parts, of two blocks each.
  check_convolution(2, 8, 5, 32, 48);
  check_convolution(1, 1, 1, 16, 32);
}

TEST_F(FastPath, FusedActivationsMatchSeparateOnes) {
  for (const char* name : {"x", "dy"}) randomize(name, {300, 19});
  for (const char* name : {"b", "scale", "mean", "variance"}) randomize(name, {19});
  check_fusion(ops::rowwise_add_relu("x", "b", "y"), ops::rowwise_add("x", "b", "z"), ops::relu);
  check_fusion(ops::rowwise_add_tanh("x", "b", "y"), ops::rowwise_add("x", "b", "z"), ops::tanh);
  check_fusion(ops::batch_norm_relu("x", "scale", "mean", "variance", "b", "y"),
               ops::batch_norm("x", "scale", "mean", "variance", "b", "z"), ops::relu);
}

TEST_F(FastPath, SigmoidAndTanhFollowTheCLibrary) {
  std::vector<float> x(24'001);
  std::ranges::generate(x, [i = -12'000]() mutable { return static_cast<float>(i++) / 100; });
  x.insert(x.end(), {INFINITY, -INFINITY});
  set("x", {std::ssize(x)}, x);
  std::vector<float> expected(x.size());
  std::ranges::transform(x, expected.begin(), [](double z) { return 1 / (1 + std::exp(-z)); });
  ops::sigmoid("x", "y").run(scope);
  EXPECT_THAT(get("y"), near(expected, 2e-7F));
  std::ranges::transform(x, expected.begin(), [](double z) { return std::tanh(z); });
  ops::tanh("x", "y").run(scope);
  EXPECT_THAT(get("y"), near(expected, 4e-7F));

  set<float>("x", {1}, {NAN});
  for (const auto activation : {ops::sigmoid, ops::tanh}) {
    activation("x", "y").run(scope);
    EXPECT_TRUE(std::isnan(get("y")[0]));
  }
}

// Threads cut an array anywhere, so any element may fall in a loop's vectors or in its remainder.
TEST_F(FastPath, AnActivationDoesNotDependOnAnElementsPlace) {
  for (const auto activation : {ops::sigmoid, ops::tanh}) {
    for (int i = -300; i <= 300; ++i) {
      set("x", {39}, std::vector(39, static_cast<float>(i) / 3));
      activation("x", "y").run(scope);
      ASSERT_THAT(get("y"), testing::Each(get("y")[0])) << i;
    }
  }
}

TEST_F(FastPath, SparseRowsOfAnyLengthMatchTheirSums) {
  constexpr int rows = 11;  // Row r has r times `more` entries.
  for (const auto& [width, more] : {std::pair{1, 1}, {19, 1}, {256, 1}, {128, 13}, {128, 107}}) {
    const auto w = randomize("w", {5, width});
    const auto values = randomize("x", {more * rows * (rows - 1) / 2});
    std::vector<std::int32_t> indices;
    std::vector<std::int32_t> offsets{0};
    std::vector<float> expected(static_cast<std::size_t>(rows) * width);
    for (int row = 0; row < rows; ++row) {
      for (int entry = offsets.back(); entry < offsets.back() + more * row; ++entry) {
        const auto index = indices.emplace_back(static_cast<std::int32_t>(random.below(5)));
        for (int c = 0; c < width; ++c) expected[row * width + c] += values[entry] * w[index * width + c];
      }
      offsets.push_back(offsets.back() + more * row);
    }
    set("x.indices", {std::ssize(indices)}, indices);
    set("x.offsets", {rows + 1}, offsets);
    ops::sparse_mul("x", "w", "y").run(scope);
    EXPECT_THAT(get("y"), near(expected, 1e-5F * std::sqrt(static_cast<float>(more))));

    ms::Scope alone({.threads = 1});
    for (const char* name : {"x", "x.indices", "x.offsets", "w"})
      alone.create(name).assign(scope[name].read());
    ops::sparse_mul("x", "w", "y").run(alone);
    EXPECT_TRUE(std::ranges::equal(get("y"), alone["y"].read().values<float>()));
  }
}

}  // namespace
