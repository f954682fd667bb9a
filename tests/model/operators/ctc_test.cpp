#include <cmath>
#include <map>

#include "millstream/model/ctc_decode.hpp"
#include "millstream/pipeline/random.hpp"
#include "model/fixture.hpp"

namespace {

using Label = std::vector<std::int32_t>;
using testing::ElementsAre;

class Ctc : public ScopeTest {
 public:
  void run(const Label& label, bool per_frame = false) {
    set("labels", {std::ssize(label)}, label);
    set<std::int32_t>("offsets", {2}, {0, static_cast<std::int32_t>(label.size())});
    set("dloss", {1}, {1});
    const ms::Operator op = ops::ctc("logits", "labels", "offsets", "loss", "counted", per_frame);
    op.run(scope);
    op.gradient({"dloss", "dloss"}, {"dlogits", ms::Operator::unwanted, ms::Operator::unwanted}).run(scope);
  }
};

/// The probability of every label, by walking every path.
std::map<Label, double> brute_force(const std::vector<float>& logits, int frames, int classes) {
  std::map<Label, double> totals;
  for (int path = 0; path < static_cast<int>(std::pow(classes, frames)); ++path) {
    Label label;
    double probability = 1;
    int previous = -1;
    for (int t = 0, rest = path; t < frames; ++t, rest /= classes) {
      const int k = rest % classes;
      double sum = 0;
      for (int other = 0; other < classes; ++other) sum += std::exp(logits[t * classes + other]);
      probability *= std::exp(logits[t * classes + k]) / sum;
      if (k != previous && k != classes - 1) label.push_back(k);
      previous = k;
    }
    totals[label] += probability;
  }
  return totals;
}

TEST_F(Ctc, EqualsTheSumOverAllPathsAndCountsJustTheLabelsThatHaveOne) {
  for (int frames = 1; frames <= 6; ++frames) {
    const auto totals = brute_force(randomize("logits", {1, frames, 3}), frames, 3);
    // After a leading 1, the bits of `code` spell every label of up to 7 symbols.
    for (unsigned code = 1; code < 256; ++code) {
      Label label;
      for (unsigned rest = code; rest > 1; rest /= 2) label.push_back(static_cast<int>(rest % 2));
      run(label);
      ASSERT_EQ(get("counted")[0], totals.contains(label) ? 1 : 0);
      if (totals.contains(label)) {
        ASSERT_NEAR(get("loss")[0], -std::log(totals.at(label)), 1e-5);
      } else {
        ASSERT_THAT(get("dlogits"), testing::Each(0));
      }
    }
  }
}

TEST_F(Ctc, GivesTheWorkedValueAndScalesOnlyTheGradient) {
  set("logits", {1, 2, 2}, {0, 0, 0, 0});
  run({0}, true);
  EXPECT_NEAR(get("loss")[0], 0.287682, 1e-6);
  // Two of the three paths have the letter in each frame: (1/2 - 2/3) / 2 frames.
  EXPECT_THAT(get("dlogits"), near({-1.0 / 12, 1.0 / 12, -1.0 / 12, 1.0 / 12}));
}

TEST_F(Ctc, StaysFiniteWhenTheNetworkIsSureAndWrong) {
  set("logits", {1, 2, 2}, {-500, 500, -500, 500});
  run({0});
  EXPECT_NEAR(get("loss")[0], 1000 - std::log(2), 1e-3);
  EXPECT_THAT(get("dlogits"), near({-0.5, 0.5, -0.5, 0.5}, 1e-3F));
}

TEST(CtcDecode, MergesNeighboursThenDropsBlanks) {
  std::vector<float> logits;
  for (const char frame : std::string("aa-ab-?")) {
    for (const char k : {'a', 'b', '-'}) logits.push_back(frame == k ? 1 : 0);
  }
  EXPECT_THAT(ms::ctc_decode(ms::Tensor::from(logits, {1, 7, 3}))[0].ids, ElementsAre(0, 0, 1, 0));
}

TEST_F(Ctc, SearchesFindWhatWalkingEveryPathFinds) {
  ms::Random random({1});
  int beaten_greedy = 0;
  for (int round = 0; round < 60; ++round) {
    const int frames = 1 + round % 5;
    std::vector<float> logits(4UL * frames);
    for (float& logit : logits) logit = static_cast<float>(random.normal());
    const auto totals = brute_force(logits, frames, 4);
    const ms::Tensor tensor = ms::Tensor::from(logits, {1, frames, 4});
    const auto probability = [&totals](const Label& label) {
      return totals.contains(label) ? totals.at(label) : 0;
    };

    const ms::CtcReading greedy = ms::ctc_decode(tensor)[0];
    EXPECT_NEAR(greedy.probability, probability(greedy.ids), 1e-6);
    const ms::CtcReading searched = ms::ctc_decode(tensor, 1000)[0];
    EXPECT_EQ(searched.ids,
              std::ranges::max_element(totals, {}, [](const auto& entry) { return entry.second; })->first);
    beaten_greedy += searched.ids != greedy.ids ? 1 : 0;

    std::vector<Label> words{{2}};
    for (int i = 0; i < 12; ++i) {
      for (auto& id : words.emplace_back(1 + random.below(4))) id = static_cast<int>(random.below(3));
    }
    std::ranges::sort(words);
    const ms::CtcReading listed = ms::ctc_decode(tensor, words)[0];
    EXPECT_EQ(listed.ids, std::ranges::max(words, {}, probability));
    EXPECT_NEAR(listed.probability, probability(listed.ids), 1e-6);
  }
  EXPECT_GT(beaten_greedy, 5);
}

TEST(CtcDecode, ReadsNothingIfNoWordFitsOrTheLogitsAreNotNumbers) {
  const std::vector<Label> doubled{{0, 0}};
  EXPECT_EQ(ms::ctc_decode(ms::Tensor::from(std::vector<float>(4), {1, 2, 2}), doubled)[0].probability, 0);
  EXPECT_EQ(ms::ctc_decode(ms::Tensor::from(std::vector<float>(4, NAN), {1, 2, 2}), 4)[0].probability, 0);
}

}  // namespace
