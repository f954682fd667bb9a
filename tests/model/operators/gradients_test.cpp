// Every gradient, from the generated backward net, against central differences.

#include <cmath>
#include <numeric>

#include "model/fixture.hpp"
#include "operators/search/search_operators.hpp"

namespace {

class Gradient : public ScopeTest {
 public:
  /// The scalar is the last operator's first output, times random weights.
  void check(const std::vector<ms::Operator>& operators, const std::vector<std::string>& inputs,
             const std::set<std::string>& constants = {}, float step = 1e-2F) {
    ms::Net net;
    for (const ms::Operator& op : operators) net.add(op);
    const std::string out = operators.back().outputs()[0].variable;
    net.run(scope, {.training = true});
    const std::vector<float> weights = randomize(ms::gradient_name(out), scope[out].shape());
    // Twice, because a gradient that added to its buffer would pass the first time.
    for (int run = 0; run < 2; ++run) ms::backward_net(net, out, constants).run(scope);

    const auto scalar_with = [&](float& value, float change) {
      const float original = std::exchange(value, value + change);
      net.run(scope, {.training = true});
      value = original;
      return std::inner_product(weights.begin(), weights.end(), get(out).begin(), 0.0, std::plus(),
                                [](double a, double b) { return a * b; });
    };
    for (const std::string& input : inputs) {
      const std::vector<float> gradient = get(ms::gradient_name(input));
      ASSERT_EQ(gradient.size(), scope[input].size());
      EXPECT_GT(std::abs(std::ranges::max(gradient, {}, [](float g) { return std::abs(g); })), 0.01) << input;
      for (std::size_t i = 0; i < gradient.size(); ++i) {
        float& value = scope[input].data()[i];
        const double slope = (scalar_with(value, step) - scalar_with(value, -step)) / (2 * step);
        ASSERT_NEAR(gradient[i], slope, 2e-3 * (1 + std::abs(slope))) << input << '[' << i << ']';
      }
    }
  }

  /// Values that are at least 0.05 from each other and from 0, so that no step crosses a kink.
  void spread_out(const std::string& name, const ms::Shape& shape) {
    std::vector<float> values(ms::size_of(shape));
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = 0.05F * static_cast<float>(i + 1) * (i % 2 == 0 ? 1.0F : -1.0F);
      std::swap(values[i], values[random.below(i + 1)]);
    }
    set(name, shape, values);
  }
};

TEST_F(Gradient, Mul) {
  randomize("x", {2, 4, 5});
  randomize("w", {5, 19});
  check({ops::mul("x", "w", "y")}, {"x", "w"});
}

TEST_F(Gradient, RowwiseAdd) {
  randomize("x", {300, 3});
  randomize("b", {1, 3});
  check({ops::rowwise_add("x", "b", "y")}, {"x", "b"});
}

TEST_F(Gradient, Add) {
  for (const char* name : {"a", "b", "c"}) randomize(name, {2, 3});
  check({ops::fill_zeros_like("a", "zero"), ops::add({"a", "b", "zero", "c"}, "y")}, {"a", "b", "c"});
}

TEST_F(Gradient, Relu) {
  spread_out("x", {4, 5});
  check({ops::relu("x", "y")}, {"x"});
}

TEST_F(Gradient, SmoothActivations) {
  randomize("x", {4, 5});
  for (const auto activation : {ops::sigmoid, ops::tanh, ops::softmax}) check({activation("x", "y")}, {"x"});
}

TEST_F(Gradient, Concat) {
  randomize("a", {2, 3, 1});
  randomize("b", {2, 3, 4});
  check({ops::concat({"a", "b", "a"}, "y")}, {"a", "b"});
}

TEST_F(Gradient, Losses) {
  randomize("x", {3, 4});
  set<std::int32_t>("labels", {3}, {3, 0, 3});
  check({ops::softmax("x", "p"), ops::onehot_cross_entropy("p", "labels", "y")}, {"x"}, {"labels"});
  randomize("x", {3, 1});
  set<float>("t", {3}, {1.0F, 0.0F, 0.3F});
  for (const auto loss : {ops::logistic_loss, ops::squared_error}) check({loss("x", "t", "y")}, {"x"}, {"t"});
}

TEST_F(Gradient, Convolution) {
  for (const auto& [size, channels, filters] : {std::tuple{3, 2, 17}, {5, 1, 2}, {1, 17, 3}}) {
    randomize("x", {2, 3, 4, channels});
    randomize("w", {filters, channels, size, size});
    randomize("b", {filters, 1});
    check({ops::conv2d("x", "w", "b", "y")}, {"x", "w", "b"});
  }
}

