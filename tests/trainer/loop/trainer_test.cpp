#include "millstream/trainer/trainer.hpp"

#include "millstream/model/layers.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "support/support.hpp"
#include "trainer/regression.hpp"

namespace {

using Label = std::vector<std::int32_t>;
using testing::ElementsAre;
using testing::HasSubstr;

/// Three frames, each showing one symbol of the label or the blank.
struct Sample {
  Label label;
};

void columns(const Sample& sample, ms::Columns& out) {
  std::vector<float> frames(9);
  for (std::size_t t = 0; t < 3; ++t) frames[3 * t + (t < sample.label.size() ? sample.label[t] : 2)] = 1;
  out.dense("frames", frames, {3, 3});
  out.ragged("label", sample.label);
}

ms::Network make_network() {
  ms::Network network;
  const std::string frames = network.input({.name = "frames", .shape = {3, 3}});
  network.set_loss(ms::layers::ctc(network, ms::layers::dense(network, {frames}, 3), "label"));
  return network;
}

ms::Reader<ms::Batch> batches_of(const std::vector<Sample>& samples, std::size_t size) {
  return ms::items(samples) | ms::batch(size);
}

ms::Reader<ms::Batch> easy_batches(std::size_t size) {
  return batches_of({{{0, 1}}, {{1}}, {{1, 0, 1}}}, size);
}

TEST(Trainer, LearnsWithEveryOptimizer) {
  for (const ms::Optimizer& optimizer :
       {ms::Optimizer(ms::Adam{.rate = 0.1}), ms::Optimizer(ms::Momentum{.rate = 0.1}),
        ms::Optimizer(ms::AdaGrad{.rate = 1}), ms::Optimizer(ms::Sgd{.rate = 1})}) {
    ms::Network network = make_network();
    EXPECT_THAT(ms::test(network, easy_batches(2)).cost(), testing::Optional(testing::Gt(1)));
    const ms::Profile profile = ms::Trainer(network, {optimizer}).train(easy_batches(2), 100);
    EXPECT_THAT(ms::test(network, easy_batches(2)).cost(), testing::Optional(testing::Lt(0.05)));
    EXPECT_EQ(profile.stages.at(0).items, 300);
  }
}

TEST(Trainer, RaisesEventsInOrderAndUpdatesBetweenTheRightTwo) {
  ms::Network network = make_network();
  std::string events;
  std::uint64_t weights = ms::weights_digest(network);
  ms::Trainer(network).train(easy_batches(2), 2, {.pass = 3}, [&](const ms::Event& event) {
    const std::uint64_t now = ms::weights_digest(network);
    EXPECT_EQ(std::exchange(weights, now) != now, std::holds_alternative<ms::EndIteration>(event));
    events += std::string("[(|)]").at(event.index());
    if (const auto* begin = std::get_if<ms::BeginPass>(&event)) events += std::to_string(begin->pass);
    if (const auto* begin = std::get_if<ms::BeginIteration>(&event)) events += std::to_string(begin->batch);
    if (const auto* end = std::get_if<ms::EndPass>(&event)) events += std::to_string(end->scores.samples);
  });
  EXPECT_EQ(events, "[3(0|)(1|)]3[4(0|)(1|)]3");
}

TEST(Trainer, StopsWhenAsked) {
  ms::Network network = make_network();
  ms::Trainer trainer(network);
  int events = 0;
  trainer.train(easy_batches(1), 9, {}, [&](const ms::Event&) {
    if (++events == 2) trainer.stop();
  });
  EXPECT_EQ(events, 4);
}

TEST(Trainer, LeavesOutCountsAndLocatesLabelsThatCannotFit) {
  ms::Network clean = make_network();
  ms::Network mixed = make_network();
  const auto with_misfits = batches_of({{{0, 1}}, {{1, 1, 0}}, {{0, 1, 0, 1}}, {{0, 0, 0}}}, 2);
  const ms::Scores scores = ms::test(mixed, with_misfits);
  EXPECT_EQ(std::tuple(scores.samples, scores.left_out, scores.first_left_out),
            std::tuple(4U, 3U, "items:2"));
  EXPECT_EQ(scores.cost(), ms::test(clean, batches_of({{{0, 1}}}, 2)).cost());

  std::vector<bool> has_cost;
  const ms::Momentum plain{.momentum = 0};
  ms::Trainer(clean, {plain}).train(batches_of({{{0, 1}}}, 2), 1);
  ms::Trainer(mixed, {plain}).train(with_misfits, 1, {}, [&](const ms::Event& event) {
    if (const auto* end = std::get_if<ms::EndIteration>(&event))
      has_cost.push_back(end->scores.cost().has_value());
  });
  EXPECT_THAT(has_cost, ElementsAre(true, false));
  EXPECT_EQ(ms::weights_digest(mixed), ms::weights_digest(clean));
}

TEST(Trainer, StopsWithACauseWhenItCannotLearn) {
  ms::Network network = make_network();
  const auto train = [&](const ms::Reader<ms::Batch>& batches) {
    return error_of([&] { ms::Trainer(network).train(batches, 1); });
  };
  EXPECT_EQ(train(batches_of({}, 2)), "the reader gave no samples");
  EXPECT_THAT(train(batches_of({{{0, 0, 0}}}, 2)),
              HasSubstr("all 1 samples were left out, the first at items:1"));
  EXPECT_EQ(error_of([&] { ms::Trainer(network, {ms::Momentum{.rate = 1e39}}).train(easy_batches(3), 1); }),
            "training has diverged: ___fc_layer_0__.w0 is not finite");
  EXPECT_EQ(train(easy_batches(2)), "training has diverged: the cost of update 1 is not finite");
  EXPECT_THROW(ms::test(network, easy_batches(2)), ms::Error);
}

TEST(Trainer, HasTheReaderTransposeSparseColumnsWithTheSameResult) {
  ms::Network by_hand = regression_network();
  const ms::Net update = ms::optimizer_net(by_hand, ms::Sgd{0.1});
  for (const ms::Batch& batch : feature_batches().open()) {
    by_hand.forward(batch, {.training = true});
    by_hand.backward();
    update.run(by_hand.scope());
  }
  ms::Network network = regression_network();
  const ms::Profile profile = ms::Trainer(network, {ms::Sgd{0.1}}).train(feature_batches(), 1);
  EXPECT_EQ(ms::weights_digest(network), ms::weights_digest(by_hand));
  EXPECT_EQ(profile.stages.back().name, "transpose");
  EXPECT_EQ(to_string(ms::with_transposes(feature_batches(), {"sparse"}).open().position()),
            to_string(feature_batches().open().position()));

  network.feed_from("x", "dense");
  EXPECT_THROW(ms::Trainer(network).train(feature_batches(), 1), std::invalid_argument);
}

TEST(Scores, WeighEverySampleAlike) {
  ms::Network network = make_network();
  const auto evaluator = [](const ms::Network&, const ms::Batch& batch) {
    ms::Metrics metrics;
    metrics.add("length", static_cast<double>(batch["label"].size()), static_cast<double>(batch.size()));
    metrics.add("undefined", 0, 0);
    return metrics;
  };
  const ms::Scores scores = ms::test(network, easy_batches(2), evaluator);
  EXPECT_THAT(scores.metrics.values(), ElementsAre(testing::Pair("length", 2)));
  EXPECT_NEAR(scores.loss, ms::test(network, easy_batches(1)).loss, 1e-6);
}

TEST(Schedule, RisesThenFallsButNeverReachesZero) {
  const ms::Schedule schedule = ms::cosine_schedule(199);
  EXPECT_DOUBLE_EQ(schedule(1, 0), 0.1);
  EXPECT_DOUBLE_EQ(schedule(10, 0), 1);
  EXPECT_DOUBLE_EQ(schedule(105, 0), 0.5);
  EXPECT_THAT(schedule(199, 0), testing::AllOf(testing::Gt(0), testing::Lt(1e-3)));
  EXPECT_DOUBLE_EQ(ms::cosine_schedule(1)(1, 0), 1);
}

TEST(Schedule, PaddlePaddlesFollowTheSamples) {
  EXPECT_DOUBLE_EQ(ms::poly_schedule(0.01, 0.5)(1, 300), 0.5);
  EXPECT_DOUBLE_EQ(ms::poly_schedule(0, 0)(1, 300), 1);
  EXPECT_DOUBLE_EQ(ms::exp_schedule(0.25, 200)(1, 300), 0.125);
  EXPECT_DOUBLE_EQ(ms::discexp_schedule(0.25, 200)(1, 300), 0.25);
  EXPECT_DOUBLE_EQ(ms::linear_schedule(4, 0.01, 0.5)(1, 300), 0.25);
  EXPECT_DOUBLE_EQ(ms::linear_schedule(4, 0.01, 0.5)(1, 3000), 0.125);
}

TEST(Scores, AucIsTheShareOfPairsInOrder) {
  ms::Random random({5});
  std::array<std::vector<float>, 2> logits;
  ms::Metrics total;
  for (int i = 0; i < 200; ++i) {
    const bool positive = i % 3 == 0;
    const float logit = logits.at(positive ? 1 : 0)
                            .emplace_back(static_cast<float>(random.below(20) + (positive ? 3 : 0)) / 8 - 2);
    ms::Metrics one;
    one.add_auc("auc", logit, positive);
    EXPECT_THAT(one.values(), testing::IsEmpty());
    total += one;
  }
  double in_order = 0;
  for (const float low : logits[0]) {
    for (const float high : logits[1]) in_order += (low < high ? 0.5 : 0) + (low <= high ? 0.5 : 0);
  }
  EXPECT_DOUBLE_EQ(total.values()["auc"],
                   in_order / static_cast<double>(logits[0].size() * logits[1].size()));
}

}  // namespace
