#include <cmath>

#include "model/fixture.hpp"
#include "model/gnr_reference.hpp"
#include "operators/search/search_operators.hpp"

namespace {

using testing::ElementsAre;

/// Three sentences with the scores 2, 1 and 0, and a beam of two.
class WorkedSearch : public ScopeTest {
 public:
  WorkedSearch() {
    set<float>("sentences", {3}, {2, 1, 0});
    set<std::int32_t>("by_sample", {2}, {0, 3});
    ops::prune("sentences", "by_sample", "kept_sentences", 2).run(scope);
    // The starts' own scores are 1, 0, -1; then 2, 0.5, 0.25; and 9 in the sentence that is not kept.
    set<float>("starts", {7}, {3, 2, 1, 3, 1.5, 1.25, 9});
    set<std::int32_t>("parents", {7}, {0, 0, 0, 1, 1, 1, 2});
    set<std::int32_t>("words", {2}, {0, 7});
    ops::prune("starts", "words", "kept_starts", 2, "parents", "kept_sentences").run(scope);
  }

  float loss_for(std::int32_t sentence, std::int32_t start) {
    set<std::int32_t>("gold", {2, 1}, {sentence, start});
    ops::beam_loss({"sentences", "starts"}, {"kept_sentences", "kept_starts"}, "gold", "loss").run(scope);
    return get("loss")[0];
  }