TEST_F(Gradient, BatchNorm) {
  randomize("x", {3, 10, 9, 2});
  for (const char* name : {"scale", "mean", "variance", "shift"}) randomize(name, {2});
  check({ops::batch_norm("x", "scale", "mean", "variance", "shift", "y")}, {"x", "scale", "shift"},
        {"mean", "variance"});
}

TEST_F(Gradient, MaxPool) {
  spread_out("x", {2, 3, 5, 2});
  for (const ops::Window window : {ops::Window{2, 2}, {1, 2}, {3, 1}})
    check({ops::max_pool("x", "y", window)}, {"x"});
}

TEST_F(Gradient, ColumnsToFrames) {
  randomize("x", {2, 3, 4, 5});
  check({ops::columns_to_frames("x", "y")}, {"x"});
}

TEST_F(Gradient, Gru) {
  randomize("x", {2, 4, 9});
  randomize("w", {3, 9});
  randomize("b", {1, 9});
  for (const bool reverse : {false, true}) {
    for (const bool bounded : {false, true})
      check({ops::gru("x", "w", "b", "y", reverse, bounded)}, {"x", "w", "b"}, {}, 1e-3F);
  }
}

TEST_F(Gradient, Dropout) {
  randomize("x", {4, 5});
  check({ops::dropout("x", "y", 0.4, 1)}, {"x"});
}

TEST_F(Gradient, GatherRows) {
  randomize("x", {4, 3});
  set<std::int32_t>("rows", {5}, {3, 0, -1, 3, 1});
  check({ops::gather_rows("x", "rows", "y")}, {"x"}, {"rows"});
}

TEST_F(Gradient, Lstm) {
  randomize("x", {9, 12});
  randomize("w", {3, 12});
  randomize("b", {1, 12});
  set<std::int32_t>("offsets", {6}, {0, 2, 2, 6, 7, 9});
  for (const bool reverse : {false, true})
    check({ops::lstm("x", "offsets", "w", "b", "y", reverse)}, {"x", "w", "b"}, {"offsets"});
}

TEST_F(Gradient, Attention) {
  randomize("q", {4, 3});
  randomize("k", {6, 3});
  randomize("v", {6, 2});
  set<std::int32_t>("offsets", {4}, {0, 3, 4, 6});
  set<std::int32_t>("asking", {4}, {0, 1, 2, 4});
  for (const char* asking : {"asking", ""})
    check({ops::attention("q", "k", "v", "offsets", "y", asking)}, {"q", "k", "v"}, {"offsets", "asking"});
}

TEST_F(Gradient, BeamLoss) {
  randomize("a", {7, 1});
  randomize("b", {9, 1});
  // The gold paths fall off at the first step, at the second, and never.
  set<std::int32_t>("kept_a", {3, 2}, {0, 1, 4, 3, 5, -1});
  set<std::int32_t>("kept_b", {3, 2}, {0, 1, 3, 4, 8, 7});
  set<std::int32_t>("gold", {2, 3}, {2, 3, 5, -1, 5, 7});
  check({ops::beam_loss({"a", "b"}, {"kept_a", "kept_b"}, "gold", "y")}, {"a", "b"},
        {"kept_a", "kept_b", "gold"});
}

TEST_F(Gradient, Ctc) {
  randomize("logits", {4, 5, 4});
  // A repeat, an empty label, one that just fits and one that does not.
  set<std::int32_t>("labels", {10}, {0, 0, 2, 1, 1, 1, 2, 2, 2, 2});
  set<std::int32_t>("offsets", {5}, {0, 3, 3, 6, 10});
  check({ops::ctc("logits", "labels", "offsets", "loss", "counted", false)}, {"logits"},
        {"labels", "offsets"});
}

TEST_F(Gradient, SumsOverEveryUseOfAVariable) {
  randomize("x", {3, 3});
  check(
      {ops::mul("x", "x", "square"), ops::mul("square", "x", "cube"), ops::add({"cube", "square", "x"}, "y")},
      {"x"});
}

TEST_F(Gradient, BackwardNetSkipsWhatNobodyNeeds) {
  ms::Net net;
  net.add(ops::relu("data", "x"));
  net.add(ops::mul("x", "w", "y"));
  net.add(ops::relu("y", "unused"));
  const ms::Net backward = ms::backward_net(net, "y", {"data"});
  EXPECT_EQ(to_string(backward),
            "Op(@GENERATED_BACKWARD@), inputs:{all[w, x, y, y@GRAD]}, outputs:{all[w@GRAD]}.\n"
            "    Op(@NOP@), inputs:{all[]}, outputs:{all[]}.\n"
            "    Op(mul_grad), inputs:{Out[y], Out@GRAD[y@GRAD], X[x], Y[w]}, outputs:{X@GRAD[@EMPTY@], "
            "Y@GRAD[w@GRAD]}.\n"
            "    Op(@NOP@), inputs:{all[]}, outputs:{all[]}.\n");
}

}  // namespace
