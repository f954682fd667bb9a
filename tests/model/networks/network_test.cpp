#include <cmath>
#include <numeric>

#include "millstream/model/ctr_network.hpp"
#include "millstream/model/layers.hpp"
#include "millstream/model/mlp_network.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/pipeline.hpp"
#include "model/fixture.hpp"

namespace {

using testing::ElementsAre;

struct Word {
  std::vector<std::uint8_t> pixels;
  std::vector<std::int32_t> label;
};

constexpr ms::OcrDimensions tiny{.width = 24, .height = 6, .symbols = 3};

void columns(const Word& word, ms::Columns& out) {
  out.dense("image", word.pixels, {tiny.height, tiny.width, 1});
  out.ragged("label", word.label);
}

ms::Batch batch_of(const std::vector<std::vector<std::int32_t>>& labels) {
  ms::Random random({3});
  std::vector<Word> words;
  for (const auto& label : labels) {
    Word& word =
        words.emplace_back(Word{std::vector<std::uint8_t>(std::size_t{tiny.width} * tiny.height), label});
    for (auto& pixel : word.pixels) pixel = random.below(256);
  }
  return collect(ms::items(words) | ms::batch(words.size())).at(0);
}

TEST(OcrNetwork, HasThePublishedParametersAnd44Frames) {
  ms::Network network;
  const std::string logits = ms::build_ocr_network(network, {.symbols = 78});
  EXPECT_THAT(network.scope()[logits].shape(), ElementsAre(1, 44, 79));

  std::vector<std::string> names;
  std::int64_t trainable = 0;
  for (const ms::Parameter& parameter : network.parameters()) {
    names.push_back(parameter.name);
    if (parameter.trainable) trainable += ms::size_of(parameter.shape);
  }
  EXPECT_EQ(trainable, 688'176 + 257 * 79);
  ASSERT_EQ(names.size(), 57);
  EXPECT_THAT(std::vector(names.begin(), names.begin() + 6),
              ElementsAre("___conv_0__.w0", "___conv_0__.wbias", "___batch_norm_0__.w0",
                          "___batch_norm_0__.w1", "___batch_norm_0__.w2", "___batch_norm_0__.wbias"));
  EXPECT_THAT(
      std::vector(names.end() - 6, names.end()),
      ElementsAre("___simple_gru_1___transform.w0", "___simple_gru_1__@__simple_gru_1___recurrent_group.w0",
                  "___simple_gru_1__@__simple_gru_1___recurrent_group.wbias", "___fc_layer_0__.w0",
                  "___fc_layer_0__.w1", "___fc_layer_0__.wbias"));
}

TEST(OcrNetwork, Has11FramesIfEveryGroupPoolsColumns) {
  ms::Network network;
  const std::string logits =
      ms::build_ocr_network(network, {.symbols = 5}, {.pooling = std::vector<ops::Window>(4)});
  EXPECT_THAT(network.scope()[logits].shape(), ElementsAre(1, 11, 6));
}

TEST(OcrNetwork, GradientOfEachParameterPredictsTheChangeInLoss) {
  ms::Network network;
  const std::string logits =
      ms::build_ocr_network(network, tiny, {.filters = {3, 4}, .convolutions = 1, .hidden = 5});
  const ms::Batch batch = batch_of({{0, 1}, {2, 2, 1}});
  const auto loss = [&] {
    network.forward(batch, {.training = true});
    const ms::Tensor losses = network.scope()[network.loss().values].read();
    return (double{losses.values<float>()[0]} + losses.values<float>()[1]) /
           static_cast<double>(network.scope()[logits].shape()[1]);
  };
  loss();
  network.backward();

  for (const ms::Parameter& parameter : network.parameters()) {
    ASSERT_EQ(network.scope().contains(ms::gradient_name(parameter.name)), parameter.trainable);
    if (!parameter.trainable) continue;
    const auto gradient =
        to_vector(network.scope()[ms::gradient_name(parameter.name)].read().values<float>());
    const auto steepest = std::ranges::max_element(gradient, {}, [](float g) { return std::abs(g); });
    float& value = network.scope()[parameter.name].data()[steepest - gradient.begin()];
    const float original = std::exchange(value, value + 2e-4F);
    const double above = loss();
    value = original - 2e-4F;
    const double slope = (above - loss()) / 4e-4;
    value = original;
    EXPECT_NEAR(*steepest, slope, 3e-3 + 0.02 * std::abs(slope)) << parameter.name;
  }
}

std::string parameters_of(const ms::Network& network) {
  std::string text;
  for (const ms::Parameter& parameter : network.parameters())
    text += parameter.name + ms::to_string(parameter.shape) + ' ';
  return text;
}

TEST(MlpNetwork, HasThePublishedParameters) {
  ms::Network network;
  ms::build_mlp_network(network);
  EXPECT_EQ(parameters_of(network),
            "___fc_layer_0__.w0[784, 128] ___fc_layer_0__.wbias[1, 128] ___fc_layer_1__.w0[128, 64] "
            "___fc_layer_1__.wbias[1, 64] ___fc_layer_2__.w0[64, 10] ___fc_layer_2__.wbias[1, 10] ");
}

TEST(MlpNetwork, TheGraphHasTenOperatorsEachWay) {
  ms::Network network;
  EXPECT_EQ(ms::build_mlp_graph(network), "fc_2");
  EXPECT_EQ(network.loss().values, "cross_entropy_3");
  EXPECT_EQ(parameters_of(network),
            "fc_0.w[784, 100] fc_0.b[100] fc_1.w[100, 100] fc_1.b[100] fc_2.w[100, 10] fc_2.b[10] ");
  EXPECT_EQ(network.forward_net().operators().size(), 10);
  EXPECT_EQ(network.backward_net().operators().size(), 10);
  EXPECT_THAT(
      to_string(network.forward_net()),
      testing::HasSubstr("\n    Op(mul), inputs:{X[pixel], Y[fc_0.w]}, outputs:{Out[fc_0.mul.out]}.\n"));
  EXPECT_THAT(describe_variables(network.backward_net(), network.scope()),
              testing::HasSubstr("\n    fc_0.w@GRAD [784, 100]\n"));
  EXPECT_FALSE(network.scope().contains("pixel@GRAD") || network.scope().contains("label@GRAD"));
  const auto [low, high] = std::ranges::minmax(network.scope()["fc_0.w"].read().values<float>());
  EXPECT_THAT((std::vector{low, high}), near({-0.5, 0.5}, 1e-3F));
}

TEST(CtrNetwork, HasThePublishedParameters) {
  ms::Network network;
  ms::build_ctr_network(network, 39, 1000);
  EXPECT_EQ(parameters_of(network),
            "___fc_layer_0__.w0[39, 128] ___fc_layer_0__.wbias[1, 128] _dnn-fc-0.w0[128, 64] "
            "_dnn-fc-0.wbias[1, 64] "
            "_dnn-fc-1.w0[64, 32] _dnn-fc-1.wbias[1, 32] _dnn-fc-2.w0[32, 1] _dnn-fc-2.wbias[1, 1] "
            "___fc_layer_1__.w0[1000, 1] ___fc_layer_1__.wbias[1, 1] ___fc_layer_2__.w0[2, 1] "
            "___fc_layer_2__.wbias[1, 1] ");
}

TEST(Network, ParametersTakeTheirRolesFromOperatorsWhateverTheirNames) {
  ms::Network network;
  const std::string x = network.input({.name = "x", .shape = {2}});
  for (const char* name : {"bias", "a", "b", "weight", "unused"})
    network.parameter({.name = name, .shape = {2}});
  network.parameter({.name = "mean", .shape = {2, 2}});
  network.add(ops::mul(network.add(ops::batch_norm_relu(x, "bias", "a", "b", "weight", "y")), "mean", "z"));
  network.add(ops::relu("a", "later"));
  std::vector<ms::Role> roles;
  std::ranges::transform(network.parameters(), std::back_inserter(roles), &ms::Parameter::role);
  using enum ms::Role;
  EXPECT_THAT(roles, ElementsAre(scale, statistic, statistic, bias, data, weight));
}

TEST(Network, EachParameterOfALayerKnowsTheLayer) {
  ms::Network network;
  const std::string logits = ms::build_ocr_network(network, tiny, {.filters = {2}, .hidden = 2});
  std::vector<ms::Role> of_logits;
  for (const ms::Parameter& parameter : network.parameters()) {
    EXPECT_TRUE(network.forward_net().outputs().contains(parameter.layer)) << parameter.name;
    EXPECT_NE(parameter.role, ms::Role::data) << parameter.name;
    if (parameter.layer == logits) of_logits.push_back(parameter.role);
  }
  EXPECT_THAT(of_logits, ElementsAre(ms::Role::weight, ms::Role::weight, ms::Role::bias));
}

TEST(Network, AWeightWithAPartialGradientMayBeUsedOnlyOnce) {
  ms::Network network;
  const std::string x = network.input({.name = "x", .layout = ms::Layout::sparse, .shape = {5}});
  const std::string once = ms::layers::dense(network, {x}, 1);
  const std::string again = network.add(ops::sparse_mul(x, network.parameters()[0].name, "again"));
  const std::string sum = network.add(ops::add({once, again}, "sum"));
  EXPECT_THAT([&] { network.set_loss({sum}); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("used only once")));
}

TEST(Network, ChecksWhatItIsFed) {
  ms::Network network;
  ms::build_ocr_network(network, tiny, {.filters = {2}, .hidden = 2});
  EXPECT_EQ(error_of([&] { network.forward(batch_of({{0}, {3}})); }),
            "items:2: feed: column 'label' has the id 3, outside 0 to 2");
  EXPECT_THROW(network.backward(), std::invalid_argument);

  ms::Network wider;
  ms::build_ocr_network(wider, {.width = 25, .height = 6, .symbols = 3}, {.filters = {2}, .hidden = 2});
  EXPECT_THROW(wider.forward(batch_of({{0}})), std::invalid_argument);
}

TEST(Network, PredictsFromTheColumnsItNeedsWhateverElseIsInTheBatch) {
  ms::Network network;
  const std::string logits = ms::build_ocr_network(network, tiny, {.filters = {2}, .hidden = 2});
  const ms::Batch one = batch_of({{0}});
  const auto alone = to_vector(network.predict(ms::Batch({one["image"]}, {{}}), logits).values<float>());
  auto among = to_vector(network.predict(batch_of({{0}, {1}, {2}}), logits).values<float>());
  among.resize(alone.size());
  EXPECT_EQ(alone, among);
}

}  // namespace