  std::vector<std::int32_t> kept(const char* name) const {
    return to_vector(scope[name].read().values<std::int32_t>());
  }
};

TEST_F(WorkedSearch, TheLossIsTakenWhereTheGoldPathFallsOff) {
  EXPECT_NEAR(loss_for(2, 6), 2.407606, 1e-6);
  EXPECT_NEAR(loss_for(1, 5), 2.526465, 1e-6);
  EXPECT_NEAR(loss_for(1, 3), std::log(2), 1e-6);
  // The paths that would be left if each sentence kept its own two best.
  set<std::int32_t>("kept_starts", {1, 4}, {0, 1, 3, 4});
  EXPECT_NEAR(loss_for(1, 5), 2.766962, 1e-6);
}

TEST_F(WorkedSearch, TiesGoToTheEarlierPathAndSpareSlotsStayEmpty) {
  EXPECT_THAT(kept("kept_starts"), ElementsAre(0, 3));
  ops::prune("starts", "words", "one", 1, "parents", "kept_sentences").run(scope);
  EXPECT_THAT(kept("one"), ElementsAre(0));
  ops::prune("starts", "words", "all", 8, "parents", "kept_sentences").run(scope);
  EXPECT_THAT(kept("all"), ElementsAre(0, 3, 1, 4, 5, 2, -1, -1));
}

using Dropout = ScopeTest;

TEST_F(Dropout, KeepsTheMeanAndDrawsAnewAtEachStep) {
  set("x", {10'000}, std::vector<float>(10'000, 3));
  const auto at = [this](const ms::Step& step) {
    ops::dropout("x", "y", 0.25, 7).run(scope, step);
    return get("y");
  };
  EXPECT_EQ(at({}), get("x"));
  const std::vector<float> first = at({.training = true, .number = 1});
  const std::vector<float> second = at({.training = true, .number = 2});
  EXPECT_THAT(first, testing::Each(testing::AnyOf(0, 4)));
  EXPECT_NEAR(std::accumulate(first.begin(), first.end(), 0.0) / 10'000, 3, 0.06);
  EXPECT_NEAR(std::inner_product(first.begin(), first.end(), second.begin(), 0.0) / 10'000, 9, 0.3);
  EXPECT_NEAR(std::inner_product(first.begin() + 1, first.end(), first.begin(), 0.0) / 10'000, 9, 0.3);
  EXPECT_EQ(at({.training = true, .number = 1}), first);
}

class GnrNetwork : public testing::Test {
 public:
  static constexpr int wide = 64;

  void build(int beam) {
    sizes.beam = beam;
    network = ms::Network({.seed = 5, .scope = {.threads = 1}});
    ms::build_gnr_network(network, tiny_vectors(), sizes);
    ms::Random random({4});
    // Larger than those that training starts from, so that even the question's first layer tells in the loss.
    for (const ms::Parameter& parameter : network.parameters()) {
      for (float& value : values(parameter.name)) value = static_cast<float>(random.uniform(-1.2, 1.2));
    }
  }

  std::span<float> values(const std::string& name) {
    return {network.scope()[name].data(), static_cast<std::size_t>(network.scope()[name].size())};
  }

  std::vector<float> losses(const std::vector<TinyQuestion>& samples, const ms::Step& step = {}) {
    network.forward(tiny_batch(samples), step);
    return to_vector<float>(values(network.loss().values));
  }

  /// The rule for the loss, from every path's score.
  static double searched_loss(const std::map<PlainGnr::Path, double>& scores, const PlainGnr::Path& answer,
                              std::size_t beam, std::set<int>& deciding) {
    std::vector<PlainGnr::Path> kept{{-1, -1, -1}};
    PlainGnr::Path gold{-1, -1, -1};
    for (int step = 0;; ++step) {
      gold[step] = answer[step];
      std::vector<PlainGnr::Path> next;
      for (const auto& [path, score] : scores) {
        PlainGnr::Path parent = path;
        parent[step] = -1;
        if (path[step] >= 0 && std::ranges::count(kept, parent) > 0) next.push_back(path);
      }
      std::ranges::sort(next, std::greater(), [&](const PlainGnr::Path& path) { return scores.at(path); });
      next.resize(std::min(next.size(), beam));
      kept = next;
      const bool fell_off = std::ranges::count(kept, gold) == 0;
      if (!fell_off && step < 2) continue;
      deciding.insert(fell_off ? step : 3);
      double sum = fell_off ? std::exp(scores.at(gold)) : 0;
      for (const PlainGnr::Path& path : kept) sum += std::exp(scores.at(path));
      return std::log(sum) - scores.at(gold);
    }
  }

  ms::GnrArchitecture sizes{.hidden = 3, .layers = 2, .end_layers = 2};
  ms::Network network;
};

TEST_F(GnrNetwork, AWideBeamEqualsExhaustiveEnumeration) {
  build(wide);
  const std::vector<TinyQuestion> samples = tiny_questions();
  const std::vector<float> actual = losses(samples);
  const auto found = ms::gnr_paths(network);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    std::map<std::pair<std::int32_t, std::int32_t>, double> by_words;
    const auto scores = PlainGnr(network, sizes).scores(samples[i]);
    double sum = 0;
    for (const auto& [path, score] : scores) {
      if (path[2] < 0) continue;
      std::int32_t first = path[1];
      for (std::int32_t s = 0; s < path[0]; ++s)
        first += static_cast<std::int32_t>(samples[i].sentences[s].size());
      sum += by_words[{first, first + path[2]}] = std::exp(score);
    }
    EXPECT_NEAR(actual[i], std::log(sum) - scores.at(samples[i].answer), 1e-5);
    ASSERT_EQ(found[i].size(), by_words.size());
    EXPECT_TRUE(std::ranges::is_sorted(found[i], std::greater(), &ms::GnrPath::score));
    for (const ms::GnrPath& path : found[i])
      EXPECT_NEAR(path.probability, by_words.at({path.first, path.last}) / sum, 1e-6);
  }
}

TEST_F(GnrNetwork, ANarrowBeamEqualsAPlainSearchForEveryAnswer) {
  std::set<int> deciding;
  for (const int beam : {1, 2, 3}) {
    build(beam);
    TinyQuestion sample = tiny_questions()[0];
    const auto scores = PlainGnr(network, sizes).scores(sample);
    for (const auto& [answer, score] : scores) {
      if (answer[2] < 0) continue;
      sample.answer = answer;
      EXPECT_NEAR(losses({tiny_questions()[1], sample})[1], searched_loss(scores, answer, beam, deciding),
                  1e-5);
    }
  }
  EXPECT_THAT(deciding, ElementsAre(0, 1, 2, 3)) << "it must fall off at each step, and also survive";
}

TEST_F(GnrNetwork, EveryGradientMatchesCentralDifferences) {
  sizes.dropout = sizes.score_dropout = 0.1;
  const std::vector<TinyQuestion> samples{tiny_questions()[0], tiny_questions()[1]};
  for (const int beam : {wide, 2}) {
    build(beam);
    // One unit stays off and two stay on, so that no step crosses a kink.
    for (float& weight : values("align.0.w")) weight /= 8;
    std::ranges::copy(std::array{1.0F, -1.0F, 1.0F}, values("align.0.b").begin());
    losses(samples, {.training = true});
    network.backward();
    const auto loss_with = [&](float& value, float change) {
      const float original = std::exchange(value, value + change);
      const std::vector<float> all = losses(samples, {.training = true});
      value = original;
      return std::accumulate(all.begin(), all.end(), 0.0);
    };
    for (const ms::Parameter& parameter : network.parameters()) {
      ASSERT_EQ(network.scope().contains(ms::gradient_name(parameter.name)),
                parameter.name != ms::gnr_vectors);
      if (!parameter.trainable) continue;
      const std::span<float> gradient = values(ms::gradient_name(parameter.name));
      if (beam == wide) {
        EXPECT_GT(std::ranges::max(gradient) - std::ranges::min(gradient), 1e-4) << parameter.name;
      }
      for (std::size_t i = 0; i < gradient.size(); ++i) {
        float& value = values(parameter.name)[i];
        const double slope = (loss_with(value, 5e-3F) - loss_with(value, -5e-3F)) / 1e-2;
        ASSERT_NEAR(gradient[i], slope, 1e-4 + 2e-3 * std::abs(slope))
            << parameter.name << '[' << i << "], beam " << beam;
      }
    }
  }
}

TEST_F(GnrNetwork, AnAnswerDoesNotDependOnTheRestOfTheBatch) {
  sizes.hidden = 19;
  build(3);
  const auto paths_of = [this](const std::vector<TinyQuestion>& samples, std::size_t row) {
    losses(samples);
    std::vector<std::tuple<std::int32_t, std::int32_t, float>> paths;
    const auto all = ms::gnr_paths(network);
    for (const ms::GnrPath& path : all[row]) paths.emplace_back(path.first, path.last, path.score);
    return paths;
  };
  const std::vector<TinyQuestion> samples = tiny_questions();
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto alone = paths_of({samples[i]}, 0);
    EXPECT_EQ(alone.size(), 3);
    EXPECT_EQ(paths_of(samples, i), alone);
    EXPECT_EQ(paths_of({samples.rbegin(), samples.rend()}, samples.size() - 1 - i), alone);
  }
}

TEST_F(GnrNetwork, RefusesAnAnswerOutsideItsSentence) {
  build(2);
  for (const std::array<std::int32_t, 3>& answer : {std::array{1, 0, 0}, {0, 1, 2}, {0, -1, 1}}) {
    TinyQuestion sample = tiny_questions()[1];
    sample.answer = answer;
    EXPECT_THROW(losses({sample}), std::invalid_argument);
  }
}

}  // namespace
